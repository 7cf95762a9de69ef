"""The third pane: five tabs about the review and the finding under the cursor."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from textual.containers import Vertical
from textual.content import Content
from textual.style import Style

from xreview_tui.core.errors import XreviewError
from xreview_tui.ui.render import source
from xreview_tui.ui.render.activity import activity_page
from xreview_tui.ui.render.blocks import Page, paragraph
from xreview_tui.ui.render.diff import diff_page
from xreview_tui.ui.render.findings import finding_page
from xreview_tui.ui.render.record import conversation_page, receipt_page
from xreview_tui.ui.render.reviews import ReviewRow, state_words
from xreview_tui.ui.render.welcome import welcome_page
from xreview_tui.ui.room.drafts import Draft
from xreview_tui.ui.text import ACCENT, BAD, MUTED, dotted
from xreview_tui.ui.widgets.document import PageView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import history
from xreview_tui.workflow.views import FindingView, ReviewView
from xreview_tui.workflow.watch.monitor import Update

if TYPE_CHECKING:
    from xreview_tui.ui.app import ControlRoom

TABS = ("Finding", "Activity", "Conversation", "Diff", "Receipt")


def tab_title(number: int, names: Iterable[str], current: str, action: str) -> Content:
    """A pane's title. A click on a name runs the screen's action with its first word."""

    def tab(name: str) -> Content:
        word = name.split()[0]
        click = Style.from_meta({"@click": f"screen.{action}({word!r})"})
        look = f"bold underline {ACCENT}" if word == current else MUTED
        return Content.styled(name, look).stylize(click)

    return Content(f"{number} ") + dotted(*map(tab, names))


@dataclass(frozen=True, slots=True)
class Shown:
    row: ReviewRow | None
    finding: FindingView | None
    position: Draft | None
    question: Draft | None
    update: Update


def _version(view: ReviewView) -> tuple[object, ...]:
    """Changes when the review's record does, and not with its live signals."""
    outcomes = [attempt.outcome for attempt in view.attempts]
    return view.review_id, view.turn, view.status, view.running, view.touched_at, outcomes


def _reviewer_health(ctx: Context) -> object:
    from xreview_tui.workflow.setup.doctor import reviewer_health

    return reviewer_health(ctx)


class Detail(Vertical):
    def __init__(self, changed: Callable[[], None]) -> None:
        """`changed` is called when something that was being read has arrived."""
        self.document = PageView("document")
        super().__init__(self.document, id="detail", classes="pane")
        self.auto_links = False
        self.tab = "Activity"
        self._changed = changed
        self._titled: str | None = None
        self._made: tuple[object, Page] = None, Page([])
        self._loaded: dict[str, tuple[object, object, Any]] = {}
        self._loading: set[str] = set()
        self._scrolled_to: object = None

    @property
    def _room(self) -> "ControlRoom":
        return cast("ControlRoom", self.app)

    def forget(self) -> None:
        self._loaded.clear()

    def show(self, now: Shown) -> None:
        if self._titled != self.tab:
            self._titled, self.border_title = self.tab, tab_title(3, TABS, self.tab, "show_tab")
        about = now.finding.key if self.tab == "Finding" and now.finding else None
        about = about or (now.row.key if now.row else None)
        try:
            page = self._page(now)
        except XreviewError as refusal:
            page = Page([paragraph(str(refusal), BAD)])
        self.document.show((self.tab, about), page)
        anchor = now.finding.key if now.finding and self.tab == "Diff" and page.body else None
        if anchor and anchor != self._scrolled_to:
            self.document.go_to(anchor)
        self._scrolled_to = anchor

    def _page(self, now: Shown) -> Page:
        room, height = self._room, self.size.height
        if self.tab == "Finding" and (finding := now.finding):
            drift = now.update.drift
            moved = drift.text if drift and drift.key == finding.key else None
            context = 1 if height < 12 else 2 if height < 18 else 3 if height < 28 else 5
            draft = now.position.block(room.key_for("debate")) if now.position else None
            inputs = finding, moved, now.position, context, self._can_highlight(finding)
            return self._made_from(inputs, lambda: finding_page(finding, moved, draft, context))
        if (row := now.row) is None:
            if now.finding or now.update.board.problem:
                return Page([])
            health = self._read("health", room.ctx, 0, partial(_reviewer_health, room.ctx))
            return self._made_from([health], lambda: welcome_page(room.key_for, health))
        if self.tab == "Activity":
            timeline = now.update.timeline
            about = row.view.review_id, row.member and row.member.name
            own = timeline if timeline and (timeline.review_id, timeline.member) == about else None
            return self._made_from((row, own, height), lambda: activity_page(row, own, height > 11))
        if self.tab == "Finding":
            return Page(
                [paragraph(f"None of {row.view.review_id}'s findings is in this list.", MUTED)]
            )
        return self._record_page(row.view, now.question)

    def _record_page(self, view: ReviewView, question: Draft | None) -> Page:
        ctx, name, version = self._room.ctx, view.review_id, _version(view)
        inputs = version, state_words(ReviewRow(view)), view.orphan_reason, view.damage
        if self.tab == "Receipt":
            return self._made_from(inputs, lambda: receipt_page(view))
        if self.tab == "Conversation":
            read = partial(history.conversation, ctx, name)
            entries = [] if view.foreign else self._read("conversation", name, version, read)
            unsent = question if question and not question.sending else None
            draft = unsent.block(self._room.key_for("ask")) if unsent else None
            return self._made_from(
                (inputs, entries, unsent), lambda: conversation_page(view, entries or [], draft)
            )
        if view.foreign:
            return Page([paragraph("This ledger holds no diff for it.", MUTED)])
        width = self.document.text_size.width

        def laid_out() -> Page:
            page = diff_page(history.reviewed_diff(ctx, name), view.findings)
            for block in page.body:
                block.lines(width)
            return page

        return self._read("diff", name, version, laid_out) or Page([])

    def _made_from(self, inputs: object, make: Callable[[], Page]) -> Page:
        if self._made[0] != (self.tab, inputs):
            self._made = (self.tab, inputs), make()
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
                self._changed()

            self._loading.add(kind)
            self._room.work("", job, arrived, arrived)
        if had_about == about and isinstance(value, XreviewError):
            raise value
        return value if had_about == about else None
