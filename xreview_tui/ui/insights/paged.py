"""A screen that is one scrolling page, read from the ledger off the event loop."""

from collections.abc import Callable
from typing import TypeVar

from textual.app import ComposeResult

from xreview_tui.core.errors import XreviewError
from xreview_tui.ui.screens.paned import PanedScreen
from xreview_tui.ui.widgets.document import PageView

T = TypeVar("T")


class PagedScreen(PanedScreen[None]):
    AUTO_FOCUS = "PageView"

    def __init__(self) -> None:
        super().__init__()
        self.document = PageView("page")
        self.document.add_class("pane")
        self._latest_job: object = None

    def body(self) -> ComposeResult:
        yield self.document

    def load(self, job: Callable[[], T], then: Callable[[T], object], doing: str = "") -> None:
        """Runs `job` off the event loop, and passes its result to `then`.

        Unlike with `read`, a later load replaces an earlier one, whose result is never shown.
        """
        self._latest_job = job

        def arrived(result: T | XreviewError) -> None:
            if self._latest_job is job and self.is_attached:
                self.show_problem(str(result)) if isinstance(result, XreviewError) else then(result)

        self.room.work(doing, job, arrived, arrived)
