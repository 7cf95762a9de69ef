"""What every full-size screen has: the checkpoint, the footer, `?`, the palette and a way back."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, cast

from textual.app import ComposeResult
from textual.screen import Screen

from xreview_tui.ui.keys import ACTIONS, GENERAL, key_text
from xreview_tui.ui.widgets.bars import Heading, Hint, KeyBar, TopBar

if TYPE_CHECKING:
    from xreview_tui.ui.app import ControlRoom

Result = TypeVar("Result")
Answer = TypeVar("Answer")


class RoomScreen(Screen[Result]):
    """Subclasses write `body` in place of `compose`. Escape dismisses with None.

    `self.room.work(...)` runs a use case off the event loop and shows its refusal, and
    `self.room.say(...)` shows a literal notice.
    """

    BINDINGS = GENERAL

    @property
    def room(self) -> "ControlRoom":
        return cast("ControlRoom", self.app)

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

    def ask(self, dialog: Screen[Answer], then: Callable[[Answer], object]) -> None:
        """Calls `then` with any answer but None and False."""

        def answered(answer: Answer | None) -> None:
            if answer is not None and answer is not False:
                then(answer)

        self.app.push_screen(dialog, answered)

    def offers(self, action: str) -> bool:
        """Whether the footer and the palette list it now."""
        return bool(self.check_action(action, ()))

    def key_hints(self) -> list[Hint]:
        """The keys that work now, from the bindings that run."""
        hints: dict[str, Hint] = {}
        for node, binding, enabled, _ in self.active_bindings.values():
            name, declared = binding.action, ACTIONS.get(binding.id or "")
            if binding.show and (self.offers(name) if node is self else enabled and declared):
                key = self.room.key_for(declared.name) if declared else key_text(binding.key)
                minor = bool(declared and declared.minor)
                hints.setdefault(name, Hint(key, binding.description, name, minor))
        order = {name: place for place, name in enumerate(ACTIONS)}
        last = ("back", "help", "quit")
        return sorted(hints.values(), key=lambda h: (h.action in last, order.get(h.action, 0)))

    def show_keys(self) -> None:
        self._key_bar.hints = tuple(self.key_hints())

    def action_back(self) -> None:
        self.dismiss(None)

    def action_palette(self) -> None:
        self.room.action_command_palette()

    def action_help(self) -> None:
        from xreview_tui.ui.dialogs.help import Help

        self.room.push_screen(Help(self))

    def action_quit(self) -> None:
        self.room.exit()
