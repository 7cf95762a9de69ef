"""Closed reviews and ended tasks: searching them, and reading them without their sandboxes."""

from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import counted
from xreview_tui.ui.keys import READER, Action, declare, shared_keys
from xreview_tui.ui.reader import actions as reader_actions
from xreview_tui.ui.reader.pane import ReaderPane
from xreview_tui.ui.reader.state import ReaderState
from xreview_tui.ui.reader.views import CodeView
from xreview_tui.ui.render.blocks import Page, paragraph
from xreview_tui.ui.render.findings import when
from xreview_tui.ui.render.past import TABS, past_page
from xreview_tui.ui.screens.paned import PanedScreen
from xreview_tui.ui.text import BAD, GOOD, MUTED, WARN, dotted, line, tab_title
from xreview_tui.ui.widgets.document import PageView
from xreview_tui.ui.widgets.listing import Column, Listing
from xreview_tui.workflow.watch.search import History, Hit, Results

_OUTCOME_STYLES = {"PASS": GOOD, "completed": GOOD, "FAIL": BAD, "failed": BAD}
_COLUMNS: list[Column[Hit]] = [
    Column("ended", lambda hit: line(when(hit.at), MUTED), 12),
    Column("what", lambda hit: line(hit.title, "bold"), 24),
    Column("outcome", lambda hit: line(hit.outcome, _OUTCOME_STYLES.get(hit.outcome, WARN)), 10),
    Column("", lambda hit: dotted(line(hit.about, MUTED), hit.excerpt)),
]
# While the search box has the focus these keys are its own, or nobody's.
_NOT_WHILE_TYPING = ("top", "bottom", "next_tab", "previous_tab", "history_search")


