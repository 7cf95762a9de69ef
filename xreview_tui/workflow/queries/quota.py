"""Which allowances are spent, and until when."""

import time

from msgspec import Struct

from xreview_tui.core.outcomes import Fault
from xreview_tui.core.receipts import Ended
from xreview_tui.workflow.context import Context

_UNKNOWN_RESET_SEC = 900


class Exhaustion(Struct, frozen=True):
    until: float
    message: str
    reset_known: bool

    def __str__(self) -> str:
        when = time.strftime("%a %d %b %H:%M", time.localtime(self.until))
        return (
            f"out of quota until {when}"
            if self.reset_known
            else f"out of quota, tried again {when}"
        )


def exhausted_pools(ctx: Context) -> dict[str, Exhaustion]:
    """Return the allowances that are spent and have not yet come back."""
    known = ctx.ledger.facts("", "pool", Exhaustion)
    return {pool: spent for pool, spent in known.items() if spent.until > time.time()}


def remember_exhausted(ctx: Context, pool: str, fault: Fault) -> None:
    """Record that an allowance is spent until the fault's reset, or else for a while."""
    latest = time.time() + 10 * 365 * 86400  # The time comes from the CLI, and must stay printable.
    until = min(fault.resets_at or time.time() + _UNKNOWN_RESET_SEC, latest)
    ctx.ledger.save_fact("", "pool", pool, Exhaustion(until, fault.message, bool(fault.resets_at)))


def update_quota(ctx: Context, pool: str, ended: Ended) -> None:
    """Record that the pool is spent, or that it works again, as this attempt shows."""
    if ended.outcome == "quota":
        remember_exhausted(ctx, pool, next(f for f in ended.faults if f.outcome == "quota"))
    elif ended.outcome == "completed" and pool in exhausted_pools(ctx):
        ctx.ledger.delete_fact("", "pool", pool)
