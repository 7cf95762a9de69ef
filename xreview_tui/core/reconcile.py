"""Applying what reviewers answered to the findings that already exist.

A model asked twice may answer differently, so asking again must not be a way to lose a finding. An
objection is always believed. A retreat needs something new: "fixed" needs changed content, and a
lower severity needs an edit or an argument. White space that changes nothing is no edit. Only a
reviewer that can see what the finding is about may settle it, and a member of a panel withdraws
only what it raised. Silence changes nothing. While a proved test fails, a reviewer can withdraw the
finding in a debate, and nothing less. What it upholds against an agent's argument is disputed.
"""

from collections import defaultdict
from functools import reduce

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core import grouping, groups, marks, memory
from xreview_tui.core.actors import Actor
from xreview_tui.core.answers import ReportedFinding
from xreview_tui.core.findings import (
    Citation,
    Finding,
    Source,
    Statement,
    finding_id,
    next_number,
    worst,
)


class MemberReport(Struct, frozen=True):
    """One claim, who made it, and where it points."""

    member: str
    reviewer: str
    reported: ReportedFinding
    citation: Citation
    repeat: memory.Repeat | None = None


class TurnContext(Struct, frozen=True):
    """What the rules need to know about the turn whose answers they apply."""

    review_id: str
    gate: bool
    content_digest: str
    at: str
    debated: str | None = None  # the key of the finding on which the author has just argued
    members: frozenset[str] = frozenset()  # every member that the review has now
    whole: bool = True
    looked_at: str = ""  # when its snapshot was taken, if it is a fresh verdict on one
    rewritten: frozenset[str] = frozenset()  # keys of findings whose quoted line is gone
    same_content: frozenset[str] = frozenset()  # digests that differ in needless white space alone

    def shows(self, digest: str | None) -> bool:
        """Whether its content is, in all that matters, the one with this digest."""
        return digest == self.content_digest or digest in self.same_content


def referenced_key(reported: ReportedFinding, review_id: str) -> str | None:
    """Return the key of the earlier finding that a report names, as `F-01` or `review/F-01`."""
    if reported.id is None or reported.status == "new":
        return None
    review, _, name = reported.id.strip().rpartition("/")
    return f"{review or review_id}/{finding_id(name)}"


def reconcile(
    known: list[Finding], reports: list[MemberReport], turn: TurnContext
) -> list[Finding]:
    """Apply a turn's reports to the known findings, and return those that are new or changed."""
    by_key = {finding.key: _unless_reverted(finding, turn) for finding in known}
    own = [finding for finding in known if finding.review_id == turn.review_id]
    about: dict[str, list[MemberReport]] = defaultdict(list)
    fresh: list[MemberReport] = []
    repeatable = {_identity(f.title, f.citation): f.key for f in own if f.sources}
    for report in reports:
        reported = report.reported
        key = referenced_key(reported, turn.review_id)
        if (repeat := report.repeat) and repeat.inherits and repeat.of.review_id == turn.review_id:
            key = key if key in by_key else repeat.of.key
            report = replace(report, reported=replace(reported, status="stands"))
        elif repeat and repeat.inherits and repeat.of.key in by_key:  # Its copy gets its mark.
            by_key[repeat.of.key] = marks.upheld(by_key[repeat.of.key])
        elif repeat and marks.is_open(repeat.of) and repeat.of.repeats == key is not None:
            key = repeat.of.key  # It has been raised anew already.
        if key not in by_key and reported.status in ("new", "stands"):
            key = repeatable.get(_identity(reported.title, report.citation))
            if key is None or marks.is_settled_by_reviewer(by_key[key]):
                fresh.append(report)  # Also an unknown id: an objection is never dropped.
                continue
            report = replace(report, reported=replace(reported, status="stands"))
        if key in by_key and _is_beyond_its_mark(by_key[key], report, turn):
            fresh.append(report)
        elif key in by_key:
            about[key].append(report)
    for key, said in about.items():
        # Where members differ, the doubter wins.
        for report in [s for s in said if s.reported.status == "stands"] or said:
            by_key[key] = _apply_report(by_key[key], report, turn)
    changed = [by_key[finding.key] for finding in known if by_key[finding.key] != finding]
    return changed + _new_findings(fresh, next_number("F", own), turn)


def _is_beyond_its_mark(finding: Finding, report: MemberReport, turn: TurnContext) -> bool:
    """Whether a report objects to more than what a person settled, and so is a new finding."""
    is_objection = report.reported.status == "stands" and turn.debated != finding.key
    is_covered = report.repeat is not None and report.repeat.inherits
    return is_objection and memory.is_persons_decision(finding) and not is_covered


