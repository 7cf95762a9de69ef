"""The command palette: every action of the screen that applies now."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from textual.binding import Binding
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.screen import Screen

from xreview_tui.ui.keys import ACTIONS, Action, key_text, keys_of
from xreview_tui.ui.screens.base import RoomScreen
from xreview_tui.ui.text import MUTED


def actions_of(screen: Screen[Any]) -> list[Action]:
    """What a screen and its widgets have declared; the general ones last."""
    declared = {
        binding.id
        for node in screen.walk_children(with_self=True)
        for kind in type(node).__mro__
        for binding in vars(kind).get("BINDINGS", ())
        if isinstance(binding, Binding)
    }
    found = [action for name, action in ACTIONS.items() if name in declared]
    return sorted(found, key=lambda action: action.group == "General")


class Palette(Provider):
    def _entries(self) -> Iterator[tuple[str, Content, Callable[[], object]]]:
        screen = self.screen
        if not isinstance(screen, RoomScreen):
            return
        for action in actions_of(screen):
            runs_here = hasattr(screen, f"action_{action.name}")
            if action.palette and runs_here and screen.offers(action.name):
                keys = " ".join(map(key_text, keys_of(action.name, screen.room.chosen_keys)))
                run = partial(self.app.run_action, action.name, screen)
                yield f"{action.group}: {action.about}", Content.styled(f"  {keys}", MUTED), run

    async def discover(self) -> Hits:
        for name, keys, run in self._entries():
            yield DiscoveryHit(Content(name) + keys, run, text=name)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for name, keys, run in self._entries():
            if score := matcher.match(name):
                yield Hit(score, matcher.highlight(name) + keys, run, text=name)
