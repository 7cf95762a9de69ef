"""Whether review is paying off: the log, its trend, escapes, calibration, labels and the study."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.events import Click
from textual.message import Message
from textual.widgets import Static

from xreview_tui.insights import log
from xreview_tui.insights.calibration import results
from xreview_tui.insights.escapes import escapes
from xreview_tui.insights.log import DIMENSIONS, PERIODS
from xreview_tui.insights.packets import LabelSession
from xreview_tui.insights.runs import ReviewFilter, project_names
from xreview_tui.insights.study import analysis, store
from xreview_tui.ui.cursor import after
from xreview_tui.ui.insights.calibration_page import calibration_page
from xreview_tui.ui.insights.escape_form import EscapeForm
from xreview_tui.ui.insights.label_pages import labels_page, study_page
from xreview_tui.ui.insights.labelling import LabellingScreen
from xreview_tui.ui.insights.log_pages import escapes_page, log_page, trend_page
from xreview_tui.ui.insights.paged import PagedScreen
from xreview_tui.ui.keys import Action, declare
from xreview_tui.ui.render.blocks import Block, Page, paragraph
from xreview_tui.ui.text import ACCENT, BAD, MUTED, dotted, line
from xreview_tui.workflow.context import Context

TABS = ("Log", "Trend", "Escapes", "Calibration", "Labels", "Study")
_MOST_CALIBRATIONS = 30
_FOLLOW_SEC = 2
_TABS_OF = {
    "insights_group": ("Log",),
    "insights_period": ("Log", "Trend"),
    "insights_scope": ("Log", "Trend", "Escapes", "Labels"),
    "insights_escape": ("Escapes",),
    "insights_older": ("Calibration",),
    "insights_label": ("Labels",),
}


@dataclass(frozen=True, slots=True)
class View:
    """What the user has asked to see."""

    tab: str = TABS[0]
    by: str = DIMENSIONS[0]
    period: str = "week"
    here: bool = False
    older: int = 0  # how many calibrations back


@dataclass(frozen=True, slots=True)
class Loaded:
    blocks: Iterable[Block]
    session: LabelSession | None = None  # where packets wait
    calibrations: int = 0
    is_running: bool = False


def _read(ctx: Context, view: View, key_for: Callable[[str], str]) -> Loaded:
    scope = ReviewFilter(here=view.here)
    match view.tab:
        case "Log":
            return Loaded(log_page(log.report(ctx, (view.by,), view.period, scope)))
        case "Trend":
            return Loaded(trend_page(log.report(ctx, ("period",), view.period, scope)))
        case "Escapes":
            key = key_for("insights_escape")
            return Loaded(escapes_page(escapes(ctx, scope), project_names(ctx), key))
        case "Calibration":
            reports = results.reports(ctx, _MOST_CALIBRATIONS)
            shown = reports[view.older % len(reports)] if reports else None
            running = shown is not None and shown.state == "running"
            return Loaded(calibration_page(reports, shown), None, len(reports), running)
        case "Labels":
            session = LabelSession(ctx, scope)
            page = labels_page(session.summary(), key_for("insights_label"))
            return Loaded(page, session if session.waiting else None)
    if store.latest_id(ctx) is None:
        return Loaded(study_page(None))
    return Loaded(study_page(analysis.report(ctx, None, None)))


class TabBar(Static):
    ALLOW_SELECT = False

    @dataclass
    class Chosen(Message):
        tab: str

    _LABELS = {tab: f" {number} {tab} " for number, tab in enumerate(TABS, 1)}

    def show(self, chosen: str) -> None:
        styles = dict.fromkeys(TABS, MUTED) | {chosen: f"bold reverse {ACCENT}"}
        self.update(Content.assemble(*((self._LABELS[tab], styles[tab]) for tab in TABS)))

    def on_click(self, event: Click) -> None:
        cells = [tab for tab, label in self._LABELS.items() for _ in label]
        if (at := event.get_content_offset(self)) is not None and at.x < len(cells):
            self.post_message(self.Chosen(cells[at.x]))


class InsightsScreen(PagedScreen):
    BINDINGS = declare(
        "Insights",
        Action("insights_next", "tab right ]", "next tab", "The next tab"),
        Action("insights_previous", "shift+tab left [", "", "The previous tab"),
        *(
            Action(f"insights_{tab.lower()}", str(number), "", f"The {tab} tab")
            for number, tab in enumerate(TABS, 1)
        ),
        Action("insights_group", "b", "group by", "Group the log by something else"),
        Action("insights_period", "p", "period", "Switch between days, weeks and months"),
        Action("insights_scope", "s", "scope", "Switch between all projects and this one"),
        Action("insights_escape", "e", "record", "Record a defect that got past a review"),
        Action("insights_older", "o", "older", "Show the calibration before this one"),
        Action("insights_label", "l enter", "label", "Label the waiting packets blind"),
        Action("insights_refresh", "r", "refresh", "Read the ledger again"),
        priority=True,
    )

    def __init__(self) -> None:
        super().__init__()
        self._view, self._tabs = View(), TabBar()
        self._loaded = Loaded(())

    def body(self) -> ComposeResult:
        yield self._tabs
        yield self.document

    def on_mount(self) -> None:
        self.set_interval(_FOLLOW_SEC, self._follow)

    def on_screen_resume(self) -> None:
        self.action_insights_refresh()

    def _follow(self) -> None:
        if self._loaded.is_running and self.is_current:
            self._loaded = replace(self._loaded, is_running=False)  # until this read is back
            self.action_insights_refresh()

    def _change(self, view: View) -> None:
        if view != self._view:
            self._view, self._loaded = view, Loaded(())
            self.document.show(None, Page([paragraph("Reading the ledger…", MUTED)]))
        self.action_insights_refresh()

    def _is_by_period(self) -> bool:
        return self._view.tab == "Trend" or self._view.by == "period"

    def action_insights_refresh(self) -> None:
        view = self._view
        grouping = f"by {view.period if self._is_by_period() else view.by}"
        where = "this project" if view.here else "all projects"
        self._tabs.show(view.tab)
        self.document.border_title = dotted(
            line(view.tab),
            grouping if view.tab in _TABS_OF["insights_period"] else None,
            where if view.tab in _TABS_OF["insights_scope"] else None,
        )
        self.refresh_bindings()

        key_for = self.room.key_for

        def read() -> tuple[Loaded, Page]:
            loaded = _read(self.room.project.context, view, key_for)
            return loaded, Page(list(loaded.blocks))

        def show(result: tuple[Loaded, Page]) -> None:
            self._loaded, page = result
            self.document.show(view, page)
            self.refresh_bindings()

        self.load(read, show)

    def show_problem(self, text: str) -> None:
        self._loaded = Loaded(())
        self.document.show(None, Page([paragraph(text, BAD)]))

    def applies(self, name: str) -> bool:
        applies = {
            "insights_period": self._is_by_period(),
            "insights_older": self._loaded.calibrations > 1,
            "insights_label": self._loaded.session is not None,
        }
        return self._view.tab in _TABS_OF.get(name, TABS) and applies.get(name, True)

    def _open(self, tab: str) -> None:
        self._change(replace(self._view, tab=tab))

    def handler(self, name: str) -> Callable[[], object] | None:
        tab = name.removeprefix("insights_").capitalize()
        return partial(self._open, tab) if tab in TABS else super().handler(name)

    def on_tab_bar_chosen(self, message: TabBar.Chosen) -> None:
        self._open(message.tab)

    def action_insights_next(self) -> None:
        self._open(after(TABS, self._view.tab))

    def action_insights_previous(self) -> None:
        self._open(after(TABS, self._view.tab, -1))

    def action_insights_group(self) -> None:
        self._change(replace(self._view, by=after(DIMENSIONS, self._view.by)))

    def action_insights_period(self) -> None:
        self._change(replace(self._view, period=after(PERIODS, self._view.period)))

    def action_insights_scope(self) -> None:
        self._change(replace(self._view, here=not self._view.here))

    def action_insights_older(self) -> None:
        self._change(replace(self._view, older=self._view.older + 1))

    def action_insights_escape(self) -> None:
        self.room.push_screen(EscapeForm())

    def action_insights_label(self) -> None:
        if self._loaded.session:
            self.room.push_screen(LabellingScreen(self._loaded.session))