def _unless_reverted(finding: Finding, turn: TurnContext) -> Finding:
    """Reopen a confirmed fix if the content is again the one in which the finding stood."""
    fixed = finding.mark == "resolved" and marks.is_settled_by_reviewer(finding)
    can_see = turn.whole or finding.review_id == turn.review_id
    since_the_fix = fixed and can_see and finding.marks[-1].at < turn.looked_at
    if not since_the_fix or not turn.shows(finding.content_digest):
        return finding
    return marks.reopen(finding, finding.marks[-1].by, turn.at, "The fix has been reverted.")


def _identity(title: str, citation: Citation) -> tuple[str, str | None, str | int | None]:
    return title.strip().lower(), citation.file, citation.quote or citation.line


def _apply_report(finding: Finding, report: MemberReport, turn: TurnContext) -> Finding:
    """Return a known finding as one member's report leaves it: restated, resolved or withdrawn."""
    reported, by = report.reported, Actor("reviewer", report.reviewer)
    note = reported.explanation or reported.title
    if marks.is_settled_by_reviewer(finding):
        is_before_fix = finding.mark == "resolved" and finding.content_digest == turn.content_digest
        if reported.status != "stands" or is_before_fix:
            return finding
        finding = _with_withdrawn(marks.reopen(finding, by, turn.at, note), report, turn, False)
    if reported.status == "stands":
        by_test = finding.mark == "resolved" and finding.marks[-1].by.kind == "test"
        if marks.is_unverified(finding) or by_test:
            finding = marks.reopen(finding, by, turn.at, note)
        return _restate(marks.upheld(finding, turn.debated == finding.key), report, turn)
    if not _may_settle(finding, turn):
        return finding
    if finding.test_fails and (reported.status == "fixed" or turn.debated != finding.key):
        return finding
    if reported.status != "fixed":
        return _withdraw(finding, report, turn)
    if not _was_edited(finding, turn):
        return finding  # Nothing has changed, so nothing was fixed.
    return marks.apply_mark(finding, "resolved", by, turn.at, note)


def _has_comparable_digest(finding: Finding, turn: TurnContext) -> bool:
    """Whether the finding's digest and the turn's cover the same files."""
    return finding.review_id == turn.review_id or (finding.whole and turn.whole)


def _was_edited(finding: Finding, turn: TurnContext) -> bool:
    """Whether the content is known to have changed since the finding last stood."""
    if turn.shows(finding.content_digest):
        return False
    return _has_comparable_digest(finding, turn) or finding.key in turn.rewritten


def _restate(finding: Finding, report: MemberReport, turn: TurnContext) -> Finding:
    """Update a finding that still stands with the report's words, place and severity.

    It may always get worse. Only its sole source may soften it, after an edit or an argument.
    """
    severity, edited = report.reported.severity, _was_edited(finding, turn)
    stands_in_gate = finding.gate or (turn.gate and severity == "BLOCK")
    has_news = ((edited and not finding.test_fails) or turn.debated == finding.key) and _may_settle(
        finding, turn
    )
    is_sole_source = len(finding.sources) == 1 and _speaks_for(finding, report, turn)
    if not (has_news and is_sole_source):
        severity = worst(severity, finding.severity)
    may_have_moved = edited or finding.content_digest in turn.same_content
    is_placed_anew = may_have_moved and report.citation.anchor in ("exact", "moved")
    finding = _reworded(finding, report, turn, report.citation if is_placed_anew else None)
    if _has_comparable_digest(finding, turn):
        finding = replace(finding, content_digest=turn.content_digest)
    return replace(
        finding,
        severity=severity,
        gate=stands_in_gate,
        related=report.reported.related or finding.related,
        confidence=report.reported.confidence or finding.confidence,
    )


