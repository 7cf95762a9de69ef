"""What a proof, and each later run of its test, does to a finding.

`core/marks.py` and `core/reconcile.py` have the rest: whose word counts while a proved test fails.
"""

from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.findings import Finding
from xreview_tui.core.proofs import Proof, Run

TEST = Actor("test")
_NOT_APPLIED = "It is fixed only in the patch that `refine` made, which is not applied."


def _was_seen_fixed(finding: Finding) -> bool:
    return finding.mark == "resolved" and not marks.is_unverified(finding)


def with_proof(finding: Finding, proof: Proof, at: str) -> Finding:
    """Return the finding with its proof. A failing test reopens one that was seen fixed."""
    finding = replace(finding, proof=proof)
    if proof.failing and _was_seen_fixed(finding):
        return marks.reopen(finding, TEST, at, "Its test fails.")
    return finding


def needs_retest(finding: Finding) -> bool:
    """Whether a finding's proved test runs again: not after a person's mark or a withdrawal."""
    if finding.proof is None or finding.proof.outcome != "proved":
        return False
    settled_by = {entry.by.kind for entry in marks.settling(finding)}
    withdrawn = "reviewer" in settled_by and finding.mark == "withdrawn"
    return "person" not in settled_by and not withdrawn


def retested(finding: Finding, run: Run, content_digest: str, at: str) -> Finding:
    """Return the finding after a new run of its test, which can resolve or reopen it.

    A run that did not finish changes nothing, nor does a pass on the content that failed.
    """
    assert finding.proof
    proof = replace(finding.proof, retest=run)
    if not needs_retest(finding) or run.gap:
        return replace(finding, proof=proof)
    if not run.passed or content_digest == proof.content_digest:
        return with_proof(finding, replace(proof, failing=True), at)
    finding = replace(finding, proof=replace(proof, failing=False))
    if not proof.failing:
        return finding  # If a reviewer has objected since, that stands.
    return marks.apply_mark(finding, "resolved", TEST, at, "The proof's test passes now.")


def without_patch(finding: Finding, at: str) -> Finding:
    """Reopen a finding that `refine` fixed only in its copy, and not in the working tree."""
    if not _was_seen_fixed(finding):
        return finding
    return _with_failing(marks.reopen(finding, finding.marks[-1].by, at, _NOT_APPLIED), True)


def with_patch(finding: Finding) -> Finding:
    """Undo `without_patch`, unless the finding has been marked since."""
    if not finding.history or finding.history[-1].note != _NOT_APPLIED:
        return finding
    history = (*finding.history[:-1], replace(finding.history[-1], undone=True))
    return _with_failing(replace(finding, history=history), False)


def _with_failing(finding: Finding, failing: bool) -> Finding:
    if finding.proof is None or finding.proof.outcome != "proved":
        return finding
    return replace(finding, proof=replace(finding.proof, failing=failing))
