"""Every use of Textual's private names. A test fails when one of them goes."""

from typing import Any

from textual.app import App
from textual.scroll_view import ScrollView
from textual.style import Style
from textual.widget import Widget


class QuietlyCrashingApp(App[None]):
    """An app that keeps an unexpected error in `crash`.

    Textual would print it with every local variable, unredacted.
    """

    crash: Exception | None = None

    def _handle_exception(self, error: Exception) -> None:
        self.crash = self.crash or error
        super()._handle_exception(error)
        self._exit_renderables.clear()


def write_to_terminal(app: App[Any], sequence: str) -> None:
    if app._driver and not app.is_headless:
        app._driver.write(sequence)


def parse_style(widget: Widget, style: str | Style) -> Style:
    """Parses a style, with the theme's variables."""
    return widget._get_style(style)


def update_scrollbars(view: ScrollView) -> None:
    """Updates the scrollbars without laying the whole screen out again."""
    view._scroll_update(view.virtual_size)