def _reworded(
    finding: Finding, report: MemberReport, turn: TurnContext, place: Citation | None
) -> Finding:
    """Give the finding the report's words, and keep the earlier ones as a round.

    A suggestion lasts as long as the code that it is for. Words that are far shorter than the
    explanation, such as "Unchanged.", are a remark on it and do not take its place.
    """
    reported, cited, earlier = report.reported, place or finding.citation, finding.statements
    # The reply in a debate is kept with the debate.
    said = "" if turn.debated == finding.key else reported.explanation
    is_joint = bool(finding.rounds) and earlier[0].at == turn.at  # another member has answered
    is_same_code = cited.excerpt == finding.citation.excerpt or is_joint
    suggestion = reported.suggestion or (finding.suggestion if is_same_code else None)
    if said and 2 * len(said) < len(finding.explanation):
        is_news = not is_same_code and not finding.explanation.endswith(said)
        said = f"{finding.explanation}\n\nAfter an edit: {said}" if is_news else ""
    has_new_words = said not in ("", finding.explanation) and (
        finding.rounds or all(said != source.explanation for source in finding.sources)
    )
    if not has_new_words and suggestion == finding.suggestion:
        return replace(finding, citation=cited)
    explanation = said or finding.explanation
    words = reported.title, explanation, reported.suggestion, cited.file, cited.line
    if is_joint and has_new_words:
        explanation = f"{finding.explanation}\n\nAlso {report.member}: {said}"
    return replace(
        finding,
        citation=cited,
        explanation=explanation,
        suggestion=suggestion,
        rounds=(Statement(turn.at, report.reviewer, *words), *earlier),
    )


def _may_settle(finding: Finding, turn: TurnContext) -> bool:
    """Whether this turn may settle the finding.

    Advice cannot settle a gate's finding, and a review of a part cannot settle another review's.
    """
    can_see = finding.review_id == turn.review_id or turn.whole
    return can_see and (turn.gate or not finding.gate)


def _speaks_for(finding: Finding, report: MemberReport, turn: TurnContext) -> bool:
    """Whether the report's member answers for one of the finding's sources."""
    return any(_is_own(source, finding, report, turn) for source in finding.sources)


def _is_own(source: Source, finding: Finding, report: MemberReport, turn: TurnContext) -> bool:
    """Whether the report's member answers for this source: its own, or that of an absent member."""
    present = finding.review_id == turn.review_id and source.member in turn.members
    return source.member == report.member or not present


def _with_withdrawn(
    finding: Finding, report: MemberReport, turn: TurnContext, withdrawn: bool
) -> Finding:
    """Set `withdrawn` on each source that the report's member answers for."""
    sources = tuple(
        replace(source, withdrawn=withdrawn) if _is_own(source, finding, report, turn) else source
        for source in finding.sources
    )
    return replace(finding, sources=sources)


def _withdraw(finding: Finding, report: MemberReport, turn: TurnContext) -> Finding:
    """Withdraw the member's share of a finding, and mark it withdrawn once no share is left."""
    argued = bool(finding.debate) or any(entry.note for entry in finding.marks)
    if finding.review_id != turn.review_id and not (_was_edited(finding, turn) or argued):
        return finding  # A fresh reader of the same content is a second opinion, not evidence.
    finding = _with_withdrawn(finding, report, turn, True)
    if not finding.sources or not all(source.withdrawn for source in finding.sources):
        return finding
    note = report.reported.explanation or report.reported.title
    return marks.apply_mark(finding, "withdrawn", Actor("reviewer", report.reviewer), turn.at, note)


def _claim(report: MemberReport) -> grouping.Claim:
    said, at = report.reported, report.citation
    words = grouping.words_of(said.title, said.explanation)
    return grouping.Claim(report.member, words, at.file, at.line, at.end_line)


def _source(report: MemberReport) -> Source:
    said = report.reported
    return Source(
        report.member,
        report.reviewer,
        said.severity,
        said.title,
        said.explanation,
        citation=report.citation,
        suggestion=said.suggestion,
        related=said.related,
        confidence=said.confidence,
        preexisting=said.preexisting,
    )


def _new_findings(reports: list[MemberReport], number: int, turn: TurnContext) -> list[Finding]:
    """Make findings of new reports, numbered from `number`, with a panel's duplicates grouped."""
    raised: list[Finding] = []
    grouped = [[index] for index in range(len(reports))]
    if len({report.member for report in reports}) > 1:
        grouped = grouping.group([*map(_claim, reports)])
    for indexes in grouped:
        first, *others = (_source(reports[index]) for index in indexes)
        blank = Finding(
            review_id=turn.review_id,
            id=f"F-{number + len(raised):02}",
            severity=first.severity,
            title=first.title,
            raised_by=Actor("reviewer", first.reviewer),
            raised_at=turn.at,
            gate=turn.gate,
            content_digest=turn.content_digest,
            whole=turn.whole,
        )
        finding = reduce(groups.joined, others, groups.alone(blank, first))
        if not others:
            finding = replace(finding, sources=(replace(first, citation=None),))
        raised.append(memory.linked(finding, [reports[index].repeat for index in indexes]))
    return raised
