"""A review's turn in the terms of `runtime/attempt.py`."""

from collections.abc import Callable
from functools import partial

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Review, Turn
from xreview_tui.runtime.attempt import AttemptSpec, takes_run_tool
from xreview_tui.runtime.confinement import Confinement, find_confinement
from xreview_tui.runtime.run_tool import Runner
from xreview_tui.system import adopt_orphans
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.turns.job import Job


class TurnSpec(AttemptSpec, frozen=True, kw_only=True):
    """What all the attempts of one turn share, with the review and the turn themselves."""

    review: Review
    turn: Turn


def turn_spec(ctx: Context, review: Review, job: Job, cancelled: Callable[[], bool]) -> TurnSpec:
    """Return the spec of the review's latest turn."""
    turn = ctx.ledger.turns(review.uid)[-1]
    notices, runner_for = [], None
    candidates = [reviewer for order in job.candidates.values() for reviewer in order]
    if review.request.may_run(job.settings) and any(map(takes_run_tool, candidates)):
        try:
            confinement = (job.proofs and job.proofs.confinement) or find_confinement(ctx.root)
            if confinement.method != "nothing":
                runner_for = partial(_runner, ctx, review, turn, confinement)
        except XreviewError as refusal:
            notices.append(f"The reviewer had no `run` tool. {refusal.message}")
    return TurnSpec(
        review=review,
        turn=turn,
        name=review.review_id,
        number=turn.number,
        kind=turn.kind,
        timeout_sec=turn.timeout_sec,
        content_digest=turn.snapshot.content_digest,
        manifest_sha256=turn.snapshot.manifest_sha256,
        is_hardlinked=review.request.copy_mode == "hardlink",
        is_alone=len(turn.members) == 1,
        save_receipt=partial(ctx.ledger.add_receipt, review.uid),
        ledger=ctx.ledger,
        sandbox=ctx.sandbox_of(review),
        run=ctx.run_files(review),
        rule=job.rule,
        limits=job.settings.limits,
        changed=frozenset(job.changed),
        cancelled=cancelled,
        adopting=adopt_orphans(),
        notices=notices,
        runner_for=runner_for,
    )


def _runner(
    ctx: Context,
    review: Review,
    turn: Turn,
    confinement: Confinement,
    member: str,
    stopped: Callable[[], bool],
) -> Runner:
    """Return what runs a member's commands. Many reviews run none, so it is imported late."""
    from xreview_tui.workflow.proofs.execution.reviewer_copy import ReviewerCopy

    return ReviewerCopy(ctx, review, turn.snapshot, confinement, member, stopped).call
