"""Labelling blind packets, at one key each."""

from collections.abc import Iterator

from textual.content import Content

from xreview_tui.insights.labels import MEANINGS, Value
from xreview_tui.insights.packets import LabelSession, Packet
from xreview_tui.ui.insights.paged import PagedScreen
from xreview_tui.ui.keys import Action, declare
from xreview_tui.ui.render.blocks import BLANK, Block, Page, paragraph
from xreview_tui.ui.render.source import numbered
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, dotted, fit, line, prose

_ACTIONS: dict[Value, str] = {
    "MATERIAL": "label_material",
    "NON_MATERIAL": "label_non_material",
    "UNCERTAIN": "label_uncertain",
}
_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": MUTED}


def _packet_blocks(packet: Packet) -> Iterator[Block]:
    yield Block(line(packet.title, "bold", 600))
    yield from (Block(dotted(packet.place, line(packet.anchor_text, MUTED))), BLANK)
    if packet.explanation:
        yield from (paragraph(packet.explanation), BLANK)
    source = packet.excerpt.split("\n") if packet.excerpt else []
    digits = len(str(packet.excerpt_start + len(source)))
    for number, code in enumerate(source, packet.excerpt_start):
        cited = number == packet.line
        text = prose(code, "bold" * cited)
        yield Block(text, numbered(number, digits, cited), numbered(None, digits))
    if packet.diff:
        yield from (BLANK, paragraph("The change around it", MUTED))
        for row in packet.diff.split("\n"):
            yield Block(prose(row, _DIFF_STYLES.get(row[:1], "")))


class LabellingScreen(PagedScreen):
    """Shows one blind packet at a time.

    A key labels only the packet that is on the screen, and the next shows once it is saved.
    """

    BINDINGS = declare(
        "Blind labels",
        Action("label_material", "m", "material", "Label it MATERIAL"),
        Action("label_non_material", "n", "non-material", "Label it NON_MATERIAL"),
        Action("label_uncertain", "u", "uncertain", "Label it UNCERTAIN"),
        Action("label_skip", "s right", "skip", "Leave it for later"),
        Action("label_previous", "b left", "previous", "Go back to correct a label"),
    )

    def __init__(self, session: LabelSession) -> None:
        super().__init__()
        self._session, self._queue = session, session.waiting
        self._given: dict[str, Value] = {}
        self._place = 0
        self._packet: Packet | None = None
        self._is_busy = False

    def on_mount(self) -> None:
        self._go_to(0)

    def _go_to(self, place: int, label: Value | None = None) -> None:
        if self._is_busy:
            return
        self._is_busy, leaving = True, self._packet

        def advance() -> Packet | None:
            if label and leaving:
                self._given[leaving.id] = self._session.label(leaving.id, label)
            return self._session.packet(self._queue[place]) if place < len(self._queue) else None

        def show(packet: Packet | None) -> None:
            self._is_busy, self._place, self._packet = False, place, packet
            self._show()

        self.load(advance, show, "Saving the label" if label else "")

    def show_problem(self, text: str) -> None:
        self._is_busy = False
        super().show_problem(text)

    def _show(self) -> None:
        packet, total, done = self._packet, len(self._queue), len(self._given)
        self.document.border_subtitle = line(f"{done:,} labelled")
        self.refresh_bindings()
        if packet is None:
            self.document.border_title = line("Blind labels")
            skipped = f" {total - done:,} skipped, for next time." * (done < total)
            text = f"That was the last packet. {done:,} labelled.{skipped}"
            self.document.show(None, Page([paragraph(text)]))
            return
        self.document.border_title = line(f"Packet {packet.id}, {self._place + 1:,} of {total:,}")
        legend = [self._choice(value, self._given.get(packet.id)) for value in _ACTIONS]
        self.document.show(packet.id, Page(list(_packet_blocks(packet)), [*legend, BLANK]))

    def _choice(self, value: Value, given: Value | None) -> Block:
        key = line(self.room.key_for(_ACTIONS[value]), f"bold {ACCENT}")
        name = fit(line(f"{value} ✓", GOOD) if value == given else line(value), 15)
        return Block(line(MEANINGS[value], MUTED), Content.assemble(key, " ", name))

    def applies(self, name: str) -> bool:
        if name == "label_previous":
            return self._place > 0
        return self._packet is not None or not name.startswith("label_")

    def action_label_material(self) -> None:
        self._go_to(self._place + 1, "MATERIAL")

    def action_label_non_material(self) -> None:
        self._go_to(self._place + 1, "NON_MATERIAL")

    def action_label_uncertain(self) -> None:
        self._go_to(self._place + 1, "UNCERTAIN")

    def action_label_skip(self) -> None:
        self._go_to(self._place + 1)

    def action_label_previous(self) -> None:
        self._go_to(self._place - 1)
