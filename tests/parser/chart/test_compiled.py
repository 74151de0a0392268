"""What is particular to the compiled back end."""

import inspect

import numba
import numpy as np
import pytest

from parser.chart.compiled import decoding, layout, matrices, passes, products, simd


def test_no_two_kernels_share_a_name():
    """If two did, passes that were cached by different processes could call each other's."""
    values = [v for m in (decoding, layout, matrices, passes, products) for v in vars(m).values()]
    kernels = set(filter(inspect.isfunction, values))
    assert len({(each.__module__, each.__qualname__) for each in kernels}) == len(kernels) > 20


@numba.njit
def exponentiate(row, count):
    simd.exp_difference(count, matrices.rows(row, 0), matrices.rows(row, 0), 0.0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_exp_of_any_length_is_as_exact_as_its_argument_and_stays_in_its_row(dtype):
    number = np.finfo(dtype)
    for count in range(4, 100):
        x = np.linspace(0, np.log(number.tiny) + 0.01, count - 3).astype(dtype)
        row = np.concatenate([[np.nan, -np.inf, -1e30], x, [7]]).astype(dtype)
        exponentiate(row, count)
        np.testing.assert_equal(row[[0, 1, 2, -1]], [np.nan, 0, 0, 7])
        assert (abs(row[3:-1] / np.exp(x.astype(float)) - 1) < number.eps * (2 - x / 4)).all()
