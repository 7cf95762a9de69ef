"""Ending a turn: from its receipts to findings, a verdict and a round, in one transaction."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core import debate, gate, marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.answers import Answer, ReportedFinding, Verdict
from xreview_tui.core.coverage import Coverage
from xreview_tui.core.findings import Exchange, Finding, Opinion, Status, finding_id
from xreview_tui.core.receipts import Attempt, is_eligible
from xreview_tui.core.reconcile import MemberReport, TurnContext, reconcile, referenced_key
from xreview_tui.core.requirements import trace_gaps
from xreview_tui.core.reviews import Review, Turn
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.citations import CitationChecker
from xreview_tui.workflow.queries.earlier_rounds import inherited_gaps
from xreview_tui.workflow.queries.lookup import handle_of
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.queries.records import Record, read_record, reply_text
from xreview_tui.workflow.tasks.lifecycle import known_to
from xreview_tui.workflow.turns.recall import with_repeats
from xreview_tui.workflow.turns.same_content import same_content


def record_result(ctx: Context, review: Review, notices: list[str], cancelled: bool) -> None:
    """End the review's last turn, and save its findings and verdict.

    The caller owns the review's lock, and every attempt of the turn has its receipts.
    """
    record = read_record(ctx, review.uid)
    turn, now = record.turns[-1], clock.now()
    finals = record.final_attempts(turn)
    answers = {
        member.name: (attempt.started.reviewer, attempt.ended.answer)
        for member in turn.members
        if (attempt := finals.get(member.name)) and is_eligible(attempt)
        if attempt.ended and attempt.ended.answer
    }
    checker = CitationChecker(ctx, record.review, turn.snapshot)
    reports = [
        _placed(checker, member, reviewer, reported)
        for member, (reviewer, answer) in answers.items()
        for reported in answer.findings
    ]
    untraced = _untraced(record, [answer for _, answer in answers.values()], checker)
    context = TurnContext(
        review.review_id,
        review.mode == "gate",
        turn.snapshot.content_digest,
        now,
        f"{review.review_id}/{turn.finding_id}" if turn.finding_id else None,
        frozenset(member.name for member in (record.judged or turn).members),
        record.review.scope.whole,
        turn.started_at if answers and kind_of(turn.kind).gives_verdict else "",
        _rewritten(ctx, record.review, checker),
        same_content(ctx, record.review, turn.snapshot, _digests(ctx, record) if answers else ()),
    )
    turn = replace(turn, ended_at=now, cancelled=cancelled)
    ledger = ctx.ledger
    with ledger.writing():
        review = ledger.review(review.uid)
        reviews, known = known_to(ctx, review)
        before = {finding.key: finding for finding in known}
        if kind_of(turn.kind).gives_opinions:
            changed = {f.key: f for f in _with_opinions(review, turn, before, finals, reports)}
        else:
            reports = with_repeats(ctx, reports, before, context, checker)
            changed = {finding.key: finding for finding in reconcile(known, reports, context)}
        if context.debated and answers:
            old = before[context.debated]
            reply = reply_text(finals) or ""
            names = "+".join(reviewer for reviewer, _ in answers.values())
            argued = _with_exchange(old, changed.get(old.key, old), turn, reports, names, reply)
            changed[old.key] = argued
            if reason := debate.stalemate(argued):
                notices = [
                    *notices,
                    f"The debate on {old.id} is over: {reason}. Give it a disposition.",
                ]
        citations = (
            one for f in changed.values() for one in (f.citation, *(s.citation for s in f.sources))
        )
        checker.keep_sources(filter(None, citations))
        # The findings' reviews may lie in several worktrees.
        homes = {r.review_id: r.project_id for r in reviews}
        for finding in changed.values():
            ledger.save_finding(homes[finding.review_id], finding)
        if kind_of(turn.kind).gives_verdict:
            turn = _with_coverage(turn, finals)
            inherited = inherited_gaps(ctx, record, turn)
            turn = replace(turn, not_assessed=(*turn.not_assessed, *inherited, *untraced))
            blocks = _blocks(review, before, changed, reports)
            notices = [*notices, *_outside_notices(ctx, record, known)]
            said = {member: answer for member, (_, answer) in answers.items()}
            turn = replace(
                turn,
                counted_as_pass=() if blocks else _counted_as_pass(record, turn, said, reports),
            )
            turn = _judged(ctx, review, turn, said, blocks, record.turns)
        ledger.save_turn(
            review.uid, replace(turn, notices=tuple(dict.fromkeys((*turn.notices, *notices))))
        )
        ledger.update_review(review.uid, touched_at=now)
    publish(ctx, review)


def _outside_notices(ctx: Context, record: Record, known: list[Finding]) -> list[str]:
    """Return a notice of the standing BLOCKs that were raised outside the task, if any."""
    origins = record.task.outside_origins if record.task else {}
    blocks = [finding for finding in gate.standing_blocks(known) if finding.key in origins]
    names = gate.block_names(record.task, blocks, partial(handle_of, ctx))
    return [f"This work has code on which a BLOCK was raised: {names}."] if blocks else []


def _digests(ctx: Context, record: Record) -> set[str | None]:
    """Return the digests of the contents in which the earlier findings last stood."""
    findings = (*record.findings, *known_to(ctx, record.review)[1])
    return {finding.content_digest for finding in findings}


def _placed(
    checker: CitationChecker, member: str, reviewer: str, said: ReportedFinding
) -> MemberReport:
    """Return a reported finding with its places checked against the snapshot."""
    citation = checker.cite(said.file, said.line, said.quote, said.end_line)
    related = tuple(map(checker.place, said.related))
    return MemberReport(member, reviewer, replace(said, related=related), citation)


def _untraced(record: Record, answers: list[Answer], checker: CitationChecker) -> list[str]:
    """Return what the last turn's trace of the requirements leaves open, if it is a gate's."""
    turn, brief = record.turns[-1], record.review.request.brief
    if not (answers and record.review.gives_rounds and kind_of(turn.kind).gives_verdict):
        return []
    # What is new since an earlier round may touch no requirement.
    builds_on = any(a.started.builds_on for a in record.final_attempts(turn).values())
    may_be_empty = builds_on or not (brief.task or brief.goal or brief.requirements)
    return list(trace_gaps(answers, checker.cite, may_be_empty))


def _with_coverage(turn: Turn, finals: dict[str, Attempt]) -> Turn:
    """Return the turn with its members' joint coverage. A file that any of them saw is seen."""
    own = {name: a.ended.coverage for name, a in finals.items() if a.ended and a.ended.coverage}
    members = [member for member in turn.members if member.name in own]
    if not members or len(members) < len(turn.members):
        return turn
    shares = [(frozenset(member.files), own[member.name].unseen) for member in members]
    unseen = {
        path: kind
        for coverage in own.values()
        for path, kind in coverage.unseen.items()
        if all(path in missed for files, missed in shares if not files or path in files)
    }
    files = len({path for member in members for path in member.files}) or own[members[0].name].files
    coverage = Coverage(files, unseen)
    return replace(turn, coverage=coverage, not_assessed=(*coverage.gaps, *turn.not_assessed))


