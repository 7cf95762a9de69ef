"""What a task remembers of its earlier requests, so that nothing is typed twice."""

from msgspec.structs import asdict, replace

from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Brief, Request, Review, Scope
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.workflow.context import Context

# In a review of a few files or a plan, these steer that review alone.
_FOCUS = ("primary_target", "open_concerns", "review_ask")


def with_remembered(ctx: Context, task: Task | None, request: Request, scope: Scope) -> Request:
    """Return the request with the task's brief where it gives none, and with the task's checks.

    Only a review of the whole change runs those checks.
    """
    if task is None or not task.id or request.names_commits:
        return request
    reviews = sorted(_reviews(ctx, task), key=lambda review: _last_round_at(ctx, review))
    earlier = [(review.request, review.scope.whole) for review in reviews]
    if task.unreviewed:
        earlier.append((task.unreviewed, True))
    brief: dict[str, object] = {}
    checks: list[str] = []
    for asked, is_whole in earlier:
        skipped = ("changed_files", *(() if is_whole else _FOCUS))
        brief |= {k: v for k, v in _given(asked.brief).items() if k not in skipped}
        if scope.whole:
            checks += (one for one in asked.checks if one not in task.settings.dropped_checks)
    return replace(
        request,
        brief=replace(Brief(), **brief | _given(request.brief)),
        checks=tuple(dict.fromkeys((*checks, *request.checks))),
    )


def remember(ctx: Context, task_id: int, request: Request) -> None:
    """Keep for an open task's next round the brief and the checks of a request that got none."""
    with ctx.ledger.writing():
        if (task := ctx.ledger.task(task_id)).status == "open":
            merged = with_remembered(ctx, task, request, Scope("task"))
            kept = Request(brief=merged.brief, checks=merged.checks)
            ctx.ledger.save_task(replace(task, unreviewed=kept))


def reviewed_checks(ctx: Context, task: Task) -> set[str]:
    """Return the commands that the task's reviews have named. Each has run, and so is no typo."""
    return {command for review in _reviews(ctx, task) for command in review.request.checks}


def _reviews(ctx: Context, task: Task) -> list[Review]:
    """Return the reviews of the task's own work."""
    return [one for one in ctx.ledger.task_reviews(task.id) if not one.request.names_commits]


def _last_round_at(ctx: Context, review: Review) -> str:
    rounds = (turn for turn in ctx.ledger.turns(review.uid) if kind_of(turn.kind).gives_verdict)
    return max((turn.started_at for turn in rounds), default=review.created_at)


def _given(brief: Brief) -> dict[str, object]:
    return {name: value for name, value in asdict(brief).items() if value}
