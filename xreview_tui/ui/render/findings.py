"""A finding, as a row of the list and as a page."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from textual.content import Content

from xreview_tui.core import diffs
from xreview_tui.core.actors import Actor
from xreview_tui.core.diffs import DiffLine
from xreview_tui.core.drafts import Draft
from xreview_tui.core.findings import MarkEntry
from xreview_tui.core.marks import TRANSFERS
from xreview_tui.core.receipts import RanCommand
from xreview_tui.core.turn_kinds import TurnKind
from xreview_tui.core.views import FindingView
from xreview_tui.ui.render import syntax
from xreview_tui.ui.render.blocks import (
    BLANK,
    LABEL_WIDTH,
    Block,
    Page,
    labelled,
    paragraph,
)
from xreview_tui.ui.render.markdown import markdown_blocks, said, under
from xreview_tui.ui.render.proofs import (
    evidence_blocks,
    evidence_kinds,
    evidence_summary,
    evidence_tag,
    ran_blocks,
)
from xreview_tui.ui.render.source import diff_blocks, excerpt_blocks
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
from xreview_tui.workflow.findings.places import NEAR_LINES, Surroundings

_REPLY_STYLES = {"withdrawn": GOOD, "fixed": GOOD}
# In a row; the style; in full.
_DRAFT_WORDS = {
    "drafted": ("drafted", WARN, "draft, not answered: {key} opens it"),
    "queued": ("queued", ACCENT, "queued: it goes when the reviewer is free"),
    "sent": ("debating", ACCENT, "waiting for the answer…"),
}
_MAX_EXCERPT = 80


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
    by_test = " by its test" * (finding.marked_by == "test")
    return line(finding.mark_text + by_test, ACCENT if finding.open else settled_style)


def progress_tag(
    finding: FindingView, draft: Draft | None, turn_kind: TurnKind | None = None
) -> Content:
    """Returns the tag that shows how far the user has got with a finding, and its mark."""
    step, evidence = None, evidence_tag(finding, turn_kind)
    if draft:
        step = line(*_DRAFT_WORDS[draft.state][:2])
    elif finding.debate and finding.open and not finding.stalemate:
        step = line("debated", ACCENT)
    elif not (finding.marked_by or finding.debate or finding.earlier_rounds or evidence):
        step = line("yours" if finding.raised_by == "person" else "new", MUTED)
    return dotted(evidence, step, mark_tag(finding))


def draft_block(draft: Draft, key: str) -> Block:
    _, style, words = _DRAFT_WORDS[draft.state]
    state = line(words.format(key=key), style)
    return labelled("you", dotted(prose(draft.text), state), f"bold {ACCENT}")


def _ending_in(left: Content, right: Content, width: int) -> Content:
    right = right.pad_left(1) if right else right
    room = max(width // 3, width - right.cell_length)
    return fit(left, room) + fit(right, width - room)


def draw_finding(
    finding: FindingView, width: int, height: int, selected: bool, review: str, tag: Content
) -> list[Content]:
    """Draws a finding's row in the list. `review` is the handle to show, if any."""
    start = Content.assemble(
        ("✓ ", f"bold {ACCENT}") if selected else "",
        line(finding.id, f"reverse {ACCENT}" if selected else MUTED, 12),
        " ",
        severity_tag(finding.severity),
        " ",
    )
    title = start + line(finding.title, "" if finding.in_inbox else MUTED, width + 1)
    where = finding.place
    room = width - 9 if height == 2 else width * 2 // 5 - 6
    if len(where) + len(review) + tag.cell_length > room:
        where = where.rpartition("/")[2]
    if len(where) + len(review) + tag.cell_length > room:
        where = "" if review and height == 1 else where.partition(":")[0]
    place = dotted(
        line("not in snapshot", BAD) if finding.grounded is False else None,
        line(review, MUTED),
        line(where, MUTED),
    )
    if height == 2:
        return [fit(title, width), _ending_in(place.pad_left(5), tag, width)]
    tail = dotted(tag, place)
    return [_ending_in(title, tail.truncate(width * 2 // 5, ellipsis=True), width)]


def _grounding(finding: FindingView) -> Content:
    if finding.grounded is None:
        return line(finding.anchor_text, MUTED)
    sign, style = ("✓", GOOD) if finding.grounded else ("✗", f"bold {BAD}")
    return line(f"{sign} {finding.anchor_text}", style)


def _entry(entry: MarkEntry, replies: str) -> Block:
    what = line(entry.mark or "reopened", f"strike {MUTED}" if entry.undone else "bold")
    is_repeat = entry.by.kind == "reviewer" and (entry.note or "") in replies
    why = [prose(text) for text in (entry.ref, None if is_repeat else entry.note) if text]
    undone = line("undone", MUTED) if entry.undone else None
    return labelled(who(entry.by), dotted(what, undone, *why, line(when(entry.at), MUTED)))


def _thread(finding: FindingView) -> Iterator[Block]:
    """Yields a finding's marks and rounds of debate, in the order in which they happened."""
    events: list[tuple[str, list[Block]]] = []
    for turn in finding.debate:
        status = line(f"{turn.status}:", f"bold {_REPLY_STYLES.get(turn.status, WARN)}")
        case = said(who(turn.by), turn.position, f"bold {ACCENT}", finding.file)
        reply = under(markdown_blocks(turn.reply, finding.file), Content(" " * LABEL_WIDTH))
        events.append((turn.at, [*case, labelled(turn.reviewer, status, f"bold {WARN}"), *reply]))
    replies = "\n".join(turn.reply for turn in finding.debate)
    events += [(entry.at, [_entry(entry, replies)]) for entry in finding.history]
    for _, blocks in sorted(events, key=lambda event: event[0]):
        yield from blocks
    if finding.stalemate and finding.open:
        yield paragraph(f"Stalemate: {finding.stalemate}. Give it a disposition.", f"bold {WARN}")
    if finding.awaits_person and finding.mark in TRANSFERS:
        yield paragraph("An agent transferred this to you. It waits until you have seen it.", WARN)
    elif finding.awaits_person:
        yield paragraph("An agent dismissed this, and the reviewer says that it stands.", WARN)
    if finding.stands and not finding.open:
        yield paragraph("It blocks the gate until its reviewer or you settle it.", WARN)


def texts_of(finding: FindingView) -> list[str | None]:
    """Returns every text that was written about the finding."""
    texts = [finding.title, finding.explanation, finding.suggestion]
    texts += [text for turn in finding.debate for text in (turn.position, turn.reply)]
    texts += [text for r in finding.earlier_rounds for text in (r.explanation, r.suggestion)]
    texts += [result.message for result in (finding.proof, finding.fix) if result]
    return [*texts, *(entry.note for entry in finding.history)]


def kinds_of(finding: FindingView) -> set[str]:
    """Returns the languages that the finding's page needs lexers for."""
    kinds = {syntax.kind_of(finding.file or ""), *syntax.kinds_in(*texts_of(finding))}
    return kinds | evidence_kinds(finding)


def account_blocks(
    finding: FindingView,
    review: str,
    ran: Sequence[RanCommand],
    draft: Block | None,
    gap: list[Block],
) -> list[Block]:
    """Returns a finding's claim, the evidence for it, and what has been done about it."""
    file = finding.file
    body = [*markdown_blocks(finding.explanation, file), *gap] if finding.explanation else []
    if commands := ran_blocks(finding, ran):
        body += [*commands, *gap]
    body += evidence_blocks(finding, gap)
    if finding.suggestion:
        body += said("suggests", finding.suggestion, file=file)
    body += [labelled("note", line(remark, MUTED)) for remark in finding.remarks]
    for opinion in finding.opinions:
        body += [*gap, *said("opinion", f"{opinion.heading}\n\n{opinion.explanation}", file=file)]
    for earlier in finding.earlier_rounds:
        about = dotted(earlier.by, when(earlier.at), earlier.place).stylize(MUTED)
        words = markdown_blocks(earlier.explanation, file)
        words += said("suggested", earlier.suggestion, file=file) if earlier.suggestion else []
        bar = Content.styled("│ ", MUTED)
        body += [*gap, labelled("earlier", about), *under(words, bar, bar)]
    if len(finding.sources) > 1:
        for other in finding.sources:
            state = line("withdrawn", GOOD) if other.withdrawn else None
            body.append(labelled(other.member, dotted(other.severity, other.title, state)))
    names = ", ".join(source.member for source in finding.sources[1:] and finding.sources)
    by = names or {"person": "you"}.get(finding.raised_by, finding.raised_by)
    body.append(labelled("raised by", line(f"{by} in {review}", MUTED)))
    thread = [*_thread(finding), *([draft] if draft else [])]
    return [*body, *gap, *thread] if thread else body


def _trimmed(edit: Sequence[DiffLine], cited: range, height: int) -> Sequence[DiffLine]:
    """Cuts an edit down to the cited lines, the changes beside them, and context to `height`."""
    near = range(cited.start - NEAR_LINES, cited.stop + NEAR_LINES)
    telling = [n for n, ln in enumerate(edit) if ln.old in (cited if ln.sign == " " else near)]
    length = telling[-1] + 1 - telling[0]
    spare = max(2, height - length)
    start = max(0, min(telling[0] - spare // 2, len(edit) - length - spare))
    return edit[start : start + length + spare][:_MAX_EXCERPT]


def finding_page(
    finding: FindingView,
    review: str,
    ran: Sequence[RanCommand],
    size: tuple[int, int],
    around: Surroundings | None = None,
    draft: Block | None = None,
) -> Page:
    """Returns a finding's page: its text and an excerpt of the code.

    The excerpt takes the lines that the words leave free, and a good part in any case.
    """
    (width, height), kind = size, syntax.kind_of(finding.file or "")
    heading = Content.assemble(
        line(finding.id, "bold", 12), " ", line(finding.severity, SEVERITY_STYLES[finding.severity])
    )
    gap = [BLANK] if height >= 18 else []
    head = [
        Block(line(finding.title, "bold", 500), heading.pad_right(2)),
        Block(dotted(line(finding.place, ACCENT), _grounding(finding), evidence_summary(finding))),
        *gap,
    ]
    if around and around.drift:
        head.insert(2, paragraph(f"! {around.drift}", WARN))
    rest = []
    if around and around.is_pruned:
        rest.append(paragraph("The rest of this file was pruned from the ledger.", MUTED))
    if finding.quote and finding.anchor not in ("exact", "moved") and not finding.deleted:
        rest.append(labelled("quoted", prose(finding.quote, limit=2000)))
    rest += [*gap, *account_blocks(finding, review, ran, draft, gap)]
    free = height - sum(len(block.lines(width)) for block in (*head, *rest))
    share = height // 6 if finding.proof or finding.fix or ran else height * 2 // 5
    lines = min(max(free, share, 3), _MAX_EXCERPT)
    if around and around.edit:  # Before and after, which takes the excerpt's place.
        first = finding.line or 1
        cited = range(first, (finding.end_line or first) + 1)
        code = diff_blocks(_trimmed(around.edit, cited, lines), kind, "new")
    elif finding.deleted:
        hunk = diffs.parse(finding.deleted)
        gone = [ln.old for ln in hunk if ln.sign == "-"]
        code = diff_blocks(_trimmed(hunk, range(gone[0], gone[-1] + 1), lines), kind, "old")
    else:
        code = excerpt_blocks(finding, around.source if around else "", lines)
    return Page([*head, *code, *rest])
