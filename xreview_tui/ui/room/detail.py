"""The third pane: five tabs about the review and the finding under the cursor."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textual import getters
from textual.containers import Vertical
from textual.message import Message

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.render import source
from xreview_tui.ui.render.activity import activity_page
from xreview_tui.ui.render.blocks import Page, paragraph
from xreview_tui.ui.render.diff import diff_page
from xreview_tui.ui.render.findings import finding_page
from xreview_tui.ui.render.record import conversation_page, receipt_page
from xreview_tui.ui.render.reviews import ReviewRow, state_words
from xreview_tui.ui.render.welcome import welcome_page
from xreview_tui.ui.room.drafts import Draft
from xreview_tui.ui.room.state import TABS, RoomState
from xreview_tui.ui.text import BAD, MUTED, tab_title
from xreview_tui.ui.widgets.document import PageView

_CONTEXT_LINES = ((28, 5), (18, 3), (12, 2), (0, 1))  # around a cited line, from each height on


def _version(view: ReviewView) -> tuple[object, ...]:
    """Changes when the review's record does, and not with its live signals."""
    outcomes = [attempt.outcome for attempt in view.attempts]
    return view.stale, view.turn, view.status, view.running, view.touched_at, outcomes


class DetailPane(Vertical):
    class Outdated(Message):
        """Its size has changed, or something that was being read for it has arrived."""

    _room = getters.app(RoomApp)

    def __init__(self) -> None:
        self.document = PageView("document")
        super().__init__(self.document, id="detail", classes="pane")
        self.auto_links = False
        self._tab = ""
        self._made: tuple[object, Page] = None, Page([])
        self._loaded: dict[str, tuple[object, object, Any]] = {}
        self._loading: set[str] = set()
        self._scrolled_to: object = None

    def on_resize(self) -> None:
        self.post_message(self.Outdated())

    def show(self, state: RoomState) -> None:
        tab, finding, row = state.tab, state.finding, state.row
        if self._tab != tab:
            self._tab, self.border_title = tab, tab_title("3 ", TABS, tab, "show_tab")
        about = finding if tab == "Finding" and finding else row
        try:
            page = self._page(state) if state.update else Page([])
        except XreviewError as refusal:
            page = Page([paragraph(str(refusal), BAD)])
        self.document.show((tab, about and about.key), page)
        anchor = finding.key if finding and tab == "Diff" and page.body else None
        if anchor and anchor != self._scrolled_to:
            self.document.go_to(anchor)
        self._scrolled_to = anchor

    def _page(self, state: RoomState) -> Page:
        assert state.update
        room, height, finding, row = self._room, self.size.height, state.finding, state.row
        if self._tab == "Finding" and finding:
            drift, position = (
                state.update.surroundings,
                state.drafts.get((finding.review_id, finding.id)),
            )
            moved = drift.drift if drift and drift.key == finding.key else None
            context = next(lines for rows, lines in _CONTEXT_LINES if height >= rows)
            draft = position.block(room.key_for("debate")) if position else None
            inputs = finding, moved, position, context, self._can_highlight(finding)
            return self._made_from(inputs, lambda: finding_page(finding, moved, draft, context))
        if row is None:
            if finding or state.board.problem:
                return Page([])
            health = self._read(
                "health", room.project, 0, room.project.control_room.reviewer_health
            )
            return self._made_from([health], lambda: welcome_page(room.key_for, health))
        if self._tab == "Activity":
            timeline = state.update.timeline
            about = row.view.review_id, row.member and row.member.name
            own = timeline if timeline and (timeline.review_id, timeline.member) == about else None
            return self._made_from((row, own, height), lambda: activity_page(row, own, height > 11))
        if self._tab == "Finding":
            text = f"None of {row.view.review_id}'s findings is in this list."
            return Page([paragraph(text, MUTED)])
        return self._record_page(row.view, state.drafts.get((row.view.review_id, None)))

    def _record_page(self, view: ReviewView, question: Draft | None) -> Page:
        project, name, version = self._room.project, view.review_id, _version(view)
        about = project, name
        inputs = about, version, state_words(ReviewRow(view)), view.orphan_reason, view.damage
        if self._tab == "Receipt":
            return self._made_from(inputs, lambda: receipt_page(view))
        if self._tab == "Conversation":
            read = partial(project.log, name)
            entries = [] if view.foreign else self._read("conversation", about, version, read)
            unsent = question if question and not question.sending else None
            draft = unsent.block(self._room.key_for("ask")) if unsent else None
            return self._made_from(
                (inputs, entries, unsent), lambda: conversation_page(view, entries or [], draft)
            )
        if view.foreign:
            return Page([paragraph("This ledger holds no diff for it.", MUTED)])
        width = self.document.text_size.width

        def laid_out() -> Page:
            page = diff_page(project.control_room.diff(name), view.findings)
            for block in page.body:
                block.lines(width)
            return page

        return self._read("diff", about, version, laid_out) or Page([])

    def _made_from(self, inputs: object, make: Callable[[], Page]) -> Page:
        if self._made[0] != (self._tab, inputs):
            self._made = (self._tab, inputs), make()
        return self._made[1]

    def _can_highlight(self, finding: FindingView) -> bool:
        file = finding.file or ""
        if finding.excerpt and not source.is_learnt(file):
            self._read("lexer", source.kind_of(file), 0, partial(source.learn, file))
        return source.is_learnt(file)

    def _read(self, kind: str, about: object, version: object, job: Callable[[], object]) -> Any:
        """What `job` last gave about this, or None. One read of a kind runs at a time."""
        had_about, had_version, value = self._loaded.get(kind, (None, None, None))
        if (had_about, had_version) != (about, version) and kind not in self._loading:

            def arrived(result: object) -> None:
                self._loading.discard(kind)
                self._loaded[kind] = about, version, result
                self.post_message(self.Outdated())

            self._loading.add(kind)
            self._room.work("", job, arrived, arrived)
        if had_about == about and isinstance(value, XreviewError):
            raise value
        return value if had_about == about else None
