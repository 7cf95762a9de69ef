from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xreview_tui.insights.rates import rate


def chance(successes, n, p):
    return sum(comb(n, k) * p**k * (1 - p) ** (n - k) for k in successes)


def test_eight_of_twenty():
    assert str(rate(8, 20)) == "40.0% (8 of 20; 19.1 to 63.9%)"


@given(st.integers(1, 200).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
def test_each_bound_leaves_two_and_a_half_percent_outside(counts):
    k, n = counts
    found = rate(k, n)
    assert found.low == 0 if k == 0 else chance(range(k, n + 1), n, found.low) == approx(0.025)
    assert found.high == 1 if k == n else chance(range(k + 1), n, found.high) == approx(0.025)


def approx(value):
    return pytest.approx(value, rel=1e-6)


def test_a_large_sample_meets_the_normal_approximation():
    found = rate(4_000_000, 10_000_000)
    half = 1.959964 * (0.4 * 0.6 / 10_000_000) ** 0.5
    assert (found.low, found.high) == (approx(0.4 - half), approx(0.4 + half))


def test_no_observations_are_unknown_and_not_zero():
    found = rate(0, 0)
    assert (found.rate, found.low, found.high, str(found)) == (None, None, None, "no data")


@pytest.mark.parametrize(("k", "n"), [(-1, 3), (4, 3)])
def test_impossible_counts_are_an_error(k, n):
    with pytest.raises(ValueError, match="not a rate"):
        rate(k, n)
