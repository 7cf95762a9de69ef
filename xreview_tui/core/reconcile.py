"""Applying what reviewers answered to the findings that already exist."""

import re
from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.answers import Claim
from xreview_tui.core.findings import Citation, Finding, Source, finding_id, worst

_NEAR_LINES = 3
_SHARED_WORDS = 0.4
_FILLER = frozenset({"the", "and", "for", "not", "with", "that", "this", "are", "can", "when"})


class Statement(Struct, frozen=True):
    """One claim, who made it, and where it points."""

    member: str
    reviewer: str
    claim: Claim
    citation: Citation


class Occasion(Struct, frozen=True):
    review_id: str
    gate: bool
    content_digest: str
    at: str
    debated: str | None = None  # the key of the finding on which the author has just argued
    members: frozenset[str] = frozenset()  # every member that the review has now
    whole: bool = True
    looked_at: str = ""  # when its snapshot was taken, if it is a fresh verdict on one
    rewritten: frozenset[str] = frozenset()  # keys of findings whose quoted line is gone


def referenced_key(claim: Claim, review_id: str) -> str | None:
    """The earlier finding that a claim speaks of: `F-01` here, or `other-review/F-01`."""
    if claim.id is None or claim.status == "new":
        return None
    review, _, name = claim.id.strip().rpartition("/")
    return f"{review or review_id}/{finding_id(name)}"


def reconcile(
    known: list[Finding], statements: list[Statement], occasion: Occasion
) -> list[Finding]:
    """The findings that are new or changed. One that no statement mentions keeps its state."""
    by_key = {finding.key: _unless_reverted(finding, occasion) for finding in known}
    own = [finding for finding in known if finding.review_id == occasion.review_id]
    about: dict[str, list[Statement]] = defaultdict(list)
    fresh: list[Statement] = []
    repeatable = {_identity(f.title, f.citation): f.key for f in own if f.sources}
    for statement in statements:
        claim = statement.claim
        key = referenced_key(claim, occasion.review_id)
        if key not in by_key and claim.status in ("new", "stands"):
            key = repeatable.get(_identity(claim.title, statement.citation))
            if key is None or _settled_by_reviewer(by_key[key]):
                fresh.append(statement)  # Also an unknown id: an objection is never dropped.
                continue
            statement = replace(statement, claim=replace(claim, status="stands"))
        if key in by_key:
            about[key].append(statement)
    for key, said in about.items():
        # Where members differ, the doubter wins.
        for statement in [s for s in said if s.claim.status == "stands"] or said:
            by_key[key] = _updated(by_key[key], statement, occasion)
    changed = [by_key[finding.key] for finding in known if by_key[finding.key] != finding]
    return changed + _raised(fresh, sum(finding.id[0] == "F" for finding in own), occasion)


def _unless_reverted(finding: Finding, occasion: Occasion) -> Finding:
    """A confirmed fix lapses when the content is again the one in which the finding stood."""
    fixed = finding.mark == "resolved" and _settled_by_reviewer(finding)
    in_sight = occasion.whole or finding.review_id == occasion.review_id
    since_the_fix = fixed and in_sight and finding.marks[-1].at < occasion.looked_at
    if not since_the_fix or finding.content_digest != occasion.content_digest:
        return finding
    return marks.reopened(finding, finding.marks[-1].by, occasion.at, "The fix has been reverted.")


def _identity(title: str, citation: Citation) -> tuple[str, str | None, str | int | None]:
    return title.strip().lower(), citation.file, citation.quote or citation.line


def _settled_by_reviewer(finding: Finding) -> bool:
    return not marks.is_open(finding) and finding.marks[-1].by.kind == "reviewer"


def _updated(finding: Finding, statement: Statement, occasion: Occasion) -> Finding:
    claim, by = statement.claim, Actor("reviewer", statement.reviewer)
    note = claim.explanation or claim.title
    comparable = finding.review_id == occasion.review_id or (finding.whole and occasion.whole)
    differs = finding.content_digest != occasion.content_digest
    edited = differs if comparable else finding.key in occasion.rewritten
    if _settled_by_reviewer(finding):
        return finding
    if claim.status == "stands":
        if marks.is_unverified(finding):
            finding = marks.reopened(finding, by, occasion.at, note)
        is_news = (edited or occasion.debated == finding.key) and _may_settle(finding, occasion)
        softens = (
            is_news and _speaks_for(finding, statement, occasion) and len(finding.sources) == 1
        )
        found_again = edited and statement.citation.anchor in ("exact", "moved")
        return replace(
            finding,
            severity=claim.severity if softens else worst(claim.severity, finding.severity),
            gate=finding.gate or (occasion.gate and claim.severity == "BLOCK"),
            content_digest=occasion.content_digest if comparable else finding.content_digest,
            citation=statement.citation if found_again else finding.citation,
        )
    if not _may_settle(finding, occasion):
        return finding
    if claim.status == "fixed":
        return marks.marked(finding, "resolved", by, occasion.at, note) if edited else finding
    return _withdrawn(finding, statement, occasion, edited)