def _rewritten(ctx: Context, review: Review, checker: CitationChecker) -> frozenset[str]:
    """Return the keys of findings from partial reviews whose quoted code has since gone.

    Those have no digest of the whole tree to compare.
    """
    earlier = known_to(ctx, review)[1]
    return frozenset(
        finding.key
        for finding in earlier
        if not finding.whole and (at := finding.citation).anchor in ("exact", "moved")
        if checker.cite(at.file, at.line, at.quote).anchor in ("quote_missing", "removed")
    )


def _blocks(
    review: Review,
    before: dict[str, Finding],
    changed: dict[str, Finding],
    said: list[MemberReport],
) -> list[Finding]:
    """Return the BLOCKs that rule out a PASS: a gate's standing ones, and any in this answer."""
    upheld = {
        referenced_key(s.reported, review.review_id) for s in said if s.reported.status == "stands"
    }
    titles = {s.reported.title for s in said if s.reported.status == "new"}

    def blocks(finding: Finding) -> bool:
        if marks.stands(finding) and (review.gives_rounds or finding.review_id == review.review_id):
            return True
        given = finding.key in upheld or finding.key not in before or finding.title in titles
        return given and finding.severity == "BLOCK" and marks.is_open(finding)

    return list(filter(blocks, (before | changed).values()))


def _counted_as_pass(
    record: Record, turn: Turn, answers: dict[str, Answer], reports: list[MemberReport]
) -> tuple[str, ...]:
    """Return the members whose FAIL rests on settled findings alone, and is otherwise sound."""
    if any(reported.blocks for reported in record.unconfirmed(turn)):
        return ()
    finals = record.final_attempts(turn)

    def counts_as_pass(member: str) -> bool:
        blocks = [r for r in reports if r.member == member and r.reported.blocks]
        ended = finals[member].ended
        if not (blocks and ended) or (ended.coverage and ended.coverage.owed(all_source=True)):
            return False
        return all(report.repeat and report.repeat.inherits for report in blocks)

    return tuple(
        m for m, answer in answers.items() if answer.verdict == "FAIL" and counts_as_pass(m)
    )


