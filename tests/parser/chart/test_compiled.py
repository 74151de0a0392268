"""What is particular to the compiled back end."""


def test_no_two_kernels_share_a_name():
    """If two did, passes that were cached by different processes could call each other's."""
    from parser.chart.compiled import decoding, layout, passes, products, threads

    values = [v for m in (decoding, layout, passes, products, threads) for v in vars(m).values()]
    kernels = {value.py_func for value in values if hasattr(value, "py_func")}
    assert len({(each.__module__, each.__qualname__) for each in kernels}) == len(kernels) > 20
