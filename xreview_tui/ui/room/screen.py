"""The main screen: it passes keys and the panes' messages to the state, and draws the state."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.widget import Widget

from xreview_tui.core.standing import evidence_action
from xreview_tui.ui import keys
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.cursor import after
from xreview_tui.ui.reader import actions as reader_actions
from xreview_tui.ui.room import (
    elsewhere,
    endings,
    handover,
    outbox,
    patches,
    proving,
    reading,
    triage,
    turns,
)
from xreview_tui.ui.room.availability import unavailable, why_not
from xreview_tui.ui.room.detail import DetailPane
from xreview_tui.ui.room.panes import AlertBar, FindingsPane, ReviewsPane
from xreview_tui.ui.room.state import PANES, SCOPES, TABS, Pane, RoomState
from xreview_tui.ui.screens.base import FAR, RoomScreen
from xreview_tui.ui.text import ACCENT, dotted, line
from xreview_tui.ui.widgets.bars import Hint
from xreview_tui.ui.widgets.mark_menu import MarkMenu
from xreview_tui.ui.widgets.rows import RowList

if TYPE_CHECKING:
    from xreview_tui.ui.widgets.composer import Composer

_SIDE_BY_SIDE_FROM = 100
_TALL_FROM = 32
_WRITING = [
    Hint("enter", "send", "send", "focused.finish(True)"),
    Hint("ctrl+j", "new line", "new_line", "focused.new_line"),
    Hint("esc", "keep as a draft", "keep", "focused.finish(False)"),
]
_NOT_WHILE_READING = (
    "read",
    "recheck",
    "close",
    "complete",
    "new",
    "raw_log",
    "next_tab",
    "scope",
    "select",
    "orphans",
)
_MARKING = [Hint("esc", "cancel", "cancel", "screen.choose_mark")]

# Each runs only where `availability.py` has nothing against it.
_HANDLERS: dict[str, Callable[[RoomApp], object]] = {
    "mark": triage.open_marks,
    "acknowledge": triage.acknowledge,
    "edit": handover.edit,
    "copy": handover.copy,
    "copy_agreed": handover.copy_agreed,
    "reword": triage.reword,
    "read": reading.read,
    "follow": reading.choose_place,
    "prove": proving.prove,
    "fix": proving.fix,
    "apply": patches.apply,
    "adopt": partial(patches.apply, proof_fix=True),
    "undo": patches.undo,
    "select": triage.select,
    "select_all": triage.select_all,
    "filter": triage.ask_for_filter,
    "add": triage.add,
    "new": turns.new,
    "gate": partial(turns.new, subject="task gate"),
    "refine": partial(turns.new, subject="task gate", refine=True),
    "approve": turns.approve,
    "recheck": turns.recheck,
    "challenge": turns.challenge,
    "split": triage.split,
    "debate": partial(outbox.write, debate=True),
    "ask": partial(outbox.write, debate=False),
    "cancel": endings.cancel,
    "close": endings.close,
    "close_finished": endings.close_finished,
    "take_over": endings.take_over,
    "escalation": endings.decide,
    "complete": endings.complete,
    "raw_log": elsewhere.raw_log,
    "orphans": elsewhere.orphans,
    "history": elsewhere.history,
    "projects": elsewhere.projects,
    "insights": elsewhere.insights,
    "themes": elsewhere.themes,
    "messages": elsewhere.messages,
}
_MOVES: dict[str, Callable[[RoomState], object]] = {
    "back": RoomState.back,
    "drill": RoomState.drill,
    "scope": lambda state: state.list_findings(after(SCOPES, state.scope), state.query),
    "next_tab": lambda state: state.show_tab(after(TABS, state.tab)),
    "previous_tab": lambda state: state.show_tab(after(TABS, state.tab, -1)),
    "next_pane": lambda state: state.focus_on(after(PANES, state.focus)),
    "previous_pane": lambda state: state.focus_on(after(PANES, state.focus, -1)),
    **{f"{pane}_pane": partial(RoomState.focus_on, pane=pane) for pane in PANES},
}


def _next_step(state: RoomState) -> dict[str, object]:
    """Says which of prove, fix and apply the footer offers, since it has room for one."""
    step = evidence_action(state.finding) if state.finding else "prove"
    if state.review and state.review.patch_waits:
        step = "apply"
    return {name: name == step for name in ("prove", "fix", "apply")}


class MainScreen(RoomScreen[None]):
    BINDINGS = [*keys.READER, *keys.MAIN]
    AUTO_FOCUS = "#reviews"

    def __init__(self) -> None:
        super().__init__()
        self.reviews, self.findings, self.detail = ReviewsPane(), FindingsPane(), DetailPane()
        self._alerts, self._menu = AlertBar(), MarkMenu()
        self._composer: Composer | None = None
        self._focus_given: Widget | None = None
        self._hints: dict[object, list[Hint]] = {}

    def body(self) -> ComposeResult:
        yield from (self._alerts, self.reviews)
        yield Container(self.findings, self.detail, id="lower")
        yield self._menu

    def on_mount(self) -> None:
        self.room.draw = self.draw
        self._fit()

    def on_resize(self, event: events.Resize) -> None:
        """Fits the panes to the terminal, and skips a size that it no longer has.

        Textual answers each size that differs from the last with another Resize. With two sizes in
        the queue, and a redraw between them, that would never end.
        """
        if event.size == self.app.size:
            self._fit()
        else:
            event.prevent_default()

    def _fit(self) -> None:
        is_narrow = self.app.size.width < _SIDE_BY_SIDE_FROM
        self.set_class(is_narrow, "-narrow")
        self.set_class(is_narrow and self.app.size.height < _TALL_FROM, "-small")
        self.call_after_refresh(self.draw)

    @property
    def _panes(self) -> dict[Pane, Widget]:
        return {"reviews": self.reviews, "findings": self.findings, "detail": self.detail.shown}

    # Drawing

    def draw(self) -> None:
        state = self.room.state
        self.detail.choose(state)
        self._draw_focus(state)
        if state.update:
            outbox.send_queued(self.room)
            self.reviews.show(state)
            self.findings.show(state, is_stacked=self.has_class("-narrow"))
            self.detail.show(state)
            self._alerts.show(state, self.room.key_for("escalation"))
            self.room.monitor.attend(state.attention)
        self.show_keys()

    def _draw_focus(self, state: RoomState) -> None:
        focus = "detail" if self._composer else state.focus
        panes = self.reviews, self.findings, self.detail
        zooms = {f"-zoom-{pane.id}": state.zoomed and pane.id == focus for pane in panes}
        zooms["-in-detail"] = focus == "detail" and self.has_class("-small")
        is_same_zoom = all(self.has_class(name) == is_on for name, is_on in zooms.items())
        for pane in panes:  # A change of zoom restyles them all, and once is enough.
            pane.set_class(pane.id == focus, "-focused", update=is_same_zoom)
        self.update_classes(zooms)
        self.set_class(self._composer is not None, "-writing")
        if state.marking and not self._menu.display:
            title = line(f"Mark {triage.named(self.room, state.marking)}", f"bold {ACCENT}")
            self._menu.border_title = dotted(title, triage.described(state.marking))
            self._menu.display = True
        wanted = self._menu if state.marking else self._composer or self._panes[state.focus]
        if wanted is not self._focus_given:
            self._focus_given = wanted
            self.set_focus(wanted, scroll_visible=False)
        self._menu.display = bool(state.marking)

    def key_hints(self) -> list[Hint]:
        state = self.room.state
        if state.writing or state.marking:
            return _WRITING if state.writing else _MARKING
        is_worth_showing = {
            "back": self.offers("back"),
            "orphans": self.room.heading.orphans,
            "next_tab": state.reviews.keys,
            **_next_step(state),
            **dict.fromkeys(("select", "scope", "filter"), state.findings_lead),
            **dict.fromkeys(_NOT_WHILE_READING if state.reading else (), False),
        }
        hidden = frozenset(
            unavailable(state) | {n for n, shown in is_worth_showing.items() if not shown}
        )
        about = hidden, state.reading, bool(state.reader.needle)
        if about not in self._hints:  # Going through the bindings at every move would be felt.
            hints = [hint for hint in super().key_hints() if hint.name not in hidden]
            if state.reading:
                # A full footer loses its last minor keys, so those known from the inbox go there.
                known = [h for h in hints if h.minor and h.name not in reader_actions.HANDLERS]
                hints = [hint for hint in hints if hint not in known]
                hints[-3:-3] = [Hint(self.room.key_for("add"), "add", "add", "act('add')"), *known]
            self._hints[about] = hints
        return self._hints[about]

    # Keys

    def applies(self, name: str) -> bool:
        """Whether the action has its keys now. The text box and the menu of marks take them all."""
        state = self.room.state
        if state.writing or state.marking:
            return False
        is_readers = name in reader_actions.HANDLERS
        return not is_readers or reader_actions.applies(name, state.reader, state.reading)

    def offers(self, name: str) -> bool:
        state = self.room.state
        if name == "back":
            return bool(state.selected or state.query or state.zoomed or state.reading)
        is_readers = name in reader_actions.HANDLERS
        return self.applies(name) if is_readers else why_not(name, state) is None

    def handler(self, name: str) -> Callable[[], object] | None:
        if name in reader_actions.HANDLERS:
            return partial(reader_actions.HANDLERS[name], self.room, self.room.state.reader)
        if name in _HANDLERS:
            return partial(_HANDLERS[name], self.room)
        return partial(_MOVES[name], self.room.state) if name in _MOVES else super().handler(name)

    async def action_act(self, name: str) -> None:
        state = self.room.state
        if why := why_not(name, state):
            self.room.say(why, "warning")
            return
        await super().action_act(name)
        if name in reader_actions.HANDLERS:
            self.draw()
        if state.writing:  # Awaited here, so that the next key typed goes into the box.
            from xreview_tui.ui.widgets.composer import Composer

            finding_id, review = state.writing[1], state.review
            title = (
                f"Your case on {finding_id}" if finding_id else f"Ask {review and review.reviewer}"
            )
            box = Composer(title, outbox.opening_words(self.room))
            await self.detail.mount(box)
            self._composer = box
            self.draw()
            self.call_after_refresh(self.detail.document.move, FAR)

    def move(self, rows: int) -> None:
        state = self.room.state
        self._move_detail(rows) if state.focus == "detail" else state.move(rows)

    def page(self) -> int:
        return self.detail.shown.page_rows if self.room.state.reading else super().page()

    def _move_detail(self, rows: int) -> None:
        if self.detail.reader.display:
            self.room.state.reader.move(rows)
            self.draw()
        else:
            self.detail.document.move(rows)

    def action_detail_down(self) -> None:
        self._move_detail(3)

    def action_detail_up(self) -> None:
        self._move_detail(-3)

    def action_follow(self, place: str) -> None:
        reading.follow(self.room, place)

    def action_compare(self, word: str) -> None:
        reader_actions.compare(self.room.state.reader, word)
        self.draw()

    def action_zoom(self) -> None:
        self.room.state.zoomed = not self.room.state.zoomed
        self.draw()

    def action_choose_mark(self, mark: str | None = None) -> None:
        triage.choose_mark(self.room, mark)

    def action_show_tab(self, tab: str) -> None:
        self.room.state.show_tab(tab)

    def action_show_scope(self, scope: str) -> None:
        self.room.state.list_findings(scope, self.room.state.query)

    # Messages from the panes

    def on_row_list_clicked(self, message: RowList.Clicked) -> None:
        state = self.room.state
        (state.go_to_review if message.rows is self.reviews else state.go_to_finding)(message.key)

    def on_detail_pane_outdated(self) -> None:
        self.draw()

    def on_reader_pane_outdated(self) -> None:
        self.draw()

    def on_redraw(self) -> None:
        self.draw()

    def keep_unsent(self) -> None:
        """Saves the open text box as a draft, when the program ends."""
        if self._composer:
            outbox.keep(self.room, self._composer.text.strip())

    def on_mark_menu_clicked(self, message: MarkMenu.Clicked) -> None:
        triage.choose_mark(self.room, message.mark)

    def on_composer_finished(self, message: "Composer.Finished") -> None:
        self._put_away(message.send)

    def _put_away(self, send: bool) -> None:
        box, self._composer = self._composer, None
        if box:
            outbox.put_away(self.room, box.text.strip(), send)
            box.remove()
            self.call_after_refresh(self.detail.document.move, FAR if box.text.strip() else 0)

    def on_descendant_focus(self) -> None:
        """Tells the state which pane has the focus, since a click can move it too."""
        pane = next((pane for pane, widget in self._panes.items() if widget is self.focused), None)
        if pane is None or self.focused is self._focus_given:
            return
        self._focus_given = None
        if not (self._composer and pane == "detail"):  # Its page may be scrolled while writing.
            self._put_away(send=False)
            self.room.state.marking = []
        self.room.state.focus_on(pane)
