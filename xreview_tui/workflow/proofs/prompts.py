"""What a model is told when it is asked for a proof or a fix, and the shape of its answer."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from xreview_tui.core.findings import Finding
from xreview_tui.core.proofs import Fix, Proof, Run
from xreview_tui.core.reviews import Brief
from xreview_tui.core.text import clip
from xreview_tui.prompts.compose import OPENING, describe, fenced, templates
from xreview_tui.prompts.schema import EDITS, TEXT, TEXT_OR_NULL, closed_object

_MAX_SHOWN = 30_000


def proposal_schema(with_test: bool) -> dict[str, Any]:
    """Return the JSON Schema of a proof, or without a test that of a fix."""
    test = {"command": TEXT_OR_NULL, "test": EDITS} if with_test else {}
    return closed_object({"message": TEXT, **test, "fix": EDITS})


def _transcript(runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        yield f"{run.name}:\n$ {run.command}\n{run.output}\n[{run.gap or f'exit {run.exit_code}'}]"


def _account(tried: Proof | Fix) -> str:
    """Describe an earlier try: its outcome, its diff and its runs."""
    diff = tried.diff + (tried.fix_diff if isinstance(tried, Proof) else "")
    lines = [f"{tried.outcome}: {tried.reason}", clip(diff, _MAX_SHOWN), *_transcript(tried.runs)]
    return "\n".join(filter(None, lines))


def proposal_prompt(
    name: str,
    finding: Finding,
    proof: Proof | None,
    diff: str,
    checks: Sequence[str],
    brief: Brief,
    earlier: Sequence[Proof | Fix],
) -> str:
    """Return the prompt for one try. It is whole in itself, so that any CLI can take any try.

    `name` is its section of prompts.md, `proof` is what a fix must pass, and `diff` is the change
    to the finding's file.
    """
    said = templates(Path(__file__).with_suffix(".md"))
    sections = [OPENING, said[name], said["rules"]]
    sections.append(fenced("the finding", describe(finding, finding.review_id)))
    if finding.suggestion:
        sections.append(fenced("the reviewer's suggestion", clip(finding.suggestion, _MAX_SHOWN)))
    if task := list(filter(None, (brief.task, brief.goal, brief.requirements, brief.constraints))):
        sections.append(fenced("the task that the work is for", "\n\n".join(task)))
    if diff:
        sections.append(fenced("the change to that file", clip(diff, _MAX_SHOWN)))
    if proof:
        # Not the reviewer's own fix: its family would end up reviewing its own code.
        shown = [clip(proof.diff, _MAX_SHOWN), *_transcript(proof.runs[:1])]
        sections.append(fenced("the proof's test, which is not in the copy", "\n".join(shown)))
    if checks:
        sections.append(fenced("how the project's tests and checks run", "\n".join(checks)))
    if earlier:
        sections.append(said["again"])
        sections += [fenced(f"try {n}", _account(tried)) for n, tried in enumerate(earlier, 1)]
    return "\n\n".join([*sections, said[f"{name} answer"]]) + "\n"
