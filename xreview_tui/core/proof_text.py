"""A finding's proof and fix in words, for the report and the exports."""

import re
from collections.abc import Iterator

from xreview_tui.core.proof_views import RunView
from xreview_tui.core.views import FindingView

_SHOWN_LINES = 30


def code_block(text: str, language: str = "") -> str:
    """With a fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def output_tail(run: RunView) -> str:
    return "\n".join(run.output.rstrip().split("\n")[-_SHOWN_LINES:])


def evidence_facts(finding: FindingView) -> Iterator[str]:
    """Plain text, a line each."""
    if proof := finding.proof:
        confined = f", confined by {proof.confined_by}" if proof.confined_by else ""
        yield f"Proof by {proof.by}{confined}: {proof.label}: {proof.reason}"
        if proof.introduced:
            yield "The test passes on the base, so this change brought the defect"
    if fix := finding.fix:
        applied = finding.applied and not finding.applied.proof_fix
        fate = "applied" if applied else "not applied"
        yield f"Fix by {fix.by}, {fate}: {fix.outcome}: {fix.reason}"
        yield from (flag.removesuffix(".") for flag in fix.flags)


def evidence_paragraphs(finding: FindingView) -> Iterator[str]:
    """Markdown that holds a model's text, and so is to be quoted like any other."""
    if (proof := finding.proof) and proof.diff:
        yield f"The test:\n\n{code_block(proof.diff, 'diff')}"
    if proof and proof.runs:
        run = proof.runs[0]
        transcript = f"$ {run.command}\n{output_tail(run)}\n[{run.result}]"
        yield f"On the reviewed content:\n\n{code_block(transcript)}"
    if finding.fix and finding.fix.diff and finding.fix.outcome != "failed":
        yield f"The fix:\n\n{code_block(finding.fix.diff, 'diff')}"
    if finding.applied and finding.applied.proof_fix:
        adopted = code_block(finding.applied.diff, "diff")
        yield f"The reviewer's own fix, which a person adopted:\n\n{adopted}"
