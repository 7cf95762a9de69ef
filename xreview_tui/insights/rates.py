"""A rate with its n and its exact (Clopper-Pearson) 95% interval."""

from functools import lru_cache
from math import exp, lgamma, log, log1p

from msgspec import Struct

_LOG_TAIL = log(0.025)


class Rate(Struct, frozen=True):
    """A share, `k` of `n`, with its interval. With n = 0 it is unknown, not zero."""

    k: int
    n: int
    rate: float | None
    low: float | None
    high: float | None

    @property
    def interval_text(self) -> str:
        if self.low is None or self.high is None:
            return "unknown"
        return f"{self.low * 100:.1f} to {self.high * 100:.1f}%"

    def __str__(self) -> str:
        if self.rate is None:
            return "no data"
        return f"{self.rate:.1%} ({self.k:,} of {self.n:,}; {self.interval_text})"


def rate(k: int, n: int) -> Rate:
    if not 0 <= k <= n:
        raise ValueError(f"{k} of {n} is not a rate")
    if n == 0:
        return Rate(0, 0, None, None, None)
    return Rate(k, n, k / n, _lower_bound(k, n), 1 - _lower_bound(n - k, n))


@lru_cache(maxsize=4096)
def _lower_bound(k: int, n: int) -> float:
    """The p at which k or more successes in n have a chance of 2.5%."""
    if k in (0, n):
        return exp(_LOG_TAIL / n) if k else 0.0
    log_ways = lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
    # The tail's logarithm is concave in log p, so Newton's method cannot miss the root.
    log_p = log(k / n)
    for _ in range(50):
        p = exp(log_p)
        spread = _tail_over_first_term(k, n, p)
        log_tail = log_ways + k * log_p + (n - k) * log1p(-p) + log(spread)
        step = (log_tail - _LOG_TAIL) * spread / k
        log_p -= step
        if abs(step) < 1e-10:
            break
    return exp(log_p)


def _tail_over_first_term(k: int, n: int, p: float) -> float:
    """Return P(X >= k) / P(X = k). For p <= k/n the terms die out within about √n."""
    odds, term, total = p / (1 - p), 1.0, 1.0
    for successes in range(k, n):
        term *= odds * (n - successes) / (successes + 1)
        total += term
        if term < total * 1e-15:
            break
    return total
