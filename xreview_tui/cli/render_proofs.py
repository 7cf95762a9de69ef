"""Proofs, fixes and patches as plain text."""

from collections.abc import Iterator, Sequence

from xreview_tui.cli.output import indented
from xreview_tui.core.proof_views import FixView, ProofView, RunView
from xreview_tui.core.text import one_line
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.core.wording import counted

_DEEPER = " " * 8
_SHOWN_LINES = 25


def _proof_heading(proof: ProofView) -> str:
    introduced = " It passes on the base, so this change brought it." if proof.introduced else ""
    return indented(f"proof by {proof.by}: {proof.label}: {proof.reason}.{introduced}")


def _fix_heading(fix: FixView) -> str:
    return indented(f"fix by {fix.by}: {fix.outcome}: {fix.reason}.")


def evidence_lines(finding: FindingView) -> Iterator[str]:
    if finding.proof:
        yield _proof_heading(finding.proof)
    if finding.fix:
        yield _fix_heading(finding.fix) + (" Applied." if finding.applied else "")


def _run_lines(runs: Sequence[RunView], shown: RunView | None) -> Iterator[str]:
    for run in runs:
        yield f"    {one_line(run.name)}: {one_line(run.result)}"
        if run is shown and run.output.strip():
            yield indented("\n".join(run.output.rstrip().split("\n")[-_SHOWN_LINES:]), _DEEPER)


def proof_lines(proof: ProofView) -> Iterator[str]:
    yield _proof_heading(proof)
    yield from (indented(text, _DEEPER) for text in (proof.message, proof.diff) if text)
    if proof.command:
        yield indented(f"$ {proof.command}", _DEEPER)
    yield from _run_lines(proof.runs, proof.telling_run)
    if proof.runs:
        yield f"    confined by {proof.confined_by}"


def fix_lines(fix: FixView) -> Iterator[str]:
    yield _fix_heading(fix)
    yield from (indented(text, _DEEPER) for text in (fix.message, fix.diff) if text)
    yield from (indented(flag) for flag in fix.flags)
    yield from _run_lines(fix.runs, fix.telling_run)


def refinement_lines(view: ReviewView) -> Iterator[str]:
    if (patch := view.refinement) is None:
        return
    reason = indented(patch.reason, "  ").strip()
    yield f"refine: {patch.outcome} after {counted(patch.rounds, 'round')}: {reason}."
    if patch.applied:
        yield "  Its patch is applied."
    elif patch.diff:
        yield "  Its verdict is for the working tree with its patch, which is not applied."
        yield f"  A person previews and applies it with `xreview apply {view.name}`."
