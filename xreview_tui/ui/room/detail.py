"""The third pane: five tabs about the review and the finding under the cursor."""

from collections.abc import Callable
from functools import partial

from textual import getters
from textual.containers import Vertical
from textual.message import Message

from xreview_tui.core.drafts import Draft
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import TurnEntry
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.reader.pane import ReaderPane
from xreview_tui.ui.reader.views import CodeView
from xreview_tui.ui.reads import Reads
from xreview_tui.ui.render import syntax
from xreview_tui.ui.render.activity import activity_page
from xreview_tui.ui.render.blocks import Page, paragraph
from xreview_tui.ui.render.findings import draft_block, finding_page, kinds_of
from xreview_tui.ui.render.record import conversation_page, receipt_page
from xreview_tui.ui.render.reviews import ReviewRow, state_words
from xreview_tui.ui.render.welcome import welcome_page
from xreview_tui.ui.room.state import TABS, RoomState
from xreview_tui.ui.text import BAD, MUTED, tab_title
from xreview_tui.ui.widgets.document import PageView
from xreview_tui.workflow.setup.doctor import reviewer_health


def _version(view: ReviewView) -> tuple[object, ...]:
    """Returns a value that changes with the review's record, and not with its live signals."""
    outcomes = [attempt.outcome for attempt in view.attempts]
    return view.stale, view.turn, view.status, view.running, view.touched_at, outcomes


class DetailPane(Vertical):
    class Outdated(Message):
        """Asks for a redraw: the size changed, or a read has ended."""

    _room = getters.app(RoomApp)

    def __init__(self) -> None:
        self.document, self.reader = PageView("document"), ReaderPane()
        super().__init__(self.document, self.reader, id="detail", classes="pane")
        self.auto_links = self.reader.display = False
        self._tab = ""
        self._made: tuple[object, Page] = None, Page([])
        self._reads = Reads(self, lambda: self.post_message(self.Outdated()))
        self._followed: str | None = None

    def on_resize(self) -> None:
        self.post_message(self.Outdated())

    @property
    def shown(self) -> PageView | CodeView:
        return self.reader.code if self.reader.display else self.document

    def choose(self, state: RoomState) -> None:
        """Shows the reader or the page, whichever the tab needs."""
        is_code = state.tab == "Diff" and bool(state.review and not state.review.foreign)
        self.reader.display, self.document.display = is_code, not is_code
        if is_code and state.zoomed:
            self.reader.expect_width(self.app.size.width - 2)

    def show(self, state: RoomState) -> None:
        tab, finding, row = state.tab, state.finding, state.row
        if self._tab != tab:
            self._tab, self.border_title = tab, tab_title("3 ", TABS, tab, "show_tab")
        followed, self._followed = self._followed, None
        if self.reader.display and row:
            self._followed = finding.key if finding else None
            state.reader.turn_to(row.view.review_id, row.view.findings)
            if finding and finding.key != followed and not state.reading:
                state.reader.opened = frozenset()
                state.reader.go_to_finding(finding.key)
            self.reader.code.leads = state.reading
            self.reader.show(state.reader, row.view, state.drafts, state.selected)
            return
        if row and not (row.view.running or row.view.foreign):
            self.reader.read_ahead(row.view, finding)
        about = finding if tab == "Finding" and finding else row
        try:
            page = self._page(state) if state.update else Page([])
        except XreviewError as refusal:
            page = Page([paragraph(str(refusal), BAD)])
        self.document.show((tab, about and about.key), page)

    def _page(self, state: RoomState) -> Page:
        assert state.update
        room, height, finding, row = self._room, self.size.height, state.finding, state.row
        if self._tab == "Finding" and finding:
            return self._finding_page(state, finding)
        if row is None:
            if finding or state.board.problem:
                return Page([])
            look = partial(reviewer_health, room.project.context)
            health = self._reads.get("health", room.project, 0, look)
            return self._made_from([health], lambda: welcome_page(room.key_for, health))
        if self._tab == "Activity":
            timeline = state.update.timeline
            about = row.view.review_id, row.member and row.member.name
            own = timeline if timeline and (timeline.review_id, timeline.member) == about else None
            return self._made_from((row, own, height), lambda: activity_page(row, own, height > 11))
        if self._tab == "Finding":
            text = f"None of {row.view.name}'s findings is in this list."
            return Page([paragraph(text, MUTED)])
        if self._tab == "Diff":
            return Page([paragraph("This ledger has no diff for it.", MUTED)])
        return self._record_page(row.view, state.drafts.get((row.view.review_id, None)))

    def _finding_page(self, state: RoomState, finding: FindingView) -> Page:
        found = state.update.surroundings if state.update else None
        around = found if found and found.key == finding.key else None
        position = state.drafts.get((finding.review_id, finding.id))
        draft = draft_block(position, self._room.key_for("debate")) if position else None
        size = self.size.width - 2, self.size.height
        ran = state.review.commands_behind(finding) if state.review else []
        inputs = finding, ran, around, position, size, self._unlearnt(kinds_of(finding))
        review = state.board.label(finding.review_id)
        return self._made_from(
            inputs, lambda: finding_page(finding, review, ran, size, around, draft)
        )

    def _record_page(self, view: ReviewView, question: Draft | None) -> Page:
        name, version = view.review_id, _version(view)
        project = self._room.project_of(name)
        about = project, name
        inputs = about, version, state_words(ReviewRow(view)), view.orphan_reason, view.damage
        if self._tab == "Receipt":
            return self._made_from(inputs, lambda: receipt_page(view))

        def read() -> list[TurnEntry]:
            entries = project.log(name)
            syntax.learn(syntax.kinds_in(*(r.text for entry in entries for r in entry.replies)))
            return entries

        entries = [] if view.foreign else self._reads.get("conversation", about, version, read)
        unsent = question if question and question.state != "sent" else None
        draft = draft_block(unsent, self._room.key_for("ask")) if unsent else None
        return self._made_from(
            (inputs, entries, unsent), lambda: conversation_page(view, entries or [], draft)
        )

    def _made_from(self, inputs: object, make: Callable[[], Page]) -> Page:
        if self._made[0] != (self._tab, inputs):
            self._made = (self._tab, inputs), make()
        return self._made[1]

    def _unlearnt(self, kinds: set[str]) -> frozenset[str]:
        if missing := syntax.unlearnt(kinds):
            self._reads.get("lexers", missing, 0, partial(syntax.learn, missing))
        return missing
