import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.stats.significance import holm, seed_p_value


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6), st.floats(0.001, 0.5))
def test_holm_rejects_what_the_step_down_procedure_does(p_values, level):
    rejected = []
    for p in sorted(p_values):
        if p * (len(p_values) - len(rejected)) > level:
            break
        rejected.append(p)
    assert (
        sorted(p for p, q in zip(p_values, holm(p_values), strict=True) if q <= level) == rejected
    )


def test_a_lone_run_is_taken_as_exact():
    assert seed_p_value([1], [2, 3, 4]) == pytest.approx(2 * stats.t.sf(2 * 3**0.5, 2))