def _with_opinions(
    review: Review,
    turn: Turn,
    known: dict[str, Finding],
    finals: dict[str, Attempt],
    reports: list[MemberReport],
) -> Iterator[Finding]:
    """Yield each challenged finding with this turn's opinion added."""
    for attempt in filter(is_eligible, finals.values()):
        started = attempt.started
        blank = Opinion(
            turn.ended_at or "",
            turn.number,
            started.reviewer,
            "undecided",
            "",
            same_family=started.same_family,
            authors_family=started.family in review.authors,
        )
        for name in turn.finding_ids:
            finding = known[f"{review.review_id}/{name}"]
            said = [r.reported for r in reports if finding_id(r.reported.id or "") == name]
            opinion = replace(blank, explanation="\n\n".join(one.explanation for one in said))
            upheld = {one.status in ("new", "stands") for one in said}
            if upheld == {True}:
                opinion = replace(opinion, outcome="confirmed", severity=said[0].severity)
            elif upheld == {False}:
                opinion = replace(opinion, outcome="refuted")
            yield replace(finding, opinions=(*finding.opinions, opinion))


def _with_exchange(
    old: Finding, new: Finding, turn: Turn, reports: list[MemberReport], reviewer: str, message: str
) -> Finding:
    """Return the debated finding with this turn's position and reply added."""
    claims = [s.reported for s in reports if referenced_key(s.reported, old.review_id) == old.key]
    texts = list(dict.fromkeys([*(reported.explanation for reported in claims), message]))
    settled = new.mark != old.mark and not marks.is_open(new)
    status: Status = "stands"
    if settled:
        status = "fixed" if new.mark == "resolved" else "withdrawn"
    exchange = Exchange(
        at=turn.ended_at or "",
        by=turn.by,
        stance=old.mark,
        position=turn.position or "",
        reviewer=reviewer,
        reply="\n\n".join(
            t for t in texts if not any(t != other and t in other for other in texts)
        ),
        status=status,
        reviewer_moved=settled or new.severity != old.severity or new.sources != old.sources,
    )
    return replace(new, debate=(*new.debate, exchange))


def _judged(
    ctx: Context,
    review: Review,
    turn: Turn,
    by_member: dict[str, Answer],
    blocks: list[Finding],
    turns: list[Turn],
) -> Turn:
    """Return the turn with its verdict, and add a gate's round to its task."""
    answers = list(by_member.values())
    said: list[Verdict] = [
        "PASS" if member in turn.counted_as_pass else answer.verdict or "FAIL"
        for member, answer in by_member.items()
    ]
    # A member that failed means no PASS, but it does not void another member's FAIL.
    if len(answers) < len(turn.members) and "FAIL" not in said:
        return turn
    task = ctx.ledger.task(review.task_id) if review.task_id and review.gives_rounds else None
    verdict, reason = gate.decide(said, blocks, partial(handle_of, ctx), task)
    if verdict == "PASS" and turn.counted_as_pass:
        reason = "The reviewer said FAIL, but each BLOCK repeats one that a person has settled."
    summary = "\n\n".join(filter(None, (answer.dispute_summary for answer in answers))) or None
    iteration = 1 + sum(earlier.verdict is not None for earlier in turns)
    if task:
        iteration = gate.gate_state(task).fails + 1
        event = gate.GateEvent(
            kind="round",
            at=turn.ended_at or "",
            by=Actor("reviewer", review.reviewer),
            content_digest=turn.snapshot.content_digest,
            verdict=verdict,
            review_id=review.review_id,
            turn=turn.number,
            base=review.scope.base,
            change_id=turn.change_id,
            partial=review.scope.partial,
            text=summary or reason or "\n\n".join(answer.message for answer in answers),
        )
        # A dead supervisor's PASS may be settled late, and must not overtake a newer round.
        overtaken = any(later.kind == "round" for later in task.events[turn.events_before :])
        if not any(block.key in task.outside_origins for block in blocks):
            task = replace(task, outside_events=())  # They count only while their BLOCK stands.
        if verdict == "FAIL" or not overtaken:
            ctx.ledger.save_task(replace(task, events=(*task.events, event)))
    return replace(
        turn,
        verdict=verdict,
        verdict_reason=reason,
        iteration=iteration,
        dispute_summary=summary,
        not_assessed=(
            *(gap for answer in answers for gap in answer.not_assessed),
            *turn.not_assessed,
        ),
    )
