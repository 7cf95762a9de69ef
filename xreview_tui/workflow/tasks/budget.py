"""Checking a turn against the day's budget."""

from datetime import datetime

from xreview_tui import clock
from xreview_tui.core.budget import DailyUse
from xreview_tui.core.errors import XreviewError
from xreview_tui.ledger.usage import use_since
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer


def daily_use(ctx: Context) -> DailyUse:
    """Return today's attempts and cost in all projects, with the limits."""
    midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    attempts, cost = use_since(ctx.ledger, clock.stamp(midnight.timestamp()))
    budget = ctx.settings.budget
    return DailyUse(attempts, cost, budget.daily_attempts, budget.daily_usd)


def over_budget(ctx: Context) -> str | None:
    """Return why nothing more should be spent today, if a limit has been reached."""
    budget = ctx.settings.budget
    if budget.daily_attempts is None and budget.daily_usd is None:
        return None
    use = daily_use(ctx)
    return use.spent_setting and f"Today's use has reached {use.spent_setting}: {use}."


def require_budget(ctx: Context, observer: Observer) -> None:
    """Refuse to spend beyond the day's budget, unless a person confirms it."""
    if (cause := over_budget(ctx)) is None:
        return
    if ctx.actor.kind != "person" or not observer.confirm(f"{cause} Go on all the same?"):
        hint = "A person can run this and agree to go over, or raise that setting."
        raise XreviewError("over_budget", cause, hint)
