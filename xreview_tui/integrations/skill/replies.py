"""A turn's answer as the prose that the skill's callers read."""

import re
from collections.abc import Iterator

from msgspec.structs import asdict, replace

from xreview_tui.core import marks
from xreview_tui.core.findings import Finding, worst_first
from xreview_tui.core.gate import gate_state
from xreview_tui.core.remarks import anchor_text
from xreview_tui.core.reviews import Request, Turn
from xreview_tui.core.text import one_line, printable
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.workflow.queries.records import Record, reply_text

# Callers search for these, and the reviewer's own PASS may have been overruled.
_RESERVED = re.compile(
    r"(?im)(verdict(?=[*_`\"' ]{0,4}:\W{0,8}(?:PASS|FAIL))|iteration(?=[*_` ]{0,4}:\W{0,8}\d+ of)"
    r"|escalate_to_user(?=[*_`\"' ]{0,4}:)"
    r"|^[^\w\n]{0,8}(?:verdict|rationale|iteration|dispute_summary|review_id|session_id|workspace)"
    r"(?=[*_` ]{0,4}:))"
)


def _disarmed(text: str) -> str:
    return _RESERVED.sub(r"\1 (quoted)", printable(text).strip())


def _continued(text: str) -> str:
    return _disarmed(text).replace("\n", "\n  ")


def brief_text(request: Request) -> str:
    fields = {**asdict(request.brief), "question": request.question}
    return "\n\n".join(
        f"{name.replace('_', ' ').capitalize()}:\n"
        + (value if isinstance(value, str) else "\n".join(value))
        for name, value in fields.items()
        if value
    )


def reply(record: Record, turn: Turn) -> str:
    """Returns a turn's answer as the skill's prose. It is empty if the turn gave none."""
    message, ended = reply_text(record.final_attempts(turn)), turn.ended_at
    if ended is None or not (message or turn.verdict or _touched(record, turn)):
        return ""
    if turn.finding_id:
        return _debate_reply(record, turn)
    shown = record.findings if kind_of(turn.kind).gives_verdict else _touched(record, turn)
    as_they_stood = [
        replace(finding, history=tuple(entry for entry in finding.history if entry.at <= ended))
        for finding in shown
        if finding.raised_at <= ended
    ]
    blocks = [_disarmed(message or ""), *map(_finding_text, worst_first(as_they_stood))]
    if record.verdict_of(turn) and record.review.mode == "gate":
        blocks.append("\n".join(_verdict_lines(record, turn, as_they_stood)))
    return "\n\n".join(filter(None, blocks))


def _touched(record: Record, turn: Turn) -> list[Finding]:
    def moments(finding: Finding) -> list[str]:
        debated = [exchange.at for exchange in finding.debate]
        return [finding.raised_at, *(entry.at for entry in finding.history), *debated]

    return [finding for finding in record.findings if turn.ended_at in moments(finding)]


def _finding_text(finding: Finding) -> str:
    title = one_line(finding.title, 500)
    if not marks.is_outstanding(finding):
        return _disarmed(f"{finding.id} [{finding.mark}] {title}")
    evidence = one_line(finding.place) or "none cited"
    doubt = f" ({anchor_text(finding.citation)})" if finding.grounded is False else ""
    heading = f"{finding.id} [{finding.severity}] {title} — evidence: {evidence}{doubt}"
    suggestion = finding.suggestion and f"Suggestion: {finding.suggestion}"
    return _continued("\n".join(filter(None, (heading, finding.explanation, suggestion))))


def _debate_reply(record: Record, turn: Turn) -> str:
    """Returns a debate's answer as one of the skill's five words, and the reason."""
    exchanges = (e for f in record.findings if f.id == turn.finding_id for e in f.debate)
    if (exchange := next((e for e in exchanges if e.at == turn.ended_at), None)) is None:
        return ""
    standing = "partial" if exchange.reviewer_moved else "disagree"
    word = {"withdrawn": "withdrawn", "fixed": "agree"}.get(exchange.status, standing)
    raised = (f for f in _touched(record, turn) if f.id != turn.finding_id)
    blocks = [f"{turn.finding_id}: {word}", _disarmed(exchange.reply), *map(_finding_text, raised)]
    return "\n\n".join(filter(None, blocks))


def _verdict_lines(record: Record, turn: Turn, findings: list[Finding]) -> Iterator[str]:
    allowed, escalation = 3, None
    if task := record.task:
        own = (record.review.review_id, turn.number)
        ends = [n for n, event in enumerate(task.events, 1) if (event.review_id, event.turn) == own]
        state = gate_state(replace(task, events=task.events[: ends[0]] if ends else ()))
        allowed, escalation = state.allowed, state.latest_round if state.escalated else None
    blocks = [f.id for f in findings if f.severity == "BLOCK" and marks.is_outstanding(f)]
    rationale = {
        "PASS": "The reviewer passed this content, and no BLOCK stands.",
        "FAIL": f"Blocked by {', '.join(blocks)}." if blocks else "See the reviewer's reply above.",
    }[turn.verdict or "FAIL"]
    yield f"verdict: {turn.verdict}"
    yield f"rationale: {one_line(turn.verdict_reason or rationale, 1000)}"
    yield f"iteration: {turn.iteration} of {allowed}"
    if escalation:
        yield "escalate_to_user: true"
        yield f"dispute_summary: {_continued(escalation.text or '(none was given)')}"
