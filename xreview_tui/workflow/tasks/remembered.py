"""What a task remembers of its earlier reviews' requests, so that nothing is typed twice."""

from msgspec.structs import asdict, replace

from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Brief, Request, Scope
from xreview_tui.workflow.context import Context

# In a review of a few files or a plan, these steer that review alone.
_FOCUS = ("primary_target", "open_concerns", "review_ask")


def with_remembered(ctx: Context, task: Task | None, request: Request, scope: Scope) -> Request:
    """Return the request with the task's brief where it gives none, and with the task's checks.

    Only a review of the whole change runs those checks.
    """
    if task is None or not task.id or request.names_commits:
        return request
    brief: dict[str, object] = {}
    checks: list[str] = []
    for review in sorted(ctx.ledger.task_reviews(task.id), key=lambda review: review.touched_at):
        if not review.request.names_commits:
            skipped = ("changed_files", *(() if review.scope.whole else _FOCUS))
            brief |= {k: v for k, v in _given(review.request.brief).items() if k not in skipped}
            checks += review.request.checks if scope.whole else ()
    return replace(
        request,
        brief=replace(Brief(), **brief | _given(request.brief)),
        checks=tuple(dict.fromkeys((*checks, *request.checks))),
    )


def _given(brief: Brief) -> dict[str, object]:
    return {name: value for name, value in asdict(brief).items() if value}
