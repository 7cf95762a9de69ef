"""Scratch projects, for work that must stay out of the user's own project.

Calibrations and turn reviews start ordinary reviews in one, and `jobs.py` runs its jobs in one.
"""

from pathlib import Path

from msgspec.structs import replace

from xreview_tui.config.home import TURN_REVIEWS, make_private_folder
from xreview_tui.core.findings import Finding
from xreview_tui.core.marks import in_inbox
from xreview_tui.workflow.context import Context

_RECENT_REVIEWS = 20


def scratch_project(ctx: Context, root: Path, home: Path | None = None) -> Context:
    """Return a project at `root` with the caller and the settings of `ctx`, and without tasks.

    It shares the ledger of `ctx`, unless `home` names another state folder. Nobody watches it, so
    its reviews wait for no approval. Their copies lie inside it, and go when it does.
    """
    make_private_folder(root)
    settings = replace(ctx.settings, approve=False, workspace="inside")
    scratch = Context(root, root, home or ctx.home, settings, ctx.caller)
    scratch.has_tasks = False
    return scratch


def background_root(ctx: Context) -> Path:
    """Return the folder in which the project's background reviews run."""
    return ctx.home.resolve() / TURN_REVIEWS / f"{ctx.project_id}-background"


def background_project(ctx: Context) -> Context | None:
    """Return the scratch project that has this project's background reviews, if it has had any."""
    if not (ctx.project_id and background_root(ctx).is_dir()):
        return None
    scratch = scratch_project(ctx, background_root(ctx))
    scratch.ledger = ctx.ledger
    return scratch if scratch.project_id else None


def background_findings(scratch: Context) -> list[Finding]:
    """Return the findings of the latest background reviews that wait for a decision.

    Those reviews close themselves and have no task, so the ledger's inbox has none of them.
    """
    reviews = scratch.ledger.reviews(scratch.project_id, _RECENT_REVIEWS)
    return [f for review in reviews for f in scratch.ledger.findings(review.uid) if in_inbox(f)]
