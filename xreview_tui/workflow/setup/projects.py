"""Every project in the ledger, at a glance."""

from pathlib import Path

from msgspec import Struct

from xreview_tui.config.home import ADJUDICATION, TURN_REVIEWS
from xreview_tui.config.load import load_settings
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import escalating_round
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.status import summarise
from xreview_tui.workflow.scratch_projects import background_findings, background_project


class ProjectView(Struct, frozen=True, kw_only=True):
    """One project at a glance. None is a figure that could not be read."""

    id: str
    root: Path
    current: bool
    gone: bool = False  # moved or deleted; which, only opening it elsewhere can tell
    problem: str | None = None
    branch: str | None = None
    checkpoint: int | None = None
    running: int | None = None
    orphans: int | None = None
    open_findings: int | None = None
    proposed: int | None = None
    failed: int | None = None
    escalated: int | None = None  # tasks whose gate waits for a person
    background_findings: int | None = None

    @property
    def is_waiting(self) -> bool:
        """Whether anything in it is open, or it cannot be read and so something may be."""
        counts = self.checkpoint, self.running, self.open_findings, self.proposed, self.failed
        is_unknown = self.problem is not None and not self.gone
        return is_unknown or any((*counts, self.escalated, self.background_findings))


def _gone(ctx: Context, project_id: str, root: Path, cause: str) -> ProjectView:
    """Build the view of a project whose folder is missing or contains something else.

    Nobody can close its reviews, so abandoning their task is what ends their findings.
    """
    reviews = ctx.ledger.unclosed_reviews(project_id)
    abandoned = {task.id for task in ctx.ledger.tasks(project_id, "abandoned")}
    ended = {review.review_id for review in reviews if review.task_id in abandoned}
    return ProjectView(
        id=project_id,
        root=root,
        current=False,
        gone=True,
        problem=f"{cause} If the project was moved, run xreview in its new place, and its "
        "records follow.",
        running=sum(ctx.run_files(review).is_locked() for review in reviews),
        open_findings=sum(found.review_id not in ended for found in ctx.ledger.inbox(project_id)),
    )


def _look(ctx: Context, project_id: str, root: Path) -> ProjectView:
    """Return a project's summary, or a view that says why it cannot be read."""
    current = project_id == ctx.project_id
    try:
        if not root.is_dir() or not (current or any(root.iterdir())):
            return _gone(ctx, project_id, root, "Its folder is gone or empty.")
        there = ctx if current else Context(root, root, ctx.home, load_settings(root), ctx.caller)
        there.ledger = ctx.ledger
        if there.project_id != project_id:
            return _gone(ctx, project_id, root, "Its folder now contains something else.")
        summary, scratch = summarise(there), background_project(there)
        escalations = map(escalating_round, ctx.ledger.tasks(project_id, "open"))
        return ProjectView(
            id=project_id,
            root=root,
            current=current,
            branch=there.branch(),
            checkpoint=summary.checkpoint,
            running=summary.running,
            orphans=summary.orphans,
            open_findings=summary.open_findings,
            proposed=summary.proposed,
            failed=summary.failed,
            escalated=sum(escalation is not None for escalation in escalations),
            background_findings=len(background_findings(scratch)) if scratch else 0,
        )
    except (XreviewError, OSError) as error:
        return ProjectView(id=project_id, root=root, current=current, problem=str(error))


def _is_xreviews_own(ctx: Context, root: Path) -> bool:
    """Whether this is the scratch project of turn reviews, or of labelling by a model."""
    home = ctx.home.resolve()
    return any(root.is_relative_to(home / name) for name in (TURN_REVIEWS, ADJUDICATION))


def list_projects(ctx: Context) -> list[ProjectView]:
    """Return the user's projects: this one first, and those that are gone last."""
    recorded = ctx.ledger.projects()
    users = {name: root for name, root in recorded.items() if not _is_xreviews_own(ctx, root)}
    known = {ctx.project_id: ctx.root} | users
    views = [_look(ctx, project_id, root) for project_id, root in known.items()]
    return sorted(views, key=lambda view: view.gone)
