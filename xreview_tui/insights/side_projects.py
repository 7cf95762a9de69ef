"""Projects beside the ledger, for reviews whose sandboxes must stay out of the user's own."""

from xreview_tui.config.home import make_private_folder
from xreview_tui.config.roots import sandbox_names
from xreview_tui.ledger.store import Ledger
from xreview_tui.runtime.caller import Caller
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.reviews.closing import close_many

_ORIGIN = "side_project_of"


def side_project(ctx: Context, name: str, caller: Caller) -> Context:
    """With the settings and the ledger of `ctx`."""
    root = ctx.home.resolve() / name
    make_private_folder(root)
    return Context(root, root, ctx.home, ctx.settings, caller)


def count_toward(side: Context, ctx: Context) -> None:
    """The log files the side project's reviews under the project of `ctx`."""
    ctx.ledger.save_fact("", _ORIGIN, side.register(), ctx.register())


def origins(ledger: Ledger) -> dict[str, str]:
    return ledger.facts("", _ORIGIN, str)


def close_leftovers(side: Context) -> None:
    """No person watches these checkpoints, so what a crash left goes at the next use."""
    if sandbox_names(str(side.root)):
        close_many(side, only_orphans=False)
