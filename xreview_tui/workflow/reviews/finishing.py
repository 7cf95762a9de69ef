"""`finish`: taking the task as far as it can go without a decision.

`plan_finish` decides on the next step and changes nothing. `finish` takes that step and asks again,
until the task is complete or something waits for its caller. What runs a reviewer is imported only
for a round, so with nothing new it costs little more than `check`.
"""

from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.completion import deciding_round, repeats_a_fail
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task
from xreview_tui.core.results import Finishing, Readiness
from xreview_tui.core.reviews import Brief, Request, Review
from xreview_tui.core.standing import step_on
from xreview_tui.core.steps import Step, finish_step
from xreview_tui.core.text import one_line
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import ReviewView
from xreview_tui.snapshot.last_digest import Look
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.lookup import get_review, review_of_sandbox
from xreview_tui.workflow.queries.owners import is_someone_elses
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.queries.staleness import NOT_READ, Digests
from xreview_tui.workflow.queries.status import overview
from xreview_tui.workflow.tasks import completion, lifecycle
from xreview_tui.workflow.tasks.gate_scope import task_and_scope, work_for
from xreview_tui.workflow.tasks.remembered import remember
from xreview_tui.workflow.tasks.work import Work

# Begins a turn with the given function, and waits for it unless it is detached.
RunTurn = Callable[[Callable[[Observer], ReviewView]], ReviewView]

# A review keeps these for life, so another value of one takes a new gate.
_FIXED_OPTIONS = ("reviewers", "model", "effort", "parts", "cold", "base", "review_id")


class FinishPlan(Struct, frozen=True, kw_only=True):
    """What `finish` does next. With anything `waiting` it stops, and the step is its caller's."""

    step: Step
    readiness: Readiness
    asks_model: bool = False
    waiting: tuple[str, ...] = ()  # a sentence for each thing
    review: ReviewView | None = None  # the one to wait for, or else the deciding gate
    to_close: tuple[str, ...] = ()  # the ids, for the step `close`


def plan_finish(
    ctx: Context, request: Request, may_judge: bool = True, look: Look | None = None
) -> FinishPlan:
    """Return what `finish` would do next, and change nothing.

    Without `may_judge`, which is for a `finish` that has had its round, it plans no other.
    """
    if not request.covers_task:
        hint = "Give paths, --staged, --commit, --branch or --plan to `xreview start`."
        raise XreviewError("bad_arguments", "`finish` is about the whole task.", hint)
    return _Planner(work_for(ctx, request, look), request).plan(may_judge)


