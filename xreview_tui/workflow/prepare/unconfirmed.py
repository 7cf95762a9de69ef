"""Telling a later round what a failed attempt objected to."""

from xreview_tui.core.answers import ReportedFinding
from xreview_tui.core.findings import place_text
from xreview_tui.core.text import one_line
from xreview_tui.prompts.compose import Document
from xreview_tui.snapshot.policy import MATERIAL

_MAX_SHOWN = 30
_TITLE = (
    "unconfirmed findings of an attempt that failed; check each, and raise as new any that holds"
)


def unconfirmed_document(findings: list[ReportedFinding]) -> Document:
    """Return a document of every BLOCK, and as many WARNs as there is room for."""
    lines = []
    for said in findings[: max(_MAX_SHOWN, sum(said.blocks for said in findings))]:
        lines.append(f"[{said.severity}] {one_line(said.title, 500)}")
        if place := place_text(said.file, said.line, said.end_line):
            lines.append(f"  at {one_line(place)}: {one_line(said.quote or '')}")
        lines.append(f"  {one_line(said.explanation, 1500)}")
    return Document(_TITLE, f"{MATERIAL}/unconfirmed.txt", "\n".join(lines))
