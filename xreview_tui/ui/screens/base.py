"""What every full-size screen has: the checkpoint, the footer, `?`, the palette and a way back."""

from collections.abc import Callable
from typing import TypeVar

from textual import getters
from textual.app import ComposeResult
from textual.screen import Screen

from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.keys import ACTIONS, GENERAL
from xreview_tui.ui.widgets.bars import Heading, Hint, KeyBar, TopBar
from xreview_tui.ui.widgets.document import PageView
from xreview_tui.ui.widgets.listing import Listing
from xreview_tui.ui.widgets.rows import RowList

Result = TypeVar("Result")

FAR = 10**9  # rows


class RoomScreen(Screen[Result]):
    """The base of every full-size screen.

    Subclasses write `body` in place of `compose`. Escape dismisses with None.

    `self.room.work(...)` runs a use case off the event loop and shows its refusal, and
    `self.room.say(...)` shows a literal notice.
    """

    BINDINGS = GENERAL

    room = getters.app(RoomApp)

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        self._top_bar, self._key_bar = TopBar(), KeyBar()
        self._top_bar.heading = self.room.heading
        yield self._top_bar
        yield from self.body()
        yield self._key_bar

    def on_mount(self) -> None:
        self.watch(self.room, "heading", self._show_heading)
        self.bindings_updated_signal.subscribe(self, lambda _: self.show_keys())
        self.show_keys()

    def _show_heading(self, heading: Heading) -> None:
        self._top_bar.heading = heading

    def handler(self, name: str) -> Callable[[], object] | None:
        """Returns the function that runs a declared action on this screen."""
        return getattr(self, f"action_{name}", None)

    def applies(self, name: str) -> bool:
        """Whether the action has its keys now. If not, they go to the focused widget."""
        return True

    def offers(self, name: str) -> bool:
        """Whether the footer and the palette list it now."""
        return self.applies(name)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "act" or self.applies(str(parameters[0]))

    async def action_act(self, name: str) -> None:
        self.room.monitor.hurry()
        if handler := self.handler(name):
            handler()

    def key_hints(self) -> list[Hint]:
        """Returns the footer's hints, from the bindings that are active now."""
        bound = {active.binding.id for active in self.active_bindings.values()}
        hints = [
            Hint(self.room.key_for(name), action.label, name, action.call, action.minor)
            for name, action in ACTIONS.items()
            if name in bound and action.label and self.offers(name)
        ]
        return sorted(hints, key=lambda hint: hint.name in ("back", "help", "quit"))

    def show_keys(self) -> None:
        self._key_bar.hints = tuple(self.key_hints())

    def move(self, rows: int) -> None:
        if isinstance(self.focused, Listing | PageView):
            self.focused.move(rows)

    def page(self) -> int:
        """How many rows the page keys move."""
        return self.focused.page_rows if isinstance(self.focused, RowList | PageView) else 1

    def action_down(self) -> None:
        self.move(1)

    def action_up(self) -> None:
        self.move(-1)

    def action_page_down(self) -> None:
        self.move(self.page())

    def action_page_up(self) -> None:
        self.move(-self.page())

    def action_top(self) -> None:
        self.move(-FAR)

    def action_bottom(self) -> None:
        self.move(FAR)

    def action_back(self) -> None:
        self.dismiss(None)

    def action_palette(self) -> None:
        self.room.action_command_palette()

    def action_help(self) -> None:
        from xreview_tui.ui.dialogs.help import Help

        self.room.push_screen(Help(self, self.room.chosen_keys))

    def action_suspend(self) -> None:
        self.room.action_suspend_process()

    def action_follow(self, place: str) -> None:
        """Handles a click on a `path:line`. Only a screen that has the reader can go there."""

    def action_quit(self) -> None:
        self.room.exit()