class HistoryScreen(PanedScreen[None]):
    BINDINGS = [
        *READER,
        *declare("History", Action("history_search", "/", "search", "Search all that was said")),
        *shared_keys("drill", "next_pane", "previous_pane", "next_tab", "previous_tab"),
        *shared_keys("detail_down", "detail_up"),
    ]
    AUTO_FOCUS = "Listing"

    def __init__(self) -> None:
        super().__init__()
        self._history = History(self.room.project.context)
        self._box = Input(placeholder="ids, findings, files, notes, replies, reports")
        self._list = Listing("History", _COLUMNS, lambda hit: hit.title)
        self._page = PageView("page").add_class("pane")
        self._reader_pane = ReaderPane(own_worktree_only=True).add_class("pane")
        self._reader = ReaderState()
        self._reader_pane.display = self._reader_pane.auto_links = False
        self._review: ReviewView | None = None  # the one in the reader
        self._tab, self._query = 0, ""
        self._searching: object = None
        self._wanted: tuple[str, str] | None = None

    def body(self) -> ComposeResult:
        self._box.border_title, self._page.auto_links = line("Search"), False
        yield from (self._box.add_class("pane"), self._list, self._page, self._reader_pane)

    def on_mount(self) -> None:
        self._search()

    def on_unmount(self) -> None:
        self._searching = None

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value != self._query:
            self._query = event.value
            self._search()

    def _search(self) -> None:
        self._searching = this = object()
        query = self._query

        def show(results: Results | XreviewError | None) -> None:
            if results is None or self._searching is not this:
                return
            if isinstance(results, XreviewError):
                self._list.border_subtitle = line("unknown", BAD)
                self._list.fill([], "The history cannot be read.")
                self.show_problem(str(results))
                return
            count = f"the newest {len(results.hits)}; search to narrow" if results.more else None
            self._list.border_subtitle = line(count or counted(len(results.hits), "result"))
            nothing = "Nothing matches." if query.strip() else "No review has been closed yet."
            self._list.fill(results.hits, nothing)

        self._list.border_subtitle = line("searching…", MUTED)
        self.room.work(
            "", lambda: self._history.search(query, lambda: self._searching is this), show, show
        )

    def on_listing_moved(self) -> None:
        if (hit := self._list.current) is None:
            self._show_reader(None)
            self._wanted, self._page.border_title = None, Content()
            self._page.show(None, Page([]))
            return
        tabs = TABS[hit.kind]
        tab = tabs[self._tab % len(tabs)]
        if self._wanted == (about := (hit.title, tab)):
            return
        self._wanted = about
        title = tab_title("", tabs, tab, "show_tab")
        self._page.border_title = self._reader_pane.border_title = title
        self._show_reader(None)
        self._page.show(None, Page([paragraph("Reading…", MUTED)]))

        def show(page: Page | ReviewView | XreviewError) -> None:
            if self._wanted != about or not self.is_attached:
                return
            if isinstance(page, ReviewView):
                self._show_reader(page)
            else:
                self._page.show(
                    about, page if isinstance(page, Page) else Page([paragraph(str(page), BAD)])
                )

        def read() -> Page | ReviewView:
            return project.status(hit.name) if tab == "Diff" else past_page(project, hit, tab)

        project = self.room.project
        self.room.work("", read, show, show)

    def _show_reader(self, review: ReviewView | None) -> None:
        had_focus, self._review = self.focused is self._lower, review
        self._reader_pane.display, self._page.display = bool(review), not review
        if had_focus:
            self.set_focus(self._lower)
        self.on_redraw()

    @property
    def _lower(self) -> PageView | CodeView:
        return self._reader_pane.code if self._review else self._page

    @property
    def _is_in_reader(self) -> bool:
        return self.focused is self._reader_pane.code

    def on_redraw(self) -> None:
        if self._review:
            self._reader_pane.code.leads = self._is_in_reader
            self._reader_pane.show(self._reader, self._review, {})

    def on_reader_pane_outdated(self) -> None:
        self.on_redraw()

    def on_descendant_focus(self) -> None:
        self.on_redraw()

    def handler(self, name: str) -> Callable[[], object] | None:
        if name in reader_actions.HANDLERS:
            return partial(reader_actions.HANDLERS[name], self.room, self._reader)
        return super().handler(name)

    async def action_act(self, name: str) -> None:
        await super().action_act(name)
        self.on_redraw()

    def action_compare(self, word: str) -> None:
        reader_actions.compare(self._reader, word)
        self.on_redraw()

    def action_follow(self, place: str) -> None:
        if (hit := self._list.current) is None or hit.kind != "review":
            return

        def show() -> bool:
            was_shown = self._review is not None
            if not was_shown:
                self._reader.turn_to(hit.name, [])
                self.action_show_tab("Diff")
            return was_shown

        reader_actions.follow(self.room, self._reader, hit.name, place, show)

    def applies(self, name: str) -> bool:
        if name in reader_actions.HANDLERS:
            return reader_actions.applies(name, self._reader, self._is_in_reader)
        return self.focused is not self._box or name not in _NOT_WHILE_TYPING

    def page(self) -> int:
        return (self._lower if self.focused is self._lower else self._list).page_rows

    def move(self, rows: int) -> None:
        self._move_lower(rows) if self.focused is self._lower else self._list.move(rows)

    def _move_lower(self, rows: int) -> None:
        (self._reader if self._review else self._page).move(rows)

    def action_history_search(self) -> None:
        self.set_focus(self._box)

    def action_drill(self) -> None:
        if self._is_in_reader:
            self._reader.enter()
        else:
            self.set_focus(self._list if self.focused is self._box else self._lower)

    def on_listing_chosen(self) -> None:
        self.set_focus(self._lower)

    def action_back(self) -> None:
        if self._is_in_reader and self._reader.back():
            return
        if self.focused is not self._list:
            self.set_focus(self._list)
        elif self._query:
            self._box.value = ""
        else:
            self.dismiss(None)

    def action_show_tab(self, tab: str) -> None:
        self._tab = TABS["review"].index(tab) if tab in TABS["review"] else self._tab
        self.on_listing_moved()

    def action_next_tab(self) -> None:
        self._tab += 1
        self.on_listing_moved()

    def action_previous_tab(self) -> None:
        self._tab -= 1
        self.on_listing_moved()

    def action_detail_down(self) -> None:
        self._move_lower(3)

    def action_detail_up(self) -> None:
        self._move_lower(-3)
