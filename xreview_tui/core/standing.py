"""Where a review stands: what its verdict is worth, and what to do next.

Every front renders these, and draws no conclusion of its own from a view's fields.
`completion.py` does the same for a task.
"""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.receipts import RanCommand
from xreview_tui.core.steps import Action, Step
from xreview_tui.core.text import one_line
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import Failure, FindingView, ReviewView

CaveatKind = Literal["no_verdict", "bare_fail", "stale", "patch", "unchecked", "partial"]
_NO_ALL_CLEAR = "No all-clear"
_STALE = "The PASS is stale"
_HEADINGS: dict[CaveatKind, str] = {
    "no_verdict": _NO_ALL_CLEAR,
    "bare_fail": _NO_ALL_CLEAR,
    "stale": _STALE,
    "patch": _STALE,
    "unchecked": "This PASS is not checked against the present content",
    "partial": "This PASS is advice",
}

# The outcomes whose codes are no plain words.
_OUTCOME_WORDS = {
    "mutation": "changed its copy",
    "timeout": "timed out",
    "output_overflow": "printed too much",
    "supervisor_lost": "died",
    "bad_invocation": "would not start",
    "quota": "out of quota",
    "context_overflow": "too much to read",
    "nonzero_exit": "crashed",
    "input_incomplete": "prompt cut off",
    "stream_truncated": "answer cut off",
    "invalid_output": "unusable answer",
    "model_mismatch": "wrong model",
    "sandbox_unavailable": "not read-only",
    "unread": "skipped the code",
}


def outcome_words(code: str) -> str:
    """Return an attempt's outcome, or a failure's code, as a person would say it."""
    return _OUTCOME_WORDS.get(code, code.replace("_", " "))


def failure_text(failure: Failure) -> str:
    """Return a failure's message, with plain words where it has its code."""
    return failure.message.replace(f": {failure.code}: ", f": {outcome_words(failure.code)}: ")


class Caveat(Struct, frozen=True):
    """Why a review without open findings does not show that the present content is fine."""

    kind: CaveatKind
    why: str

    def __str__(self) -> str:
        return f"{_HEADINGS[self.kind]}: {self.why}."


def missing_verdict(view: ReviewView) -> Caveat | None:
    """Return why its latest round has no verdict, if it has none."""
    if view.is_judged:
        return None
    if view.foreign:
        why = "is not in this ledger"
    elif view.running:
        why = "is still running"
    elif view.state == "proposed":
        why = "is only proposed"
    elif view.failure:
        why = f"failed ({outcome_words(view.failure.code)})"
    else:
        why = "has no verdict"
    return Caveat("no_verdict", f"{one_line(view.name)} {why}")


def pass_caveat(view: ReviewView) -> Caveat | None:
    """Return why its PASS is not known to be current. None for one that is, or for no PASS."""
    if view.verdict != "PASS" or view.stale is False:
        return None
    if view.stale and view.patch_waits:
        return Caveat("patch", "it is not for the working tree as it is")
    if view.stale:
        return Caveat("stale", "the content has changed since")
    if view.judged_digest:
        return Caveat("unchecked", "`xreview show` does that")
    return Caveat("partial", "it is not for the whole working tree")


def caveat(view: ReviewView) -> Caveat | None:
    """Return why a lack of findings in it is no all-clear for what it was asked to review."""
    if missing := missing_verdict(view):
        return missing
    if view.verdict == "FAIL" and not view.findings:
        return Caveat("bare_fail", f"{one_line(view.name)} said FAIL, and raised no finding")
    found = pass_caveat(view)
    return found if found and found.kind != "partial" else None


def no_findings_text(view: ReviewView) -> str:
    """Return what to show in place of its empty list of findings."""
    return str(missing_verdict(view) or "This review has no findings.")


def commands_about(finding: FindingView, ran: Sequence[RanCommand]) -> list[RanCommand]:
    """Return the commands that the finding quotes, or else those that name its file.

    A receipt does not say which finding a command was for, and the others would be false evidence.
    """
    quoted = [one for one in ran if f"`{one.command}`" in finding.explanation]
    stem = (finding.file or "").rpartition("/")[2].partition(".")[0]
    if quoted or not stem:
        return quoted
    name = re.compile(rf"(?<![A-Za-z0-9]){re.escape(stem)}(?![a-z0-9])")
    return [one for one in ran if name.search(f"{one.command}\n{one.output}")]


