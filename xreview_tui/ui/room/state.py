"""All that the main screen shows, and how the user's moves change it.

Keys and clicks call its methods, the monitor gives it boards, and the panes draw it whenever it
says that it has changed. It knows no widget.

There are two cursors, and one of them leads. While the reviews' does, the keys act on a finding
only if it is that review's. While the findings' does, the reviews' cursor follows it. While the
reader has the focus its own cursor leads, so every key on a finding works there too.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec.structs import replace

from xreview_tui.core.drafts import About, Draft
from xreview_tui.core.findings import proved_first
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.ui.cursor import Cursor
from xreview_tui.ui.reader.state import ReaderState
from xreview_tui.ui.render.reviews import ReviewRow, rows_of
from xreview_tui.ui.room.drafts import StartDraft
from xreview_tui.ui.room.filtering import filtered
from xreview_tui.workflow.watch.board import Board
from xreview_tui.workflow.watch.monitor import Attention, Update

Pane = Literal["reviews", "findings", "detail"]

PANES: tuple[Pane, ...] = ("reviews", "findings", "detail")
SCOPES = ("Inbox", "Review", "Register")
TABS = ("Finding", "Activity", "Conversation", "Diff", "Receipt")


class AppliedPatch(NamedTuple):
    review_id: str
    finding_id: str | None  # None for the patch that `refine` made
    marks: int  # how many markings came before it


@dataclass
class RoomState:
    changed: Callable[[], None]
    update: Update | None = None
    reviews: Cursor[ReviewRow] = field(default_factory=Cursor)
    findings: Cursor[FindingView] = field(default_factory=Cursor)
    findings_lead: bool = False
    focus: Pane = "reviews"
    zoomed: bool = False
    scope: str = SCOPES[0]
    query: str = ""
    selected: frozenset[str] = frozenset()
    tab: str = "Activity"
    tab_is_chosen: bool = False  # by the user, so the cursor does not change it
    marking: list[FindingView] = field(default_factory=list)  # while the menu of marks is open
    marked: list[list[FindingView]] = field(default_factory=list)  # as each marking left them
    applied: list[AppliedPatch] = field(default_factory=list)
    unwritten: set[str] = field(default_factory=set)  # marked here, and not yet in the ledger
    writing: About | None = None  # while the text box is open
    unsaved: dict[About, Draft] = field(default_factory=dict)  # drafts that no board has had yet
    sending: set[str] = field(default_factory=set)  # the reviews to which one is on its way
    sent_on: dict[str, Board] = field(default_factory=dict)  # when that was last tried
    start_draft: StartDraft | None = None  # of a start that did not happen
    reader: ReaderState = field(default_factory=ReaderState)
    _before_reader: tuple[str, bool, Pane, bool] | None = None  # what Escape from it restores
    under_way: dict[object, str] = field(default_factory=dict)
    moves: int = 0  # how often the user has moved a cursor
    _awaited: str | None = None
    _is_leaving: bool = False  # the review under the cursor was closed here, and need not linger
    _listing: tuple[str, str, str | None] | None = None  # the scope, query and review listed
    _listed_from: list[FindingView] | None = None  # None while a settled finding lingers

    @property
    def board(self) -> Board:
        return self.update.board if self.update else Board()

    @property
    def drafts(self) -> dict[About, Draft]:
        drafts = self.board.drafts | self.unsaved
        return {about: draft for about, draft in drafts.items() if draft.state != "done"}

    @property
    def reading(self) -> bool:
        return self.tab == "Diff" and self.focus == "detail" and bool(self.reader.review_id)

    @property
    def finding(self) -> FindingView | None:
        """The finding that the keys act on: one of the review that they act on."""
        if self.reading:
            return self.reader.finding
        finding, row = self.findings.current, self.reviews.current
        is_own = finding and row and finding.review_id == row.view.review_id
        return finding if is_own or self.findings_lead else None

    @property
    def row(self) -> ReviewRow | None:
        if self.reading:
            view = self.board.review(self.reader.review_id)
            return ReviewRow(view) if view else None
        row, finding = self.reviews.current, self.finding
        if finding and not (row and row.view.review_id == finding.review_id):
            view = self.board.review(finding.review_id)
            return ReviewRow(view) if view else None
        return row

    @property
    def review(self) -> ReviewView | None:
        return row.view if (row := self.row) else None

    @property
    def review_id(self) -> str:
        """The id of the review that the keys act on, even before the board lists it."""
        if self.reading:
            return self.reader.review_id
        about = self.finding or self.review
        return about.review_id if about else ""

    @property
    def chosen(self) -> list[FindingView]:
        """The selected findings, or else the one under the cursor."""
        if not self.selected:
            return [finding for finding in [self.finding] if finding]
        own = self.selected - {self.lingering}
        return [finding for key, finding in self.findings.items.items() if key in own]

    @property
    def lingering(self) -> str | None:
        """The key of a row that is listed only because the cursor is still on it."""
        return self.findings.key if self._listed_from is None else None

    @property
    def attention(self) -> Attention:
        member = row.member.name if (row := self.row) and row.member else None
        finding = self.finding if self.tab == "Finding" else None
        return Attention(self.review_id or None, member, self.tab == "Activity", finding)

    # From the monitor

    def show(self, update: Update) -> None:
        was_empty, self.update = not self.reviews.keys, update
        saved = {(about, draft.at) for about, draft in update.board.drafts.items()}
        self.unsaved = {k: draft for k, draft in self.unsaved.items() if (k, draft.at) not in saved}
        self._list_reviews()
        self._list_findings()
        if was_empty and self.reviews.keys and not (self.findings_lead or self.reading):
            self._follow_review()
        self._go_to_awaited()
        self.changed()

    def _list_reviews(self) -> None:
        board, before, rows = self.board, self.reviews.items, {}
        for view in board.reviews:
            for row in rows_of(view, board.branch_of(view.review_id) if board.places else ""):
                old = before.get(row.key)  # The same object is not drawn again.
                is_same = old and old.view is view and old.branch == row.branch
                rows[row.key] = old if old and is_same and not view.orphan else row
        current = self.reviews.current
        if current and current.key not in rows:
            name = current.view.review_id
            self.reviews = self.reviews.at(name)  # From a member that has gone, to its review.
            if name not in rows and not self._is_leaving:
                view = self.board.review(name) or _as_closed(current.view)
                self.reviews = self.reviews.refilled_keeping(
                    rows, ReviewRow(view, None, current.branch)
                )
                return
        self.reviews = self.reviews.refilled(rows)

    def _list_findings(self) -> None:
        owner = self.review_under_cursor if self.scope == "Review" else None
        current = self.findings.current
        source = {"Inbox": self.board.inbox, "Register": self.board.register}.get(self.scope, [])
        if owner:
            source = owner.findings
        listing = self.scope, self.query, owner.review_id if owner else None
        is_same_list = listing == self._listing
        if is_same_list and source is self._listed_from:
            return
        found = filtered(proved_first(source) if owner else source, self.query, self.board.handles)
        items = {finding.key: finding for finding in found}
        self._listing, self._listed_from = listing, source
        if not is_same_list:
            self.findings = Cursor(items, list(items)).at(self.findings.key)
        elif current and current.key not in items and current is self.finding:
            review = self.board.review(current.review_id)
            fresh = (f for f in (review.findings if review else ()) if f.id == current.id)
            self.findings = self.findings.refilled_keeping(items, next(fresh, current))
            self._listed_from = None
        else:
            self.findings = self.findings.refilled(items)
        self.selected = frozenset(key for key in self.selected if key in self.findings.items)

    @property
    def review_under_cursor(self) -> ReviewView | None:
        return row.view if (row := self.reviews.current) else None

    # From the user

    def move(self, rows: int) -> None:
        if self.focus == "reviews":
            self.go_to_review(self.reviews.moved(rows).key)
        else:
            self.go_to_finding(self.findings.moved(rows).key)

    def focus_on(self, pane: Pane) -> None:
        """Moves the focus to a pane. A list that gets it takes the lead."""
        self._change_over()
        if pane == "findings" and not self.findings_lead:
            self.go_to_finding(None)
        elif pane == "reviews" and self.findings_lead:
            self.go_to_review(None)
        else:
            self.focus = pane
            self.changed()

    def go_to_review(self, key: str | None) -> None:
        """Focuses the list of reviews, on this row or, with None, on the present one."""
        self.reviews, self.focus = self.reviews.at(key), "reviews"
        self.findings_lead = self._is_leaving = False
        self._note_move(key)
        self._list_reviews()
        self._list_findings()
        self._follow_review()
        self.changed()

    def _note_move(self, key: str | None) -> None:
        """Counts a move, and awaits its row if need be: a dialog can be ahead of the board."""
        self._awaited, self.moves = None if self._is_listed(key) else key, self.moves + 1

    def _is_listed(self, key: str | None) -> bool:
        return key in self.reviews.items or key in self.findings.items

    def _follow_review(self) -> None:
        """Picks the tab and finding for the current review.

        A running review shows its activity, and an answered one its first open finding.
        """
        if (row := self.reviews.current) is None:
            return
        own = proved_first(f for f in row.view.findings if f.key in self.findings.items)
        if own and not self.finding:
            self.findings = self.findings.at(min(own, key=lambda finding: not finding.open).key)
        if self.tab_is_chosen:
            return
        if row.view.running or row.member:
            self.tab = "Activity"
        else:
            is_sound = not row.view.orphan and (row.view.is_judged or not row.view.failure)
            self.tab = "Finding" if own and is_sound else "Conversation"

    def go_to_finding(self, key: str | None) -> None:
        """Focuses the list of findings, on this row or, with None, on the present one."""
        self.findings, self.focus, self.findings_lead = self.findings.at(key), "findings", True
        self._note_move(key)
        if finding := self.findings.current:
            review = self.review_under_cursor
            if not (review and review.review_id == finding.review_id):
                self.reviews = self.reviews.at(finding.review_id)
            if self.tab != "Diff":
                self.tab, self.tab_is_chosen = "Finding", False
        self._list_findings()
        self.changed()

    def list_findings(self, scope: str, query: str) -> None:
        self.scope, self.query = scope, query
        self._list_findings()
        self.go_to_finding(None)

    def _change_over(self) -> None:
        """Makes the reader's cursor and the findings' agree, before the lead changes."""
        finding, review = self.finding, self.review
        if not self.reading:
            self.reader.turn_to(*((review.review_id, review.findings) if review else ("", [])))
            self._before_reader = None
        elif finding and finding.key in self.findings.items:
            self.findings = self.findings.at(finding.key)
            self._list_findings()

    def open_reader(self) -> bool:
        """Opens the reader on the whole screen, and returns whether it had the focus already."""
        was_reading, finding = self.reading, self.finding
        if not was_reading:
            self._change_over()
            self._before_reader = self.tab, self.tab_is_chosen, self.focus, self.zoomed
            self.tab, self.tab_is_chosen, self.focus = "Diff", True, "detail"
            self.reader.trail.clear()
            if finding:
                self.reader.go_to_finding(finding.key)
        self.zoomed = self.zoomed or not was_reading
        return was_reading

    def show_tab(self, tab: str) -> None:
        self._change_over()
        self.tab, self.tab_is_chosen = tab, tab not in TABS[:2]
        self.changed()

    def drill(self) -> None:
        """Go one level deeper: from a review to its findings, the detail, the reader."""
        review = self.review_under_cursor
        if self.reading:
            self.reader.enter()
            self.changed()
            return
        if self.focus == "detail" and self.tab == "Finding" and self.review and self.finding:
            self.open_reader()
            self.changed()
            return
        if self.focus != "reviews" or not (review and review.findings):
            self.focus_on("detail")
            return
        self.go_to_review(None)
        self.list_findings(*((self.scope, self.query) if self.finding else ("Review", "")))

    def back(self) -> None:
        if self.selected:
            self.selected = frozenset()
        elif self.reading and self.reader.back():
            pass
        elif self.reading and (before := self._before_reader):
            self._change_over()
            self.tab, self.tab_is_chosen, self.focus, self.zoomed = before
        elif self.zoomed:
            self.zoomed = False
        elif self.focus == "detail":
            self._change_over()
            self.focus = "findings" if self.findings_lead else "reviews"
        elif self.query:
            self.list_findings(self.scope, "")
        else:
            self.focus_on("reviews")
        self.changed()

    def return_to(self, key: str) -> None:
        """Goes to the review or finding that the user has just made, once it is listed."""
        if self.reading and key.startswith(f"{self.reader.review_id}/"):
            self.reader.drop_range()
            self.reader.go_to_finding(key)
            self.changed()
        else:
            self._awaited = key
            self._go_to_awaited()

    def _go_to_awaited(self) -> None:
        if (key := self._awaited) and self._is_listed(key):
            self._awaited = None
            if not (self.marking or self.writing):
                (self.go_to_review if key in self.reviews.items else self.go_to_finding)(key)

    def move_past(self, done: list[FindingView]) -> None:
        """Moves on to the next finding that waits. The list may not have the latest marks yet."""
        rows, skipped = self.findings, {finding.key for finding in done} | self.unwritten
        written = {finding.key: finding for batch in self.marked[-20:] for finding in batch}
        self.selected = frozenset()

        def waits(finding: FindingView) -> bool:
            latest = max(finding, written.get(finding.key, finding), key=lambda f: len(f.history))
            return finding.key not in skipped and latest.in_inbox

        if self.reading:
            self.reader.step_to_finding(1, waits)
            return self.changed()
        for key in (*rows.keys[rows.index :], *reversed(rows.keys[: rows.index])):
            if waits(rows.items[key]):
                return self.go_to_finding(key)
        return self.changed()

    def let_go(self, names: list[str]) -> None:
        """Moves the cursor off the reviews that the user has closed, to one that is open."""
        if (review := self.review_under_cursor) and review.review_id in names:
            rest = (v.review_id for v in self.board.reviews if v.status != "closed")
            if (following := next((name for name in rest if name not in names), None)) is None:
                self._is_leaving = True
            elif not self.findings_lead:
                self.go_to_review(following)


def _as_closed(view: ReviewView) -> ReviewView:
    gone = replace(view, status="closed", state="closed", on_disk=False, orphan=False)
    return replace(gone, orphan_reason=None, failure=None, damage=None)
