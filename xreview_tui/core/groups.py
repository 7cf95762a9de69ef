"""A finding that several members of a panel raised: joining their accounts, and parting them."""

from collections.abc import Collection
from functools import reduce

from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding, Source, place_text, worst


def alone(blank: Finding, source: Source) -> Finding:
    """Return one member's account as a finding, with the other fields as in `blank`."""
    return replace(
        blank,
        severity=source.severity,
        title=source.title,
        explanation=source.explanation,
        suggestion=source.suggestion,
        citation=source.citation or blank.citation,
        related=source.related,
        confidence=source.confidence,
        preexisting=source.preexisting,
        raised_by=Actor("reviewer", source.reviewer),
        sources=(source,),
    )


def joined(finding: Finding, source: Source) -> Finding:
    """Add another member's account to a finding, which takes the worse severity.

    Grouping is a guess, and one mark settles the group, so each member's words are shown.
    """
    explanation, at = finding.explanation, source.citation
    if (source.title, source.explanation) != (finding.title, explanation):
        said = f"{source.member} ({source.severity}): {source.title}\n{source.explanation}"
        explanation = f"{explanation}\n\nAlso {said}".strip()
    if source.suggestion and finding.suggestion not in (None, source.suggestion):
        explanation += f"\n\n{source.member} suggests: {source.suggestion}"
    severity, title = worst(finding.severity, source.severity), finding.title
    if severity != finding.severity and source.title != title:
        title = f"{source.title} / {title}"
    is_elsewhere = at and at.line and at.line != finding.citation.line
    place = [place_text(at.file, at.line, at.end_line)] if at and is_elsewhere else []
    return replace(
        finding,
        severity=severity,
        title=title,
        explanation=explanation,
        suggestion=finding.suggestion or source.suggestion,
        related=tuple(dict.fromkeys((*finding.related, *place, *source.related))),
        preexisting=finding.preexisting and source.preexisting,
        sources=(*finding.sources, source),
    )


def split(finding: Finding, members: Collection[str], number: int, at: str) -> list[Finding]:
    """Take members out of a grouped finding. Return what stays, then a finding for each of them.

    The new ones are numbered from F-`number`. With no members named, all leave but the first.
    """
    names = [source.member for source in finding.sources]
    if len(names) < 2:
        cause = f"{finding.id} is one reviewer's alone."
        raise XreviewError("not_grouped", cause, "Only a panel's groups can be split.")
    if unknown := set(members) - set(names):
        cause = f"{min(unknown)} did not raise {finding.id}."
        raise XreviewError("unknown_member", cause, f"Name one of: {', '.join(names)}.")
    staying = [s for s in finding.sources if members and s.member not in members]
    first, *others = staying = staying or [finding.sources[0]]
    kept = reduce(joined, others, alone(finding, first))
    if finding.rounds:  # Later rounds have their own words and place.
        kept = replace(kept, explanation=finding.explanation, citation=finding.citation)
    parts = [kept]
    for source in (source for source in finding.sources if source not in staying):
        blank = Finding(
            review_id=finding.review_id,
            id=f"F-{number + len(parts) - 1:02}",
            severity=source.severity,
            title=source.title,
            citation=finding.citation,
            raised_by=finding.raised_by,
            raised_at=finding.raised_at,
            gate=finding.gate,
            content_digest=finding.content_digest,
            whole=finding.whole,
        )
        parts.append(alone(blank, source))
    # A later round may have made it worse, and nobody knows which part it meant.
    is_worse = finding.severity not in {source.severity for source in finding.sources}
    floor = finding.severity if is_worse or finding.rounds else "INFO"
    return [_settled(replace(part, severity=worst(part.severity, floor)), at) for part in parts]


def _settled(part: Finding, at: str) -> Finding:
    """Mark a part of a split finding as withdrawn, if all its members had withdrawn it."""
    if not marks.is_open(part) or not all(source.withdrawn for source in part.sources):
        return part
    return marks.apply_mark(part, "withdrawn", part.raised_by, at, "Withdrawn before the split.")
