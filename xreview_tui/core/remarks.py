"""What is known about a finding beside its own words, worded once for every front."""

from collections.abc import Iterator

from xreview_tui.core.findings import Citation, Finding
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import short_list


def remarks(finding: Finding) -> Iterator[str]:
    """Yield a line for each detail of the finding: repeat, pre-existing, confidence, related."""
    if finding.repeats:
        yield f"Raised before as {finding.repeats}"
    if finding.preexisting:
        yield "The reviewer says that it was there before this change."
    if finding.confidence:
        yield f"Confidence: {finding.confidence}"
    if finding.related:
        yield f"Related: {', '.join(map(one_line, finding.related))}"


def anchor_text(citation: Citation) -> str:
    """Return in words whether the citation's quote was found in the snapshot."""
    cited = f" (cited as line {citation.claimed_line})" if citation.claimed_line else ""
    return {
        "exact": "quote found in the snapshot",
        "moved": f"quote found in the snapshot{cited}",
        "removed": "quote is a line that the change removed",
        "quote_missing": "quote NOT found in the snapshot",
        "file_missing": "file NOT found in the snapshot",
        "file_ambiguous": f"file AMBIGUOUS: it could be {short_list(citation.candidates)}",
        "unquoted": "no quote to check",
    }[citation.anchor]