class _Planner:
    """Reads once how the work, its task and the project's reviews stand, and picks a step."""

    def __init__(self, work: Work, request: Request) -> None:
        ctx = self.ctx = work.ctx
        self.work, self.request = work, request
        self.task: Task = completion.task_for(work)
        self.readiness = completion.assess(work, self.task)
        self.round = deciding_round(self.task, work.digest)
        self.views = overview(ctx, now=NOT_READ)
        self.own_ids = {review.review_id for review in ctx.ledger.task_reviews(self.task.id)}
        self.gate = review_of_sandbox(ctx, self.round.review_id or "") if self.round else None
        self.finish = finish_step(request.committed)

    def plan(self, may_judge: bool) -> FinishPlan:
        for one in self.views:
            if one.running and self._may_end(one):
                return replace(self._do(step_on(one, "wait")), review=one)
            if one.state == "dead" and self._may_end(one):  # Its receipts may have a verdict.
                return self._do(step_on(one, "cancel"))
        gate, checkpoint = self.readiness.gate, self.readiness.conditions[0]
        if gate.step and gate.step.action != "finish":
            return self._stop(gate.step)
        if may_judge and (plan := self._to_judge()):
            return plan
        if not gate.holds or not self.readiness.conditions[1].holds:
            return self._stop(self._authors_step())
        live = [one for one in self.views if one.state != "proposed"]
        if own := tuple(one.review_id for one in live if self._may_end(one)):
            return replace(self._do(Step("close")), to_close=own)
        if left := [one for one in live if one.on_disk or one.running or one.state == "dead"]:
            return self._leave_alone(left)
        if checkpoint.step:  # The task has a review running in another worktree.
            return self._stop(checkpoint.step, checkpoint.detail)
        if self.work.commit and content.present_digest(self.ctx) != self.work.digest:
            return self._stop(Step("finish"), "HEAD may be pushed. The working tree has more work.")
        return self._do(Step("complete"))

    def _do(self, step: Step, asks_model: bool = False) -> FinishPlan:
        digest = self.work.digest
        now = Digests(head=digest) if self.work.commit else Digests(digest)
        review = view(self.ctx, self.gate, now) if self.gate else None
        return FinishPlan(step=step, readiness=self.readiness, asks_model=asks_model, review=review)

    def _stop(self, step: Step, *waiting: str) -> FinishPlan:
        """Plan to stop for these reasons, or else for the findings and the gate."""
        unmet = (one.detail for one in self.readiness.conditions[1:] if not one.holds)
        return replace(self._do(step), waiting=waiting or tuple(unmet))

    def _is_anothers(self, one: ReviewView) -> bool:
        """Whether the caller must leave it alone. A person need only while another runs it."""
        if self.ctx.actor.kind == "person":
            return one.running and not (one.owner.is_person or one.taken_over)
        return is_someone_elses(one, self.ctx.caller)

    def _may_end(self, one: ReviewView) -> bool:
        """Whether it is a review of this task that the caller may wait for and close."""
        return one.review_id in self.own_ids and not self._is_anothers(one)

    def _leave_alone(self, views: list[ReviewView]) -> FinishPlan:
        """Plan to stop for reviews that are someone else's, or no part of this task."""
        waiting = []
        for one in views:
            whose = "someone else's" if self._is_anothers(one) else "no part of this task"
            state = "still running" if one.running else "still open"
            waiting.append(f"{one_line(one.name)} is {state}, and is left alone: it is {whose}.")
        first = views[0]
        if first.running:
            return self._stop(step_on(first, "wait"), *waiting)
        if self._is_anothers(first):
            return self._stop(self.finish, *waiting, "Ask the user to have that closed first.")
        return self._stop(step_on(first, "close"), *waiting)

    def _authors_step(self) -> Step:
        """Return what the author can do about the findings, or about a gate without a PASS."""
        if self.gate and (shown := view(self.ctx, self.gate, NOT_READ)).patch_waits:
            return step_on(shown, "apply")
        findings = self.readiness.conditions[1]
        if self.readiness.gate.holds and findings.step:
            return findings.step
        is_failed = self.round and self.round.verdict == "FAIL"
        is_open = any(map(marks.is_outstanding, lifecycle.findings_of(self.ctx, self.task)))
        if is_failed and self.gate and not is_open:  # No edit or mark would get it another round.
            return Step("recheck", self.gate.review_id, self.gate.handle)
        return self.finish

    def _to_judge(self) -> FinishPlan | None:
        """Plan the checks and the round that the work needs. None if nothing is new."""
        request, gate = self.request, self.readiness.gate
        is_asked_for = request.whole or bool(request.question) or self._is_widened()
        if not is_asked_for:
            findings = lifecycle.findings_of(self.ctx, self.task)
            if not gate.holds and repeats_a_fail(self.round, self.work.digest, findings):
                return None
            if gate.holds and (gate.basis != "pass" or self.readiness.completed):
                return self._do(Step("check")) if request.checks else None
            if gate.holds and not self._adds_to_the_pass():
                return None
        for one in self.views:
            if one.running and one.counts_for_completion and one.review_id in self.own_ids:
                return self._leave_alone([one])
        from xreview_tui.workflow.reviews.carry import pass_to_carry

        if not is_asked_for and pass_to_carry(self.work, request):
            return self._do(Step("gate", arguments=("--reuse",)))
        for one in self.views:
            if one.state == "proposed" and one.counts_for_completion:
                return replace(self._stop(step_on(one, "approve"), _unapproved(one)), review=one)
        if review := self._to_recheck():
            return self._do(Step("recheck", review.review_id, review.handle), asks_model=True)
        return self._do(Step("gate"), asks_model=True)

    def _is_widened(self) -> bool:
        """Whether --base asks for another diff than the deciding round saw."""
        if not (self.request.base and self.round and self.round.content_digest == self.work.digest):
            return False
        scope = task_and_scope(self.work, self.request)[1]
        return scope is not None and scope.base != self.round.base

    def _adds_to_the_pass(self) -> bool:
        """Whether there is a check or an author that the PASS lacked."""
        checks = {*self.request.checks, *(self.task.unreviewed or self.request).checks}
        if checks - set(self.gate.request.checks if self.gate else ()):
            return True
        if not self.request.authors:
            return False
        from xreview_tui.workflow.prepare.authors import authors_named

        return bool(set(authors_named(self.ctx, self.request.authors)) - set(self.task.authors))

    def _to_recheck(self) -> Review | None:
        """Return the gate to go on with: one that is still open, or the one that said FAIL."""
        gates = [v for v in self.views if v.counts_for_completion and v.review_id in self.own_ids]
        is_failed = self.round and self.round.verdict == "FAIL"
        if is_failed and self.gate and self.gate.review_id in self.own_ids:
            gates = [view(self.ctx, self.gate, NOT_READ)]
        if not gates or self.task.status != "open":
            return None
        one, review = gates[0], get_review(self.ctx, gates[0].review_id)
        if self._is_anothers(one) and (one.on_disk or one.taken_over):
            return None
        asked, its = self.request, review.request
        differs = (
            getattr(asked, n) and getattr(asked, n) != getattr(its, n) for n in _FIXED_OPTIONS
        )
        if any(differs) or review.scope.partial or asked.committed != its.committed:
            return None
        return review


