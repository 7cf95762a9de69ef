"""The three panes, and keeping them in step with the board and with each other."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from xreview_tui.core.findings import SEVERITIES
from xreview_tui.ui.filtering import filtered
from xreview_tui.ui.render.findings import draw_finding
from xreview_tui.ui.render.reviews import ReviewRow, ReviewTable, rows_of
from xreview_tui.ui.room.availability import Subject, why_not
from xreview_tui.ui.room.detail import Detail, Shown, tab_title
from xreview_tui.ui.room.drafts import About, Draft, settled
from xreview_tui.ui.screens.base import RoomScreen
from xreview_tui.ui.text import ACCENT, BAD, WARN, dotted, line
from xreview_tui.ui.widgets.mark_menu import MarkMenu
from xreview_tui.ui.widgets.rows import RowList
from xreview_tui.workflow.views import FindingView, ReviewView
from xreview_tui.workflow.watch.board import Board
from xreview_tui.workflow.watch.monitor import Attention, Update

Item = TypeVar("Item")

SCOPES = {
    "Inbox": "Nothing waits for a decision.",
    "Review": "This review has no findings.",
    "Register": "Nothing has been transferred to you.",
}


def _lingering(items: dict[str, Item], rows: RowList[Item], item: Item) -> dict[str, Item]:
    """The row under the cursor stays until the cursor leaves, so a key never hits another."""
    pairs = list(items.items())
    pairs.insert(rows.index, (rows.key or "", item))
    return dict(pairs)


class Panes(RoomScreen[None]):
    def __init__(self) -> None:
        super().__init__()
        self._table = table = ReviewTable()
        self.reviews = RowList("reviews", table.draw, self.review_moved, table.heading)
        self.findings: RowList[FindingView] = RowList(
            "findings", self._draw_finding, self.finding_moved
        )
        self.detail = Detail(self.sync)
        self.alerts, self.mark_menu = Static(id="alerts"), MarkMenu()
        self._titles: dict[str, object] = {}
        self._reset()

    def _reset(self) -> None:
        self.update_shown: Update | None = None
        self.scope, self.query_text = "Inbox", ""
        self.selected: set[str] = set()
        self.drafts: dict[About, Draft] = {}
        self.marked: list[list[FindingView]] = []  # as each marking left them, for undo
        self.unwritten: set[str] = set()  # marked here, and not yet in the ledger
        self._awaited: str | None = None
        self.under_way: dict[object, str] = {}
        self.moves = 0  # by the operator
        self.tab_is_chosen = False
        self.findings_lead = False
        self._listed: tuple[object, ...] = ()
        self._listed_from: list[FindingView] | None = None
        self._leaving = False

    def forget(self) -> None:
        """For another project."""
        self._reset()
        self.reviews.show({})
        self.findings.show({})
        self.detail.forget()
        self.set_focus(self.reviews)

    def body(self) -> ComposeResult:
        self.reviews.border_title = Content("1 Reviews")
        self.findings.auto_links = False
        yield self.alerts
        yield self.reviews.add_class("pane")
        yield Container(self.findings.add_class("pane"), self.detail, id="lower")
        yield self.mark_menu

    @property
    def board(self) -> Board:
        return self.update_shown.board if self.update_shown else Board()

    @property
    def finding(self) -> FindingView | None:
        """The finding that the keys act on: one of the review that they act on."""
        finding, row = self.findings.current, self.reviews.current
        is_own = finding and row and finding.review_id == row.view.review_id
        return finding if is_own or self.findings_lead else None

    @property
    def row(self) -> ReviewRow | None:
        row, finding = self.reviews.current, self.finding
        if finding and not (row and row.view.review_id == finding.review_id):
            view = self.board.review(finding.review_id)
            return ReviewRow(view) if view else None
        return row

    @property
    def subject(self) -> Subject:
        review = row.view if (row := self.row) else None
        return Subject(self.board, review, self.finding, bool(self.selected), bool(self.marked))

    def allows(self, action: str) -> bool:
        """A key that cannot act says why."""
        if why := why_not(action, self.subject):
            self.room.say(why, "warning")
        return why is None

    def review_for(self, action: str) -> ReviewView | None:
        return self.subject.review if self.allows(action) else None

    def show(self, update: Update) -> None:
        was_empty, self.update_shown = not self.reviews.row_keys, update
        self.drafts = settled(self.drafts, update.board)
        self._list_reviews()
        self._list_findings()
        if was_empty and self.reviews.row_keys and not self.findings_lead:
            self._follow_review()
        self._go_to_awaited()
        self.sync()

    def return_to(self, key: str) -> None:
        """Goes to the review or finding that the operator has just made, once it is listed."""
        self._awaited = key
        self._go_to_awaited()

    def _go_to_awaited(self) -> None:
        if (key := self._awaited) and (key in self.reviews.items or key in self.findings.items):
            self._awaited = None
            if self.focused in (self.reviews, self.findings, self.detail.document):
                (self.go_to_review if key in self.reviews.items else self.go_to_finding)(key)

    def _list_reviews(self) -> None:
        before, rows = self.reviews.items, {}
        for view in self.board.reviews:
            for row in rows_of(view):
                old = before.get(row.key)
                rows[row.key] = old if old and old.view is view and not view.orphan else row
        if (current := self.reviews.current) and current.key not in rows:
            rows = self._without_review(rows, current)
        self.reviews.placeholder = "They cannot be read." if self.board.problem else "None yet."
        is_resized = self._table.measure(rows.values())
        self.reviews.show(rows)
        if is_resized:
            self.reviews.redraw()

    def _without_review(
        self, rows: dict[str, ReviewRow], current: ReviewRow
    ) -> dict[str, ReviewRow]:
        name = current.view.review_id
        if current.member and self.reviews.go_to(name) and name in rows:
            return rows
        if self._leaving:
            return rows
        gone = replace(current.view, status="closed", state="closed", on_disk=False, orphan=False)
        gone = replace(gone, orphan_reason=None, failure=None, damage=None)
        return _lingering(rows, self.reviews, ReviewRow(self.board.review(name) or gone))

    def let_go(self, names: list[str]) -> None:
        """The operator has closed these, so the cursor moves on to one that is open."""
        if (row := self.reviews.current) and row.view.review_id in names:
            rest = (v for v in self.board.reviews if v.status != "closed")
            if (following := next((v for v in rest if v.review_id not in names), None)) is None:
                self._leaving = True
            elif not self.findings_lead:
                self.go_to_review(following.review_id)

    def _in_scope(self) -> list[FindingView] | None:
        if self.scope == "Review":
            return row.view.findings if (row := self.reviews.current) else None
        return self.board.inbox if self.scope == "Inbox" else self.board.register

    def _list_findings(self) -> None:
        source, current = self._in_scope(), self.findings.current
        owner = self.reviews.current if self.scope == "Review" else None
        listing = self.scope, self.query_text, owner and owner.view.review_id
        is_same_list = listing == self._listed[:3]
        is_lingering = bool(self._listed[3:])
        is_current = source is self._listed_from and not self.board.problem
        if is_same_list and is_current and not is_lingering:
            return
        found = filtered(source or [], self.query_text)
        if owner:
            found = sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))
        items = {finding.key: finding for finding in found}
        self._listed, self._listed_from = listing, [] if self.board.problem else source
        if is_same_list and current and current.key not in items and current is self.finding:
            review = self.board.review(current.review_id)
            fresh = (f for f in (review.findings if review else ()) if f.id == current.id)
            items = _lingering(items, self.findings, next(fresh, current))
            self._listed += (current.key,)
        self.selected &= items.keys()
        self.findings.placeholder = "Nothing matches." if self.query_text else SCOPES[self.scope]
        if self.board.problem:  # An empty list is then no proof of anything.
            self.findings.placeholder = "They cannot be read."
        self.findings.show(items)
        if not is_same_list:
            self.findings.redraw()
            first_key = next(iter(items), "")
            self.findings.go_to(current.key if current and current.key in items else first_key)

    def _draw_finding(self, finding: FindingView, width: int) -> list[Content]:
        is_selected, height = finding.key in self.selected, self.findings.row_height
        return draw_finding(
            finding, width, height, is_selected, self.scope != "Review" and height > 1
        )

    def go_to_review(self, name: str) -> None:
        if self.reviews.go_to(name):
            self.set_focus(self.reviews)
            self.review_moved()

    def go_to_finding(self, key: str) -> None:
        if self.findings.go_to(key):
            self.set_focus(self.findings)
            self.finding_moved()

    def review_moved(self) -> None:
        self.findings_lead = self._leaving = False
        self._awaited, self.moves = None, self.moves + 1
        self._list_reviews()
        self._list_findings()
        self._follow_review()
        self.sync()

    def _follow_review(self) -> None:
        """A running review shows its activity, and an answered one its first open finding."""
        if (row := self.reviews.current) is None:
            return
        items = self.findings.items
        own = [items[f.key] for f in row.view.findings if f.key in items]
        own.sort(key=lambda finding: (not finding.open, SEVERITIES.index(finding.severity)))
        if own and not self.finding:
            self.findings.go_to(own[0].key)
        if not self.tab_is_chosen:
            is_sound = not (row.view.failure or row.view.orphan)
            resting = "Finding" if own and is_sound else "Conversation"
            self.detail.tab = "Activity" if row.view.running or row.member else resting

    def finding_moved(self) -> None:
        self.findings_lead = True
        self._awaited, self.moves = None, self.moves + 1
        if finding := self.findings.current:
            row = self.reviews.current
            if not (row and row.view.review_id == finding.review_id):
                self.reviews.go_to(finding.review_id)
            if self.detail.tab != "Diff":
                self.detail.tab, self.tab_is_chosen = "Finding", False
        self._list_findings()
        self.sync()

    def relist(self) -> None:
        """After the scope or the filter has changed."""
        self._list_findings()
        self.set_focus(self.findings)
        self.finding_moved()

    def sync(self) -> None:
        """Brings everything that depends on the cursors up to date."""
        if self.update_shown is None:
            return
        row, finding = self.row, self.finding
        self.reviews.leads, self.findings.leads = not self.findings_lead, self.findings_lead
        self.reviews.shows_cursor = row is self.reviews.current
        self.findings.shows_cursor = finding is not None
        self.reviews.repaint()
        self.findings.repaint()
        name = finding.review_id if finding else row.view.review_id if row else None
        position = self.drafts.get((finding.review_id, finding.id)) if finding else None
        question = self.drafts.get((name or "", None))
        self.detail.show(Shown(row, finding, position, question, self.update_shown))
        member, tab = row.member.name if row and row.member else None, self.detail.tab
        self.room.monitor.attend(
            Attention(name, member, tab == "Activity", finding if tab == "Finding" else None)
        )
        self._fit_heights()
        self._show_titles()
        self.show_alerts()
        self.show_keys()

    def _is_changed(self, what: str, value: object) -> bool:
        """Setting a title or a size repaints its whole pane, so it is done only when needed."""
        before, self._titles[what] = self._titles.get(what), value
        return before != value

    def _fit_heights(self) -> None:
        wanted = min(self.reviews.lines_wanted, 99) + 2, min(self.findings.lines_wanted, 99) + 2
        is_stacked = self.has_class("-narrow")
        if self._is_changed("heights", (wanted[0], is_stacked and wanted[1])):
            self.reviews.styles.height = wanted[0]
            self.findings.styles.height = wanted[1] if is_stacked else "100%"
        if self._is_changed("stacked", is_stacked):
            self.findings.row_height = 1 if is_stacked else 2
            self.findings.redraw()

    def _show_titles(self) -> None:
        counts: Mapping[str, int] = {
            "Inbox": len(self.board.inbox),
            "Register": len(self.board.register),
        }
        names = [f"{name} {counts[name]}" if counts.get(name) else name for name in SCOPES]
        if self._is_changed("scopes", (names, self.scope)):
            self.findings.border_title = tab_title(2, names, self.scope, "show_scope")
        selected = f"{len(self.selected)} selected" if self.selected else ""
        matches = self.query_text and f"{len(self.findings.row_keys)} match {self.query_text}"
        if self._is_changed("filter", (selected, matches)):
            self.findings.border_subtitle = dotted(line(selected, ACCENT), line(matches, WARN, 60))

    def show_alerts(self) -> None:
        board, alerts = self.board, []
        if board.problem:
            alerts.append((f"! {board.problem}", f"bold {BAD}"))
        if board.escalated:
            key = self.room.key_for("escalation")
            alerts.append((f"! The gate has escalated and waits for you: press {key}.", BAD))
        if pools := [f"{pool} is {spent}" for pool, spent in board.spent_pools.items()]:
            alerts.append((f"◐ {'; '.join(pools)}", WARN))
        alerts += [(f"○ {doing}", ACCENT) for doing in self.under_way.values()]
        if self._is_changed("alerts", alerts):
            self.alerts.display = bool(alerts)
            self.alerts.update(Content("\n").join(line(*alert) for alert in alerts))
