"""A turn of proofs or fixes: ask, run what comes back, and ask again with the output."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.answer_parsing import parse_proposal
from xreview_tui.core.answers import Answer
from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.findings import Finding
from xreview_tui.core.outcomes import Fault
from xreview_tui.core.proofs import NOT_RUN, Fix, Proof
from xreview_tui.core.receipts import Progress, is_eligible
from xreview_tui.core.reviews import Brief
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.runtime.attempt import Message, run_attempt
from xreview_tui.runtime.confinement import UNCONFINED
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.proofs.execution import trials
from xreview_tui.workflow.proofs.execution.keeping import keep
from xreview_tui.workflow.proofs.execution.reviewer_copy import scratch_for
from xreview_tui.workflow.proofs.execution.scratch import Scratch
from xreview_tui.workflow.proofs.in_view import InView
from xreview_tui.workflow.proofs.prompts import proposal_prompt, proposal_schema
from xreview_tui.workflow.queries.lookup import get_finding
from xreview_tui.workflow.queries.quota import remember_exhausted
from xreview_tui.workflow.queries.records import stored_diff
from xreview_tui.workflow.queries.secrets import redacted
from xreview_tui.workflow.tasks.usual_tests import test_command
from xreview_tui.workflow.turns.job import ProofWork
from xreview_tui.workflow.turns.turn_spec import TurnSpec

TRIES = 3  # for one finding

Tried = TypeVar("Tried", bound=Proof | Fix)


@dataclass
class ProposalReader:
    """The `AnswerReader` for a proof, or without a test for a fix."""

    with_test: bool
    prompt_version: str

    def schema(self, strict: bool) -> dict[str, Any]:
        return proposal_schema(self.with_test)

    def parse(self, text: str) -> Answer:
        return parse_proposal(text, self.with_test)

    def fault(self, answer: Answer, progress: Progress) -> Fault | None:
        return None  # Running it is the judge.


def run_proofs(
    ctx: Context,
    spec: TurnSpec,
    candidates: dict[str, list[Reviewer]],
    work: ProofWork,
    may_spend: Callable[[], bool],
) -> None:
    """Run a turn of proofs or fixes. Models are asked side by side, and share one scratch copy."""
    confinement = work.confinement or UNCONFINED
    to_fix = () if kind_of(spec.turn.kind).answer == "proof" else candidates
    kind = scratch_for(get_finding(ctx, spec.review, name) for name in to_fix)
    scratch = kind(ctx, spec.review, spec.turn.snapshot, confinement, spec.cancelled)
    with ThreadPoolExecutor(ctx.settings.max_parallel) as pool:
        prover = _Prover(ctx, spec, work, scratch, may_spend)
        futures = [
            pool.submit(prover.work_on, name, [*order]) for name, order in candidates.items()
        ]
        if work.confinement:
            prover.copy_meanwhile()
        for future in futures:
            future.result()


class _Prover:
    def __init__(
        self,
        ctx: Context,
        spec: TurnSpec,
        work: ProofWork,
        scratch: Scratch,
        may_spend: Callable[[], bool],
    ) -> None:
        self.ctx, self.spec, self.work, self.scratch = ctx, spec, work, scratch
        self._may_spend, self._view = may_spend, InView(spec, scratch)
        self._kind = kind_of(spec.turn.kind)
        self._is_proof = self._kind.answer == "proof"
        self._diff = stored_diff(ctx, spec.turn.snapshot)

    def copy_meanwhile(self) -> None:
        """Make the scratch copy while the models are still answering."""
        with self._view.lock:
            self.scratch.get_ready()

    def work_on(self, finding_id: str, candidates: list[Reviewer]) -> None:
        """Ask for a finding's proof or fix, up to TRIES times, and store the last result."""
        finding, spec = get_finding(self.ctx, self.spec.review, finding_id), self.spec
        tried: list[Proof | Fix] = []
        while len(tried) < TRIES and (answer := self._ask(finding, candidates, tried)):
            assert answer.proposal
            result = self._put_to_the_test(finding, candidates[0], answer)
            if spec.cancelled():
                return
            gave_up = not (
                answer.proposal.command or (isinstance(result, Fix) and answer.proposal.fix)
            )
            # After a test that passed, "I have no other" is no news.
            tried.append(
                replace(tried[-1], message=result.message) if gave_up and tried else result
            )
            succeeded = result.outcome in ("proved", "verified", "unverified")
            if gave_up or succeeded or result.reason == NOT_RUN:
                break
            if len(tried) < TRIES and not self._may_spend():
                spec.notices.append(f"{finding.id} got no further try: the day's budget is spent.")
                break
        if not tried or spec.cancelled():
            return
        if why_not := keep(self.ctx, spec.review, finding.id, replace(tried[-1], tries=len(tried))):
            spec.notices.append(why_not)

    def _ask(
        self, finding: Finding, candidates: list[Reviewer], tried: list[Proof | Fix]
    ) -> Answer | None:
        """Return a model's answer, or None. It drops the candidates that cannot answer."""
        work, kind = self.work, self._kind
        last_time = [_as_rejected(finding.fix)] if finding.fix and not self._is_proof else []
        told = redacted(self.ctx, finding)
        if finding.proof:
            told = replace(told, proof=self._redacted(finding.proof))
        commands = [*(check.command for check in work.checks), test_command(self.ctx.root)]
        prompt = proposal_prompt(
            kind.prompt,
            told,
            None if self._is_proof else trials.proved(told),
            self._diff.get(finding.citation.file or "", ""),
            redacted(self.ctx, list(dict.fromkeys(filter(None, commands)))),
            Brief() if self._is_proof else redacted(self.ctx, self.spec.review.request.brief),
            [self._redacted(earlier) for earlier in (*last_time, *tried)],
        )
        assert kind.prompt_version
        reader = ProposalReader(self._is_proof, kind.prompt_version)
        message = partial(Message, member=finding.id, prompt=prompt, reader=reader)
        while True:
            reviewer = candidates[0]
            attempt = run_attempt(self.spec, message(reviewer=reviewer))
            ended = attempt.ended
            assert ended
            if is_eligible(attempt):
                return ended.answer
            for fault in ended.faults:
                if fault.outcome == "quota":
                    remember_exhausted(self.ctx, reviewer.pool, fault)
            if not ended.falls_through or len(candidates) == 1:
                return None
            candidates.pop(0)
            self.spec.notices.append(
                f"{reviewer.name} failed ({ended.outcome}); {candidates[0].name} took over."
            )

    def _redacted(self, tried: Tried) -> Tried:
        """Redact a try's reason and output. Its edits were made on masked text, and stay."""
        reason, runs = redacted(self.ctx, (tried.reason, tried.runs))
        return replace(tried, reason=reason, runs=runs)

    def _put_to_the_test(self, finding: Finding, author: Reviewer, answer: Answer) -> Proof | Fix:
        """Turn an answer into a proof or a fix, and run it unless a person must read it first."""
        assert answer.proposal
        scratch, work = self.scratch, self.work
        run = partial(self._view.run, finding.id, author.name)
        signed: dict[str, Any] = {
            "message": answer.message,
            "by": author.name,
            "at": clock.now(),
            "content_digest": scratch.snapshot.content_digest,
        }
        if self._is_proof:
            blank = Proof(outcome="inconclusive", **signed)
            proof = trials.draft_proof(scratch, finding.proof, answer.proposal, blank)
            ready = proof.reason == NOT_RUN and work.confinement
            return trials.run_proof(scratch, proof, work.checks, run) if ready else proof
        unrun = Fix(outcome="failed", family=author.family, **signed)
        fix = trials.draft_fix(scratch, finding, answer.proposal, unrun)
        nothing_to_run = not (work.checks or trials.proved(finding))
        if fix.reason == NOT_RUN and (work.confinement or nothing_to_run):
            return trials.run_fix(scratch, finding, fix, work.checks, run)
        return fix


def _as_rejected(fix: Fix) -> Fix:
    """Return an earlier fix as the next prompt reports it: as one that did not suffice."""
    if fix.outcome == "failed":
        return fix
    return replace(fix, reason=f"{fix.reason}; yet another fix has been asked for", runs=())
