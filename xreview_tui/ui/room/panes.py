"""The two lists and the alerts of the main screen. Each draws its part of the state."""

from textual.content import Content
from textual.widgets import Static

from xreview_tui.core.budget import DailyUse
from xreview_tui.core.drafts import About, Draft
from xreview_tui.core.standing import no_findings_text
from xreview_tui.core.turn_kinds import TurnKind
from xreview_tui.core.views import FindingView
from xreview_tui.ui.render.findings import draw_finding, progress_tag
from xreview_tui.ui.render.reviews import ReviewRow, ReviewTable
from xreview_tui.ui.room.state import SCOPES, RoomState
from xreview_tui.ui.text import ACCENT, BAD, MUTED, WARN, dotted, line, tab_title
from xreview_tui.ui.widgets.rows import RowList
from xreview_tui.workflow.watch.board import Board

_UNREADABLE = "They cannot be read."  # An empty list is then no proof of anything.
_NO_FINDINGS = {
    "Inbox": "Nothing waits for a decision.",
    "Review": "There is no review under the cursor.",
    "Register": "Nothing has been transferred to you.",
}


class ReviewsPane(RowList[ReviewRow]):
    def __init__(self) -> None:
        super().__init__("reviews", has_heading=True)
        self.border_title, self._table = Content("1 Reviews"), ReviewTable()
        self._use: DailyUse | None = None
        self._checkpoints: list[str] = []

    def draw(self, item: ReviewRow, width: int) -> list[Content]:
        return self._table.draw(item, width)

    def heading(self, width: int) -> Content:
        return self._table.heading(width)

    def show(self, state: RoomState) -> None:
        self.leads, self.shows_cursor = not state.findings_lead, state.row is state.reviews.current
        self.placeholder = _UNREADABLE if state.board.problem else "None yet."
        is_new = state.reviews.items is not self.cursor.items
        if is_new and self._table.measure(state.reviews.items.values()):
            self.redraw()
        self.show_cursor(state.reviews)
        if (use := state.board.use) != self._use:  # Setting a title repaints the whole pane.
            self._use, is_shown = use, use and (use.attempts or use.is_limited)
            style = f"bold {WARN}" if use and use.spent_setting else MUTED
            self.border_subtitle = line(f"today: {use}" if is_shown else "", style)
        self.styles.height = min(self.lines_wanted, 99) + 2
        others = (place for place in state.board.others if not place.is_background)
        checkpoints = [f"{place.name} {place.checkpoint}" for place in others if place.checkpoint]
        if checkpoints != self._checkpoints:
            self._checkpoints = checkpoints
            listed = line(f"other checkpoints: {', '.join(checkpoints)}", MUTED)
            self.border_title = dotted("1 Reviews", listed if checkpoints else None)


class FindingsPane(RowList[FindingView]):
    def __init__(self) -> None:
        super().__init__("findings")
        self.auto_links = False
        self._look: tuple[frozenset[str], str, bool] = frozenset(), "", False
        self._titles: object = None
        self._board, self._drafts = Board(), dict[About, Draft]()
        self._working: dict[str, TurnKind | None] = {}  # the turn that is at work on a finding

    def draw(self, item: FindingView, width: int) -> list[Content]:
        selected, scope, is_stacked = self._look
        board, draft = self._board, self._drafts.get((item.review_id, item.id))
        is_plain = scope == "Review" or (is_stacked and len(board.handles) < 2 and not board.places)
        names = [board.handle(item.review_id)]
        if board.places:  # Where there is room for one name, the branch says more.
            names = [board.branch_of(item.review_id), *names][
                : 1 if is_stacked or width < 60 else 2
            ]
        review = "" if is_plain else ": ".join(names)
        tag = progress_tag(item, draft, self._working.get(item.key))
        return draw_finding(item, width, self.row_height, item.key in selected, review, tag)

    def show(self, state: RoomState, is_stacked: bool) -> None:
        self.leads, self.shows_cursor = (
            state.findings_lead,
            state.finding is not None or state.reading,
        )
        review = state.review_under_cursor if state.scope == "Review" else None
        nothing = no_findings_text(review) if review else _NO_FINDINGS[state.scope]
        nothing = "Nothing matches." if state.query else nothing
        self.placeholder = _UNREADABLE if state.board.problem else nothing
        before = self._look, self._drafts, self._names, self._working
        if state.board.reviews is not self._board.reviews:
            self._working = {
                f"{view.review_id}/{name}": view.turn_kind
                for view in state.board.reviews
                if view.running
                for name in view.turn_findings
            }
        self._board, self._drafts = state.board, state.drafts
        look = state.selected, state.scope, is_stacked
        if (look, self._drafts, self._names, self._working) != before:
            self._look, self.row_height = look, 1 if is_stacked else 2
            self.redraw()
        self.show_cursor(state.findings)
        self.styles.height = min(self.lines_wanted, 99) + 2 if is_stacked else "100%"
        self._show_titles(state)

    @property
    def _names(self) -> object:
        return self._board.handles, self._board.branches, bool(self._board.places)

    def _show_titles(self, state: RoomState) -> None:
        counts = {"Inbox": len(state.board.inbox), "Register": len(state.board.register)}
        names = [f"{name} {counts[name]}" if counts.get(name) else name for name in SCOPES]
        selected = f"{len(state.selected)} selected" if state.selected else ""
        matches = state.query and f"{len(state.findings.keys)} match {state.query}"
        if (titles := (names, state.scope, selected, matches)) != self._titles:
            self._titles = titles  # Setting a title repaints the whole pane.
            self.border_title = tab_title("2 ", names, state.scope, "show_scope")
            self.border_subtitle = dotted(line(selected, ACCENT), line(matches, WARN, 60))


class AlertBar(Static):
    _alerts: list[tuple[str, str]] = []

    def show(self, state: RoomState, escalation_key: str) -> None:
        board, alerts = state.board, []
        if board.problem:
            alerts.append((f"! {board.problem}", f"bold {BAD}"))
        if board.escalated:
            gate = f"The gate of {board.branch_of(board.escalated.review_id)}"
            alerts.append(
                (f"! {gate} has escalated and waits for you: press {escalation_key}.", BAD)
            )
        alerts += [(f"! Not shown here: {what}", WARN) for what in board.left_out]
        if pools := [f"{pool} is {spent}" for pool, spent in board.spent_pools.items()]:
            alerts.append((f"◐ {'; '.join(pools)}", WARN))
        alerts += [(f"○ {doing}", ACCENT) for doing in state.under_way.values()]
        if alerts != self._alerts:
            self._alerts, self.display = alerts, bool(alerts)
            self.update(Content("\n").join(line(*alert) for alert in alerts))
