"""A screen that is one scrolling page, read from the ledger off the event loop."""

from collections.abc import Callable
from typing import TypeVar

from textual.app import ComposeResult

from xreview_tui.core.errors import Refusal
from xreview_tui.ui.screens.paned import PanedScreen
from xreview_tui.ui.widgets.document import Document

T = TypeVar("T")


class PagedScreen(PanedScreen[None]):
    DEFAULT_CSS = "PagedScreen Document { height: 1fr; }"
    AUTO_FOCUS = "Document"

    def __init__(self) -> None:
        super().__init__()
        self.document = Document("page")
        self.document.add_class("pane")
        self._latest_job: object = None

    def body(self) -> ComposeResult:
        yield self.document

    def load(self, job: Callable[[], T], then: Callable[[T], object], doing: str = "") -> None:
        """Unlike `read`, a later load replaces an earlier one, whose result is never shown."""
        self._latest_job = job

        def arrived(result: T | Refusal) -> None:
            if self._latest_job is job and self.is_attached:
                self.show_problem(str(result)) if isinstance(result, Refusal) else then(result)

        self.room.work(doing, job, arrived, arrived)
