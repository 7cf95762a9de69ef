"""A task's report, rendered."""

from textual.app import ComposeResult
from textual.binding import Binding

from xreview_tui.ui.dialogs.basic import Dialog
from xreview_tui.ui.render.blocks import Block, Page
from xreview_tui.ui.widgets.document import PageView


class Report(Dialog[None]):
    BINDINGS = [Binding("enter,q", "leave", show=False)]
    HINT = "↑↓ scroll · esc dismiss"

    def __init__(self, title: str, blocks: list[Block]) -> None:
        super().__init__(title)
        self._page = PageView("report")
        self._page.show(title, Page(blocks))

    def body(self) -> ComposeResult:
        yield self._page

    def action_scroll_text(self, lines: int) -> None:
        self._page.move(lines)