def finish(
    ctx: Context,
    request: Request,
    observer: Observer,
    run_turn: RunTurn,
    detach: bool = False,
    look: Look | None = None,
) -> Finishing:
    """Take each step that `plan_finish` names, with one round at most, and return how that ends."""
    may_judge, taken, again = True, set(), finish_step(request.committed)
    while True:
        plan, look = plan_finish(ctx, request, may_judge, look), None
        step = plan.step
        if may_judge and (plan.waiting or (step.action == "wait" and detach)):
            _keep_for_the_next_round(ctx, plan, request)
        if plan.waiting:
            return Finishing(False, plan.review, step, plan.waiting)
        if step.action == "complete" and plan.readiness.completed:
            return Finishing(True, plan.review, None, readiness=plan.readiness)
        if step.action == "wait" and detach and plan.review:
            return _unanswered(plan.review, again)
        if step.action != "wait" and (step, plan.to_close) in taken:
            cause = "The project changed while the task was being finished."
            return Finishing(False, plan.review, again, (cause,))
        taken.add((step, plan.to_close))
        observer.step(step)
        if step.action == "complete":
            if (done := completion.complete(ctx)).ok:
                return Finishing(True, plan.review, None, readiness=done)
        elif step.action in ("close", "cancel"):
            _end(ctx, plan)
        elif step.action == "check":
            from xreview_tui.workflow.tasks.checks import run_checks

            run_checks(ctx, lifecycle.current_task(ctx), request, None, observer)
            may_judge = False
        else:
            answer = _take_turn(ctx, plan, request, observer, run_turn)
            is_round = answer.counts_for_completion and kind_of(answer.turn_kind).gives_verdict
            if answer.state == "proposed":
                return Finishing(False, answer, step_on(answer, "approve"), (_unapproved(answer),))
            if answer.running or (is_round and answer.failure) or (detach and plan.asks_model):
                return _unanswered(answer, again)
            may_judge = may_judge and step.action == "wait"


def _keep_for_the_next_round(ctx: Context, plan: FinishPlan, request: Request) -> None:
    """Have the task remember a brief or a check that this `finish` has no use for."""
    is_given = request.checks or request.brief != Brief()
    if plan.readiness.task_id and is_given and not ctx.needs_approval:
        remember(ctx, plan.readiness.task_id, request)


def _unapproved(review: ReviewView) -> str:
    return f"{one_line(review.name)} waits for a person's approval."


def _unanswered(review: ReviewView, again: Step) -> Finishing:
    """Return the ending of a `finish` whose review has failed, or is not waited for."""
    name = one_line(review.name)
    if review.failure:
        failed = f"{name} failed ({review.failure.code}), and no round was used."
        return Finishing(False, review, replace(again, again=True), (failed,))
    return Finishing(False, review, step_on(review, "wait"), (f"{name} is under way.",))


def _end(ctx: Context, plan: FinishPlan) -> None:
    """Close the plan's sandboxes, or else record how the turn of its dead review ended."""
    from xreview_tui.workflow.reviews.closing import close
    from xreview_tui.workflow.turns.recovery import take_lock

    if plan.to_close:
        close(ctx, [*plan.to_close])
    else:
        take_lock(ctx, get_review(ctx, plan.step.review_id or ""))[0].release()


def _take_turn(
    ctx: Context, plan: FinishPlan, request: Request, observer: Observer, run_turn: RunTurn
) -> ReviewView:
    """Wait for the plan's review, recheck it or start a gate, and return the review."""
    from xreview_tui.workflow.reviews.follow_ups import recheck
    from xreview_tui.workflow.reviews.start import start
    from xreview_tui.workflow.turns.waiting import wait

    name = plan.step.review_id or ""
    if plan.step.action == "wait":
        return wait(ctx, name, observer)
    if plan.step.action == "recheck":
        return run_turn(partial(recheck, ctx, name, request, always=True))
    return run_turn(partial(start, ctx, replace(request, reuse=not plan.asks_model)))