def evidence_action(finding: FindingView) -> Literal["prove", "fix", "apply"] | None:
    """Return what the finding's proof and fix so far call for, if anything."""
    proof, fix, applied = finding.proof, finding.fix, finding.applied
    if not finding.outstanding or (applied and not (fix and fix.at > applied.at)):
        return None
    if fix:
        return "fix" if fix.outcome == "failed" else "apply"
    if proof is None:
        return None if finding.grounded is False else "prove"
    if proof.unrun or (proof.brought and proof.outcome == "inconclusive"):
        return "prove"
    return "fix" if proof.failing else None


def evidence_steps(handle: str, findings: Sequence[FindingView]) -> list[Step]:
    """Return a step to apply each fix that is ready, and one to fix the proved findings."""
    ready = [finding for finding in findings if evidence_action(finding) == "apply"]
    steps = [Step("apply", finding.review_id, handle, (finding.id,)) for finding in ready]
    if unfixed := tuple(finding.id for finding in findings if evidence_action(finding) == "fix"):
        steps.append(Step("fix", findings[0].review_id, handle, unfixed))
    return steps


def step_on(view: ReviewView, action: Action, *findings: str) -> Step:
    """Return the step that does `action` to this review, or to these findings of it."""
    return Step(action, view.review_id, view.name, findings)


def next_steps(view: ReviewView, debated: str | None = None) -> list[Step]:
    """Return what can usefully be done about the review now, the most pressing first.

    `debated` is the finding that the latest turn debated, for a caller that knows it.
    """
    if view.running:
        return [step_on(view, "wait")]
    if view.state == "proposed":
        return [step_on(view, "approve")]
    steps = _steps_on_answer(view)
    if view.failure:
        again = step_on(view, kind_of(view.turn_kind).again, *filter(None, [debated]))
        steps = [replace(again, again=True), step_on(view, "log"), *steps[:1]]
    if view.escalate_to_user:
        steps.insert(0, Step("decide"))
    if view.status == "open" and _is_finishing(view):
        steps += [step for step in [round_step(view)] if step not in steps]
    elif view.status == "open":
        steps.append(step_on(view, "close"))
    return steps


def _is_finishing(view: ReviewView) -> bool:
    """Whether `finish` goes on from it: it is a gate of the whole task, with a verdict."""
    return view.counts_for_completion and not (view.failure or view.escalate_to_user)


def round_step(view: ReviewView) -> Step:
    """Return the step that has the present content judged, after this review."""
    if not _is_finishing(view):
        return step_on(view, "recheck")
    return replace(step_on(view, "finish"), arguments=("--committed",) * view.committed)


def _steps_on_answer(view: ReviewView) -> list[Step]:
    """Return the steps that its patch, its findings and its verdict call for."""
    patch = view.refinement
    is_latest = patch and (view.patch_waits or patch.turn >= view.turn)
    if patch and is_latest and patch.diff and not patch.applied:
        return [step_on(view, "apply")]
    evidence = evidence_steps(view.name, view.findings)
    marks = [step_on(view, "mark", finding.id) for finding in view.findings if finding.open]
    steps = [*evidence, *marks[:1]]
    needs_round = view.stale or any(finding.outstanding for finding in view.findings)
    if needs_round and not view.failure:
        steps.append(round_step(view))
    untried = [finding.id for finding in view.findings if evidence_action(finding) == "prove"]
    if untried and not evidence:
        steps.append(step_on(view, "prove", untried[0]))
    return steps


def unsettled(view: ReviewView) -> list[FindingView]:
    """Return its BLOCK and WARN findings that have no disposition, which block completion."""
    return [finding for finding in view.findings if finding.open and finding.severity != "INFO"]


def steps_to_close(view: ReviewView) -> list[Step]:
    """Return the shortest way to close it, for an agent that must leave nothing behind."""
    close = step_on(view, "close")
    if view.running:
        return [step_on(view, "wait"), close]
    if unsettled(view):
        return [step_on(view, "findings"), close]
    return [close]
