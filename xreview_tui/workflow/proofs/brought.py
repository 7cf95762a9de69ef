"""Running the proofs that a review's findings bring with them.

Nobody asked for these, and the verdict waits for them. So they share a short time, and whatever
becomes of one is only its own outcome.
"""

import time
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core import marks
from xreview_tui.core.answers import ReportedFinding
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import SEVERITIES, Finding
from xreview_tui.core.proofs import NOT_RUN, Proof, Run
from xreview_tui.core.reconcile import referenced_key
from xreview_tui.diagnostics import report_crash
from xreview_tui.runtime.confinement import find_confinement
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.proofs.execution import trials
from xreview_tui.workflow.proofs.execution.keeping import keep
from xreview_tui.workflow.proofs.execution.reviewer_copy import UnaskedScratch
from xreview_tui.workflow.proofs.execution.scratch import Files
from xreview_tui.workflow.proofs.in_view import InView
from xreview_tui.workflow.proofs.planning import checks_for_proofs
from xreview_tui.workflow.queries.records import Record, read_record
from xreview_tui.workflow.turns.turn_spec import TurnSpec

_ALL_SEC = 120


class Brought(NamedTuple):
    """A reported finding that has a proof, and who reported it."""

    member: str
    reviewer: str
    reported: ReportedFinding


def run_brought(ctx: Context, spec: TurnSpec, brought: list[Brought]) -> dict[Brought, Proof]:
    """Run the proofs, those of the worst findings first, and return their results."""
    record = read_record(ctx, spec.review.uid)
    wanted = [one for one in brought if _needs_proof(record, one)]
    wanted.sort(key=lambda one: SEVERITIES.index(one.reported.severity))
    try:
        confinement, snapshot = find_confinement(ctx.root), spec.turn.snapshot
        scratch = UnaskedScratch(ctx, spec.review, snapshot, confinement, spec.cancelled)
    except XreviewError as refusal:
        spec.notices.append(f"The findings' proofs were not run. {refusal.message}")
        return {}
    view, results = InView(spec, scratch), {}
    end = time.monotonic() + min(_ALL_SEC, ctx.settings.proof.timeout_sec)
    for done, one in enumerate(wanted):
        share = (end - time.monotonic()) / (len(wanted) - done)
        run = partial(_run_until, time.monotonic() + share, view, one)
        proof = _tried(record, scratch, one, run)
        if spec.cancelled():
            break
        results[one] = proof
    return results


def _needs_proof(record: Record, one: Brought) -> bool:
    """Whether the report is new, or about one of the review's own findings that is not proved."""
    key = referenced_key(one.reported, record.review.review_id)
    return key is None or any(f.key == key and not f.is_proved for f in record.findings)


def _run_until(
    end: float,
    view: InView,
    one: Brought,
    name: str,
    command: str,
    files: Files,
    limit: float | None,
) -> Run:
    if (left := end - time.monotonic()) > 0:
        run = view.run(one.member, one.reviewer, name, command, files, min(left, limit or left))
    else:
        run = Run(name, command, None)
    if run.exit_code is None and time.monotonic() >= end:
        return replace(run, problem="it ran out of the time that a review gives it")
    return run


def _tried(record: Record, scratch: UnaskedScratch, one: Brought, run: trials.Runner) -> Proof:
    assert one.reported.proof
    blank = Proof(
        outcome="inconclusive",
        by=one.reviewer,
        at=clock.now(),
        content_digest=scratch.snapshot.content_digest,
        brought=True,
    )
    try:
        proof = trials.draft_proof(scratch, None, one.reported.proof, blank)
        if proof.reason != NOT_RUN:
            return proof
        return trials.run_proof(scratch, proof, checks_for_proofs(scratch.ctx, record), run)
    except Exception as error:  # noqa: BLE001 - The verdict must still be recorded.
        return replace(blank, reason=report_crash(error).removesuffix("."))


def keep_brought(ctx: Context, spec: TurnSpec, results: dict[Brought, Proof]) -> None:
    """Store each result with the finding that its report has become. A proved one stays."""
    for one, proof in results.items():
        finding = _finding_of(ctx, spec, one.reported)
        if finding and not finding.is_proved:
            keep(ctx, spec.review, finding.id, proof)


def _finding_of(ctx: Context, spec: TurnSpec, said: ReportedFinding) -> Finding | None:
    """Return the open finding that a report names, or the only one with its words and place."""
    findings = list(filter(marks.is_open, ctx.ledger.findings(spec.review.uid)))
    key = referenced_key(said, spec.review.review_id)
    alike = [f for f in findings if f.key == key]
    alike = alike or [f for f in findings if (said.title, said.explanation) in _words(f)]
    if len(alike) > 1:
        alike = [f for f in alike if (f.citation.file, f.citation.line) == (said.file, said.line)]
    return alike[0] if len(alike) == 1 else None


def _words(finding: Finding) -> set[tuple[str, str]]:
    sources = {(source.title, source.explanation) for source in finding.sources}
    return sources | {(said.title, said.explanation) for said in finding.statements}
