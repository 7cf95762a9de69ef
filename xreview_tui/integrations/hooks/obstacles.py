"""Why an agent cannot get its gate to pass, whatever it does. It is never told to try then."""

from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task
from xreview_tui.core.outcomes import FALLS_THROUGH
from xreview_tui.core.reviews import Request
from xreview_tui.workflow.prepare import reviewer_choice
from xreview_tui.workflow.queries import review_view
from xreview_tui.workflow.queries.quota import exhausted_pools
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.tasks import budget, check_lists, lifecycle
from xreview_tui.workflow.tasks.work import Work

# The attempts that fail again until a person or the provider does something.
_NOT_THE_AGENTS = {*FALLS_THROUGH, "bad_invocation", "model_mismatch", "sandbox_unavailable"}


def obstacle(work: Work, task: lifecycle.FoundTask) -> str | None:
    """Return what keeps an agent from running the task's gate, with its fix, if anything does."""
    ctx = work.ctx
    if not check_lists.project_checks(ctx, task)[1]:
        return "The project's checks are not trusted. Run `xreview trust`."
    return budget.over_budget(ctx) or _no_reviewer(work, task) or _failed_attempt(work, task)


def _no_reviewer(work: Work, task: Task) -> str | None:
    """Return why no reviewer can be asked: none is fit, or each is out of quota."""
    ctx, request = work.ctx, Request(mode="gate")
    if reviews := ctx.ledger.task_reviews(task.id):
        request = replace(request, reviewers=reviews[-1].request.reviewers)
    try:
        rule = reviewer_choice.family_rule(ctx, request, tuple(ctx.caller.families), task)
        choice = reviewer_choice.choose(ctx, request, rule)
    except XreviewError as refusal:
        return str(refusal)
    spent = exhausted_pools(ctx)
    for candidates in choice.fallback_orders:
        if all(reviewer.pool in spent for reviewer in candidates):
            return f"{candidates[0].name} is {spent[candidates[0].pool]}."
    return None


def _failed_attempt(work: Work, task: Task) -> str | None:
    """Return how the last gate on this very content failed, if that was the reviewer's fault."""
    ctx = work.ctx
    gates = [review for review in ctx.ledger.task_reviews(task.id) if review.request.mode == "gate"]
    for review in sorted(gates, key=lambda review: review.touched_at)[-1:]:
        failure = review_view.view(ctx, review, NOT_READ).failure
        digests = [turn.snapshot.content_digest for turn in ctx.ledger.turns(review.uid)]
        if failure and failure.code in _NOT_THE_AGENTS and digests[-1:] == [work.digest]:
            return f"{failure.message} {failure.hint}"
    return None
