"""A supervisor's work: it runs each member's candidates in order, and records the turn's result."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

import msgspec

from xreview_tui.core.answers import ReportedFinding
from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.receipts import is_eligible
from xreview_tui.core.reviews import Turn
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.diagnostics import verbose
from xreview_tui.runtime.identity import identify
from xreview_tui.runtime.locks import OwnedLock
from xreview_tui.runtime.processes import end_descendants
from xreview_tui.runtime.provenance import runtime_sha256
from xreview_tui.system import adopt_orphans
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.assignments import Assignment
from xreview_tui.workflow.queries.quota import exhausted_pools, update_quota
from xreview_tui.workflow.queries.records import read_record
from xreview_tui.workflow.reviews.closing import close_locked
from xreview_tui.workflow.supervisor.conversation import Dialogue
from xreview_tui.workflow.tasks.budget import over_budget
from xreview_tui.workflow.turns.job import Job
from xreview_tui.workflow.turns.record_result import record_result
from xreview_tui.workflow.turns.turn_spec import TurnSpec, turn_spec


def warm_up() -> None:
    """Do the setup that needs no job, while the caller still takes the snapshot."""
    adopt_orphans()
    runtime_sha256()


def supervise(handed: bytes, lock: int) -> None:
    """Run the job's turn and any that follow it, then close the review if that was asked for."""
    job = msgspec.msgpack.decode(handed, type=Job)
    threading.Thread(target=_beat, args=(OwnedLock(lock),), daemon=True).start()
    root = Path(os.fsdecode(job.root))
    ctx = Context(root, root, Path(os.fsdecode(job.home)), job.settings, job.caller)
    review = ctx.ledger.review(job.review_uid)
    run, stopping = ctx.run_files(review), threading.Event()
    for signal_number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(signal_number, lambda *_: stopping.set())
    if own := identify(os.getpid()):
        run.register_supervisor(own, ctx.sandbox(review.review_id).path)
    # Only a person who has agreed to it starts a turn once the budget is spent.
    waived = ctx.actor.kind == "person" and over_budget(ctx) is not None

    def cancelled() -> bool:
        return stopping.is_set() or run.cancel_requested()

    def may_spend() -> bool:
        return waived or over_budget(ctx) is None

    take_turn = partial(_take_turn, ctx, cancelled, may_spend)
    with verbose(run.commands) if job.verbose else nullcontext():
        is_round = kind_of(take_turn(job).kind).gives_verdict
        if is_round and review.request.goes_on_to_proofs:
            from xreview_tui.workflow.proofs.after_verdict import go_on
            from xreview_tui.workflow.proofs.next_turns import NextTurns

            go_on(NextTurns(ctx, review.uid, take_turn, cancelled, may_spend))
    run.forget_processes()
    if job.close:
        close_locked(ctx, review)
    ctx.ledger.close()


def _take_turn(
    ctx: Context, cancelled: Callable[[], bool], may_spend: Callable[[], bool], job: Job
) -> Turn:
    """Run the review's latest turn, and record its result."""
    review = ctx.ledger.review(job.review_uid)
    spec = turn_spec(ctx, review, job, cancelled)
    try:
        if job.proofs:
            from xreview_tui.workflow.proofs.proving import run_proofs

            run_proofs(ctx, spec, job.candidates, job.proofs, may_spend)
        else:
            _run_members(ctx, spec, job)
    finally:
        end_descendants()
    was_cancelled = cancelled()  # From here on a cancel stops only the findings' proofs.
    if was_cancelled or not (brought := _brought(ctx, spec)):
        record_result(ctx, review, spec.notices, was_cancelled)
        return spec.turn
    from xreview_tui.workflow.proofs.brought import Brought, keep_brought, run_brought

    results = run_brought(ctx, spec, [Brought(*one) for one in brought])
    end_descendants()
    record_result(ctx, review, spec.notices, False)
    keep_brought(ctx, spec, results)
    return spec.turn


def _brought(ctx: Context, spec: TurnSpec) -> list[tuple[str, str, ReportedFinding]]:
    """Return the member, reviewer and report of each finding whose proof is to be run."""
    review, turn = spec.review, spec.turn
    if review.scope.kind == "plan" or not kind_of(turn.kind).raises_findings:
        return []
    if not review.request.may_run(ctx.settings):
        return []
    return [
        (member, attempt.started.reviewer, reported)
        for member, attempt in read_record(ctx, review.uid).final_attempts(turn).items()
        if is_eligible(attempt) and attempt.ended and attempt.ended.answer
        for reported in attempt.ended.answer.findings
        if reported.proof and reported.status in ("new", "stands")
    ]


def _beat(lock: OwnedLock) -> None:
    """Write a heartbeat into the lock's file each second, for as long as the process lives."""
    while True:
        with suppress(OSError):  # A beat that cannot be written shows as a missing one.
            lock.beat()
        time.sleep(1)


def _run_members(ctx: Context, spec: TurnSpec, job: Job) -> None:
    def run(assignment: Assignment) -> None:
        _try_candidates(ctx, spec, assignment, [*job.candidates[assignment.member.name]])

    if len(job.assignments) == 1:
        run(job.assignments[0])
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(ctx.settings.max_parallel) as pool:
        for future in [pool.submit(run, assignment) for assignment in job.assignments]:
            future.result()


def _try_candidates(
    ctx: Context, spec: TurnSpec, assignment: Assignment, candidates: list[Reviewer]
) -> None:
    """Ask one candidate after another, until one gets as far as judging the work."""
    while candidates:
        reviewer = candidates.pop(0)
        dialogue = Dialogue(spec, assignment, reviewer)
        ended = dialogue.run()
        update_quota(ctx, reviewer.pool, ended)
        # A FAIL that arrived just before a timeout is still a FAIL: nobody shops for a PASS.
        objected = dialogue.reader.has_objected or ended.delivered.objects
        if not ended.falls_through or objected:
            return
        spent = exhausted_pools(ctx)
        spec.notices.extend(f"{r.name} is {spent[r.pool]}." for r in candidates if r.pool in spent)
        candidates = [candidate for candidate in candidates if candidate.pool not in spent]
        if candidates:
            spec.notices.append(
                f"{reviewer.name} failed ({ended.outcome}); {candidates[0].name} took over."
            )
