"""What is known about a finding beside its own words, worded once for every front."""

from collections.abc import Iterator

from xreview_tui.core.findings import Finding
from xreview_tui.core.text import one_line


def remarks(finding: Finding) -> Iterator[str]:
    if finding.repeats:
        yield f"Raised before as {finding.repeats}"
    if finding.preexisting:
        yield "The reviewer says that it was there before this change."
    if finding.confidence:
        yield f"Confidence: {finding.confidence}"
    if finding.related:
        yield f"Related: {', '.join(map(one_line, finding.related))}"
