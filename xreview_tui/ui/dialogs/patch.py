"""What `apply` would write, before it does."""

from typing import Literal

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup

from xreview_tui.ui.dialogs.basic import Dialog, button
from xreview_tui.ui.render.blocks import Block, Page
from xreview_tui.ui.widgets.document import PageView

Part = Literal["all", "no_test"]


class ApplyPatch(Dialog[Part]):
    """Shows a patch and asks which part to apply. Enter alone means none."""

    AUTO_FOCUS = "#leave"
    BINDINGS = [
        Binding("y", "all", priority=True),
        Binding("t", "no_test", priority=True),
        Binding("n", "leave", priority=True),
    ]

    def __init__(self, title: str, blocks: list[Block], has_test: bool, danger: bool) -> None:
        self.HINT = f"↑↓ scroll · y apply{' · t without the test' * has_test} · n no"
        super().__init__(title, danger)
        self._has_test, self._page = has_test, PageView("patch")
        self._page.can_focus = False
        self._page.show(title, Page(blocks))

    def body(self) -> ComposeResult:
        yield self._page
        with HorizontalGroup(classes="buttons"):
            yield button("No", "leave")
            if self._has_test:
                yield button("Without the test", "no_test")
            yield button("Apply", "all")

    def action_all(self) -> None:
        self.answer("all")

    def action_no_test(self) -> None:
        if self._has_test:
            self.answer("no_test")

    def action_scroll_text(self, lines: int) -> None:
        self._page.move(lines)
