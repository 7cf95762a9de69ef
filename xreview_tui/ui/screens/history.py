"""Closed reviews and ended tasks: searching them, and reading them without their sandboxes."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input

from xreview_tui.api.control_room import Hit, Results
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import counted
from xreview_tui.ui.keys import Action, declare, shared_keys
from xreview_tui.ui.render.blocks import Page, paragraph
from xreview_tui.ui.render.findings import when
from xreview_tui.ui.render.past import TABS, past_page
from xreview_tui.ui.screens.paned import PanedScreen
from xreview_tui.ui.text import BAD, GOOD, MUTED, WARN, dotted, line, tab_title
from xreview_tui.ui.widgets.document import PageView
from xreview_tui.ui.widgets.listing import Column, Listing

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
        *declare("History", Action("history_search", "/", "search", "Search all that was said")),
        *shared_keys("drill", "next_pane", "previous_pane", "next_tab", "previous_tab"),
        *shared_keys("detail_down", "detail_up"),
    ]
    AUTO_FOCUS = "Listing"

    def __init__(self) -> None:
        super().__init__()
        self._history = self.room.project.control_room.history()
        self._box = Input(placeholder="ids, findings, files, notes, replies, reports")
        self._list = Listing("History", _COLUMNS, lambda hit: hit.title)
        self._page = PageView("page").add_class("pane")
        self._tab, self._query = 0, ""
        self._searching: object = None
        self._wanted: tuple[str, str] | None = None

    def body(self) -> ComposeResult:
        self._box.border_title, self._page.auto_links = line("Search"), False
        yield from (self._box.add_class("pane"), self._list, self._page)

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
            self._wanted, self._page.border_title = None, Content()
            self._page.show(None, Page([]))
            return
        tabs = TABS[hit.kind]
        tab = tabs[self._tab % len(tabs)]
        if self._wanted == (about := (hit.title, tab)):
            return
        self._wanted = about
        self._page.border_title = tab_title("", tabs, tab, "show_tab")
        self._page.show(None, Page([paragraph("Reading…", MUTED)]))

        def show(page: Page | XreviewError) -> None:
            if self._wanted == about and self.is_attached:
                self._page.show(
                    about, page if isinstance(page, Page) else Page([paragraph(str(page), BAD)])
                )

        self.room.work("", partial(past_page, self.room.project, hit, tab), show, show)

    def applies(self, name: str) -> bool:
        return self.focused is not self._box or name not in _NOT_WHILE_TYPING

    def page(self) -> int:
        return (self._page if self.focused is self._page else self._list).page_rows

    def move(self, rows: int) -> None:
        (self._page if self.focused is self._page else self._list).move(rows)

    def action_history_search(self) -> None:
        self.set_focus(self._box)

    def action_drill(self) -> None:
        self.set_focus(self._list if self.focused is self._box else self._page)

    def on_listing_chosen(self) -> None:
        self.set_focus(self._page)

    def action_back(self) -> None:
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
        self._page.move(3)

    def action_detail_up(self) -> None:
        self._page.move(-3)
