"""A finding's proof and fix in words, the same in every front."""

import re
from collections.abc import Iterator

from xreview_tui.core.proof_views import FixView, ProofView, RefinementView
from xreview_tui.core.proofs import Run
from xreview_tui.core.views import FindingView
from xreview_tui.core.wording import capitalised, counted

INTRODUCED = "The test passes on the base, so this change brought the defect"
_SHOWN_LINES = 30


def code_block(text: str, language: str = "") -> str:
    """Return the text as a Markdown code block, with a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def output_tail(run: Run) -> str:
    """Return the last lines that the run printed."""
    return "\n".join(run.output.rstrip().split("\n")[-_SHOWN_LINES:])


def confinement_text(result: ProofView | FixView) -> str | None:
    """Return what confined its runs, if anything ran."""
    return f"confined by {result.confined_by}" if result.confined_by else None


def heading(result: ProofView | FixView, aside: str | None = None) -> str:
    """Return who wrote a proof or a fix, its outcome and the reason. `aside` follows the name."""
    noun = "proof" if isinstance(result, ProofView) else "fix"
    by = f"{result.by}, {aside}" if aside else result.by
    return f"{noun} by {by}: {result.label}: {result.reason}"


def fix_fate(finding: FindingView) -> str:
    """Return whether the author's fix is in the working tree. The reviewer's own is another."""
    return "applied" if finding.applied and not finding.applied.proof_fix else "not applied"


def patch_fate(patch: RefinementView) -> str:
    """Return what has become of the patch that `refine` made."""
    if patch.applied:
        return "its patch is applied"
    return "its patch is not applied" if patch.diff else "it has no patch"


def refinement_text(patch: RefinementView) -> str:
    """Return how `refine` ended, after how many rounds, and why."""
    return f"refine: {patch.outcome} after {counted(patch.rounds, 'round')}: {patch.reason}"


def evidence_facts(finding: FindingView) -> Iterator[str]:
    """Yield the outcomes of the finding's proof and fix, as sentences without a full stop."""
    if proof := finding.proof:
        yield capitalised(heading(proof, confinement_text(proof)))
        if proof.introduced:
            yield INTRODUCED
    if fix := finding.fix:
        yield capitalised(heading(fix, fix_fate(finding)))
        yield from (flag.removesuffix(".") for flag in fix.flags)


def evidence_paragraphs(finding: FindingView) -> Iterator[str]:
    """Yield the test, its output and the fix as Markdown. A model wrote it, so quote it."""
    if (proof := finding.proof) and proof.diff:
        yield f"The test:\n\n{code_block(proof.diff, 'diff')}"
    if proof and proof.runs:
        run = proof.runs[0]
        transcript = f"$ {run.command}\n{output_tail(run)}\n[{run.result}]"
        yield f"On the reviewed content:\n\n{code_block(transcript)}"
    if (
        finding.fix
        and finding.fix.diff
        and (finding.fix.outcome != "failed" or fix_fate(finding) == "applied")
    ):
        yield f"The fix:\n\n{code_block(finding.fix.diff, 'diff')}"
    if finding.applied and finding.applied.proof_fix:
        adopted = code_block(finding.applied.diff, "diff")
        yield f"The reviewer's own fix, which a person adopted:\n\n{adopted}"
