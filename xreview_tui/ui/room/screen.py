"""The main screen: its look, moving about in it, and the ways to the other screens."""

import time
from pathlib import Path

from textual.events import DescendantFocus
from textual.widget import Widget

from xreview_tui.ui import keys
from xreview_tui.ui.room.availability import unavailable, why_not
from xreview_tui.ui.room.detail import TABS
from xreview_tui.ui.room.endings import EndingActions
from xreview_tui.ui.room.triage import TriageActions
from xreview_tui.ui.text import BAD, MUTED, WARN, prose
from xreview_tui.ui.widgets.bars import Hint
from xreview_tui.ui.widgets.document import PageView
from xreview_tui.ui.widgets.rows import RowList
from xreview_tui.workflow.context import Context, open_context
from xreview_tui.workflow.watch.timeline import raw_log

_WRITING = [
    Hint("enter", "send", "focused.finish(True)"),
    Hint("ctrl+j", "new line", "focused.new_line"),
    Hint("esc", "keep as a draft", "focused.finish(False)"),
]
_MARKING = [Hint("esc", "cancel", "focused.choose")]
_FAR = 10**9
_SIDE_BY_SIDE_FROM = 100


class MainScreen(TriageActions, EndingActions):
    DEFAULT_CSS = """
    MainScreen { overflow: hidden; layers: default menu; }
    MainScreen .pane {
        border: round $border-blurred; border-title-color: $foreground;
        border-subtitle-color: $foreground; background: $background;
    }
    MainScreen .pane.-focused { border: round $border; border-title-style: bold; }
    MainScreen .pane.-focused:nocolor { border: heavy $border; }
    MainScreen LineView { background: $background; scrollbar-background: $background; }
    MainScreen #alerts {
        display: none; max-height: 4; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis;
    }
    MainScreen #reviews { height: 3; max-height: 38%; }
    MainScreen #lower { height: 1fr; layout: horizontal; }
    MainScreen #findings { width: 38%; min-width: 42; max-width: 80; }
    MainScreen #detail { width: 1fr; height: 1fr; }
    MainScreen #document { height: 1fr; }
    MainScreen.-narrow #lower { layout: vertical; }
    MainScreen.-narrow #findings { width: 100%; max-width: 100%; max-height: 36%; }
    MainScreen.-narrow.-writing #findings { display: none; }
    MainScreen.-zoom-reviews #lower, MainScreen.-zoom-findings #detail,
    MainScreen.-zoom-findings #reviews, MainScreen.-zoom-detail #reviews,
    MainScreen.-zoom-detail #findings { display: none; }
    MainScreen.-zoom-reviews #reviews { max-height: 100%; }
    MainScreen.-zoom-findings #lower #findings { width: 100%; max-width: 100%; max-height: 100%; }
    """
    BINDINGS = keys.MAIN
    AUTO_FOCUS = "#reviews"

    def __init__(self) -> None:
        super().__init__()
        self._zoomed = False
        self._hints: dict[frozenset[str], list[Hint]] = {}

    def on_mount(self) -> None:
        self.on_resize()

    def on_resize(self) -> None:
        self.set_class(self.app.size.width < _SIDE_BY_SIDE_FROM, "-narrow")
        self.call_after_refresh(self.sync)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While the text box or the menu of marks is open, every key is theirs."""
        return not (self.composer or self.mark_menu.is_open) or action not in keys.ACTIONS

    def offers(self, action: str) -> bool:
        if action == "back":
            return bool(self.selected or self.query_text or self._zoomed)
        return why_not(action, self.subject) is None

    def key_hints(self) -> list[Hint]:
        if self.composer or self.mark_menu.is_open:
            return _WRITING if self.composer else _MARKING
        left_out = unavailable(self.subject)
        left_out |= set() if self.offers("back") else {"back"}
        left_out |= set() if self.findings_lead else {"select", "scope", "filter"}
        left_out |= set() if self.room.heading.orphans else {"orphans"}
        left_out |= set() if self.reviews.row_keys else {"next_tab"}
        # Going through the bindings at every move of the cursor would be felt.
        if (kind := frozenset(left_out)) not in self._hints:
            self._hints[kind] = [hint for hint in super().key_hints() if hint.action not in kind]
        return self._hints[kind]

    @property
    def _panes(self) -> list[Widget]:
        return [self.reviews, self.findings, self.detail.document]

    def set_focus(
        self, widget: Widget | None, scroll_visible: bool = False, from_app_focus: bool = False
    ) -> None:
        focused = self.reviews if widget is self.reviews else self.findings
        focused_pane: Widget = focused if widget is focused else self.detail
        is_pane = widget not in (None, self.mark_menu)
        for pane in (self.reviews, self.findings, self.detail) if is_pane else ():
            pane.set_class(pane is focused_pane, "-focused")
            self.set_class(self._zoomed and pane is focused_pane, f"-zoom-{pane.id}")
        super().set_focus(widget, False, from_app_focus)

    def on_descendant_focus(self, _: DescendantFocus) -> None:
        """A click can take the focus too."""
        if self.mark_menu.is_open and self.focused is not self.mark_menu:
            self.mark_menu.action_choose()
        elif self.composer and self.focused in (self.reviews, self.findings):
            self.put_away()
        elif self.composer and self.focused is self.detail.document:
            self.set_focus(self.composer[1])
        self._hand_the_lead()

    def _hand_the_lead(self) -> None:
        if self.focused is self.findings and not self.findings_lead:
            self.finding_moved()
        elif self.focused is self.reviews and self.findings_lead:
            self.review_moved()

    def _focus(self, index: int) -> None:
        self.set_focus(self._panes[index % len(self._panes)])
        self._hand_the_lead()

    @property
    def _place(self) -> int:
        return self._panes.index(self.focused) if self.focused in self._panes else 0

    @property
    def _moving(self) -> RowList[object] | PageView:
        return self._panes[self._place]  # type: ignore[return-value]

    def action_reviews_pane(self) -> None:
        self._focus(0)

    def action_findings_pane(self) -> None:
        self._focus(1)

    def action_detail_pane(self) -> None:
        self._focus(2)

    def action_next_pane(self) -> None:
        self._focus(self._place + 1)

    def action_previous_pane(self) -> None:
        self._focus(self._place - 1)

    def action_drill(self) -> None:
        row = self.reviews.current
        if self._place > 0 or row is None or not row.view.findings:
            self._focus(2)
            return
        self.review_moved()
        if self.finding is None:
            self.scope, self.query_text = "Review", ""
        self.relist()

    def action_back(self) -> None:
        if self.selected:
            self.selected.clear()
            self.findings.redraw()
        elif self._zoomed:
            self.action_zoom()
        elif self._place == 2:
            self._focus(int(self.findings_lead))
        elif self.query_text:
            self.query_text = ""
            self.relist()
        else:
            self._focus(0)
        self.sync()

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._focus(self._place)
        self.call_after_refresh(self.sync)

    def action_down(self) -> None:
        self._moving.move(1)

    def action_up(self) -> None:
        self._moving.move(-1)

    def action_page_down(self) -> None:
        self._moving.page(1)

    def action_page_up(self) -> None:
        self._moving.page(-1)

    def action_top(self) -> None:
        self._moving.move(-_FAR)

    def action_bottom(self) -> None:
        self._moving.move(_FAR)

    def action_detail_down(self) -> None:
        self.detail.document.move(3)

    def action_detail_up(self) -> None:
        self.detail.document.move(-3)

    def action_show_tab(self, tab: str) -> None:
        self.detail.tab, self.tab_is_chosen = tab, tab not in TABS[:2]
        self.sync()

    def action_next_tab(self) -> None:
        self.action_show_tab(TABS[(TABS.index(self.detail.tab) + 1) % len(TABS)])

    def action_previous_tab(self) -> None:
        self.action_show_tab(TABS[TABS.index(self.detail.tab) - 1])

    def action_messages(self) -> None:
        from xreview_tui.ui.dialogs import Reader

        styles = {"information": "", "warning": WARN, "error": BAD}
        lines = [
            prose(time.strftime("%H:%M:%S ", time.localtime(at)), MUTED)
            + prose(text, styles[level])
            for at, level, text in reversed(self.room.messages)
        ]
        self.room.push_screen(Reader("Messages, newest first", lines or "There are none yet."))

    def action_raw_log(self) -> None:
        from xreview_tui.ui.screens.rawlog import RawLogScreen

        if self.allows("raw_log") and (row := self.row):
            if path := raw_log(self.room.ctx, row.view, row.member.name if row.member else None):
                self.room.push_screen(RawLogScreen(path, row.key))
            else:
                self.room.say(f"{row.key} has no raw log.", "warning")

    def action_orphans(self) -> None:
        from xreview_tui.ui.screens.orphans import OrphansScreen

        self.room.push_screen(OrphansScreen(self.room.ctx))

    def action_history(self) -> None:
        from xreview_tui.ui.screens.history import HistoryScreen

        self.room.push_screen(HistoryScreen(self.room.ctx))

    def action_insights(self) -> None:
        from xreview_tui.ui.insights.screen import InsightsScreen

        self.room.push_screen(InsightsScreen(self.room.ctx))

    def action_themes(self) -> None:
        from xreview_tui.ui.screens.themes import ThemePicker

        self.room.push_screen(ThemePicker(self.room.ctx))

    def action_projects(self) -> None:
        from xreview_tui.ui.screens.projects import ProjectsScreen

        room, home = self.room, self.room.ctx.home

        def opened(root: Path) -> Context:
            return open_context(root, control_room=True, home=home)

        def chosen(root: Path) -> None:
            if root != room.ctx.root:
                room.work("", lambda: opened(root), room.switch_project)

        self.ask(ProjectsScreen(room.ctx), chosen)
