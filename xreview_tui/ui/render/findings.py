"""A finding, as a row of the list and as a page."""

from collections.abc import Iterator
from datetime import datetime

from textual.content import Content

from xreview_tui.core.actors import Actor
from xreview_tui.core.views import FindingView, MarkView
from xreview_tui.ui.render.blocks import BLANK, Block, Page, labelled, paragraph, worded
from xreview_tui.ui.render.source import excerpt_blocks
from xreview_tui.ui.text import (
    ACCENT,
    BAD,
    GOOD,
    MUTED,
    SEVERITY_STYLES,
    WARN,
    dotted,
    fit,
    line,
    prose,
)

_REPLY_STYLES = {"withdrawn": GOOD, "fixed": GOOD}


def severity_tag(severity: str) -> Content:
    return Content.styled(f"{severity:<5}", SEVERITY_STYLES[severity])


def who(actor: Actor) -> str:
    return "you" if actor.kind == "person" else actor.name or actor.kind


def when(stamp: str) -> str:
    try:
        return datetime.fromisoformat(stamp).astimezone().strftime("%d %b %H:%M")
    except (ValueError, OverflowError):
        return "at an unknown time"


def mark_tag(finding: FindingView) -> Content:
    if finding.awaits_person:
        return line(f"{finding.mark}, unseen", WARN)
    if finding.stalemate and finding.open:
        return line("stalemate", WARN)
    if finding.mark is None:
        return Content()
    settled_style = WARN if finding.unverified or finding.stands else GOOD
    return line(finding.mark_text, ACCENT if finding.open else settled_style)


def _ending_in(left: Content, right: Content, width: int) -> Content:
    right = right.pad_left(1) if right else right
    room = max(width // 3, width - right.cell_length)
    return fit(left, room) + fit(right, width - room)


def draw_finding(
    finding: FindingView, width: int, height: int, selected: bool, with_review: bool
) -> list[Content]:
    start = Content.assemble(
        ("✓ ", f"bold {ACCENT}") if selected else "",
        line(finding.id, f"reverse {ACCENT}" if selected else MUTED, 12),
        " ",
        severity_tag(finding.severity),
        " ",
    )
    title = start + line(finding.title, "" if finding.in_inbox else MUTED, width + 1)
    place = dotted(
        line("not in snapshot", BAD) if finding.grounded is False else None,
        line(finding.place, MUTED),
        line(finding.review_id, MUTED) if with_review else None,
    )
    if height == 2:
        return [fit(title, width), _ending_in(place.pad_left(5), mark_tag(finding), width)]
    tail = dotted(mark_tag(finding), place)
    return [_ending_in(title, tail.truncate(width * 2 // 5, ellipsis=True), width)]


def _grounding(finding: FindingView) -> Content:
    if finding.grounded is None:
        return line(finding.anchor_text, MUTED)
    sign, style = ("✓", GOOD) if finding.grounded else ("✗", f"bold {BAD}")
    return line(f"{sign} {finding.anchor_text}", style)


def _entry(entry: MarkView, replies: str) -> Block:
    what = line(entry.mark or "reopened", f"strike {MUTED}" if entry.undone else "bold")
    is_repeat = entry.by.kind == "reviewer" and (entry.note or "") in replies
    why = [prose(text) for text in (entry.ref, None if is_repeat else entry.note) if text]
    undone = line("undone", MUTED) if entry.undone else None
    return labelled(who(entry.by), dotted(what, undone, *why, line(when(entry.at), MUTED)))


def _thread(finding: FindingView) -> Iterator[Block]:
    """Marks and rounds of debate, in the order in which they happened."""
    events: list[tuple[str, list[Block]]] = []
    for turn in finding.debate:
        status = line(f"{turn.status}:", f"bold {_REPLY_STYLES.get(turn.status, WARN)}")
        reply = labelled(turn.reviewer, status + worded(f" {turn.reply.strip()}"), f"bold {WARN}")
        events.append((turn.at, [labelled(who(turn.by), turn.position, f"bold {ACCENT}"), reply]))
    replies = "\n".join(turn.reply for turn in finding.debate)
    events += [(entry.at, [_entry(entry, replies)]) for entry in finding.history]
    for _, blocks in sorted(events, key=lambda event: event[0]):
        yield from blocks
    if finding.stalemate and finding.open:
        yield paragraph(f"Stalemate: {finding.stalemate}. Give it a disposition.", f"bold {WARN}")
    if finding.awaits_person:
        yield paragraph("An agent transferred this to you. It waits until you have seen it.", WARN)
    if finding.stands and not finding.open:
        yield paragraph("It blocks the gate until its reviewer or you settle it.", WARN)


def finding_page(
    finding: FindingView, drift: str | None, draft: Block | None, context: int
) -> Page:
    """`context` is the number of source lines on each side of the cited one."""
    heading = Content.assemble(
        line(finding.id, "bold", 12), " ", line(finding.severity, SEVERITY_STYLES[finding.severity])
    )
    gap = [BLANK] if context > 2 else []
    body = [
        Block(line(finding.title, "bold", 500), heading.pad_right(2)),
        Block(dotted(line(finding.place, ACCENT), _grounding(finding))),
    ]
    if source := excerpt_blocks(finding, context):
        body += [*gap, *source]
    if finding.quote and finding.anchor not in ("exact", "moved"):
        body.append(labelled("quoted", prose(finding.quote, limit=2000)))
    body += [paragraph(f"! {drift}", WARN)] if drift else []
    body += [*gap, paragraph(finding.explanation)] if finding.explanation else []
    body += gap
    if finding.suggestion:
        body.append(labelled("suggests", finding.suggestion))
    if len(finding.sources) > 1:
        for other in finding.sources:
            state = line("withdrawn", GOOD) if other.withdrawn else None
            account = dotted(other.severity, other.title, state)
            body.append(labelled(other.member, account))
    names = ", ".join(source.member for source in finding.sources[1:] and finding.sources)
    by = names or {"person": "you"}.get(finding.raised_by, finding.raised_by)
    body.append(labelled("raised by", line(f"{by} in {finding.review_id}", MUTED)))
    thread = [*_thread(finding), *([draft] if draft else [])]
    return Page([*body, *gap, *thread] if thread else body)
