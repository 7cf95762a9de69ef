"""Proofs, fixes and patches as plain text."""

from collections.abc import Iterator, Sequence

from xreview_tui.cli.output import indented
from xreview_tui.core import proof_text
from xreview_tui.core.proof_views import FixView, ProofView
from xreview_tui.core.proofs import Run
from xreview_tui.core.text import one_line
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.core.wording import capitalised

_DEEPER = " " * 8


def _proof_heading(proof: ProofView) -> str:
    introduced = f" {proof_text.INTRODUCED}." if proof.introduced else ""
    return indented(f"{proof_text.heading(proof)}.{introduced}")


def evidence_lines(finding: FindingView) -> Iterator[str]:
    if finding.proof:
        yield _proof_heading(finding.proof)
    if finding.fix:
        yield indented(f"{proof_text.heading(finding.fix, proof_text.fix_fate(finding))}.")


def _run_lines(runs: Sequence[Run], shown: Run | None) -> Iterator[str]:
    for run in runs:
        yield f"    {one_line(run.name)}: {one_line(run.result)}"
        if run is shown and run.output.strip():
            yield indented(proof_text.output_tail(run), _DEEPER)


def proof_lines(proof: ProofView) -> Iterator[str]:
    yield _proof_heading(proof)
    yield from (indented(text, _DEEPER) for text in (proof.message, proof.diff) if text)
    if proof.command:
        yield indented(f"$ {proof.command}", _DEEPER)
    yield from _run_lines(proof.runs, proof.telling_run)
    if confinement := proof_text.confinement_text(proof):
        yield indented(confinement)


def fix_lines(fix: FixView) -> Iterator[str]:
    yield indented(f"{proof_text.heading(fix)}.")
    yield from (indented(text, _DEEPER) for text in (fix.message, fix.diff) if text)
    yield from (indented(flag) for flag in fix.flags)
    yield from _run_lines(fix.runs, fix.telling_run)


def refinement_lines(view: ReviewView) -> Iterator[str]:
    """Yield how `refine` ended and what has become of its patch, if the review had one."""
    if (patch := view.refinement) is None:
        return
    yield indented(f"{proof_text.refinement_text(patch)}.", "  ").strip()
    if patch.applied:
        yield f"  {capitalised(proof_text.patch_fate(patch))}."
    elif patch.diff:
        yield "  Its verdict is for the working tree with its patch, which is not applied."
        yield f"  A person previews and applies it with `xreview apply {view.name}`."