def _may_settle(finding: Finding, occasion: Occasion) -> bool:
    """Advice cannot talk a gate's finding away, nor a look at a part another review's."""
    in_sight = finding.review_id == occasion.review_id or occasion.whole
    return in_sight and (occasion.gate or not finding.gate)


def _speaks_for(finding: Finding, statement: Statement, occasion: Occasion) -> bool:
    return any(_is_own(source, finding, statement, occasion) for source in finding.sources)


def _is_own(source: Source, finding: Finding, statement: Statement, occasion: Occasion) -> bool:
    """A member answers for what it raised, and for what was raised by one that is not here."""
    present = finding.review_id == occasion.review_id and source.member in occasion.members
    return source.member == statement.member or not present


def _withdrawn(finding: Finding, statement: Statement, occasion: Occasion, edited: bool) -> Finding:
    argued = bool(finding.debate) or any(entry.note for entry in finding.marks)
    if finding.review_id != occasion.review_id and not (edited or argued):
        return finding  # A fresh reader of the same content is a second opinion, not evidence.
    sources = tuple(
        replace(source, withdrawn=True) if _is_own(source, finding, statement, occasion) else source
        for source in finding.sources
    )
    finding = replace(finding, sources=sources)
    if not sources or not all(source.withdrawn for source in sources):
        return finding
    note = statement.claim.explanation or statement.claim.title
    return marks.marked(
        finding, "withdrawn", Actor("reviewer", statement.reviewer), occasion.at, note
    )


def _words(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"\w{3,}", text.lower()) if word not in _FILLER}


def _overlap(first: str, second: str) -> float:
    a, b = _words(first), _words(second)
    return len(a & b) / max(len(a), len(b), 1)


def _same_problem(finding: Finding, statement: Statement) -> bool:
    here, there, claim = finding.citation, statement.citation, statement.claim
    if here.file is None or here.file != there.file:
        return False
    if any(source.member == statement.member for source in finding.sources):
        return False
    alike = max(
        _overlap(finding.title, claim.title),
        _overlap(finding.sources[0].explanation, claim.explanation),
    )
    return abs((here.line or 0) - (there.line or 0)) <= _NEAR_LINES and alike >= _SHARED_WORDS


def _grouped(finding: Finding, source: Source) -> Finding:
    """Grouping is a guess, and one mark settles the group, so each member's words are shown."""
    explanation = finding.explanation
    if (source.title, source.explanation) != (finding.title, explanation):
        said = f"{source.member} ({source.severity}): {source.title}\n{source.explanation}"
        explanation = f"{explanation}\n\nAlso {said}".strip()
    is_worse = worst(finding.severity, source.severity) != finding.severity
    return replace(
        finding,
        severity=worst(finding.severity, source.severity),
        title=f"{source.title} / {finding.title}"
        if is_worse and source.title != finding.title
        else finding.title,
        explanation=explanation,
        sources=(*finding.sources, source),
    )


def _raised(statements: list[Statement], earlier: int, occasion: Occasion) -> list[Finding]:
    raised: list[Finding] = []
    for statement in statements:
        claim = statement.claim
        source = Source(
            statement.member, statement.reviewer, claim.severity, claim.title, claim.explanation
        )
        twin = next((n for n, other in enumerate(raised) if _same_problem(other, statement)), None)
        if twin is not None:
            raised[twin] = _grouped(raised[twin], source)
            continue
        raised.append(
            Finding(
                review_id=occasion.review_id,
                id=f"F-{earlier + len(raised) + 1:02}",
                severity=claim.severity,
                title=claim.title,
                explanation=claim.explanation,
                suggestion=claim.suggestion,
                citation=statement.citation,
                raised_by=Actor("reviewer", statement.reviewer),
                raised_at=occasion.at,
                gate=occasion.gate,
                content_digest=occasion.content_digest,
                whole=occasion.whole,
                sources=(source,),
            )
        )
    return raised
