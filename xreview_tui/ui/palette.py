"""The command palette: every action of the screen that applies now."""

from collections.abc import Callable, Iterator
from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from xreview_tui.ui.keys import actions_of, key_text, keys_of
from xreview_tui.ui.screens.base import RoomScreen
from xreview_tui.ui.text import MUTED


class Palette(Provider):
    def _entries(self) -> Iterator[tuple[str, Content, Callable[[], object]]]:
        screen = self.screen
        if not isinstance(screen, RoomScreen):
            return
        for action in actions_of(screen):
            if action.palette and screen.handler(action.name) and screen.offers(action.name):
                keys = " ".join(map(key_text, keys_of(action.name, screen.room.chosen_keys)))
                run = partial(self.app.run_action, action.call, screen)
                yield f"{action.group}: {action.about}", Content.styled(f"  {keys}", MUTED), run

    async def discover(self) -> Hits:
        for name, keys, run in self._entries():
            yield DiscoveryHit(Content(name) + keys, run, text=name)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for name, keys, run in self._entries():
            if score := matcher.match(name):
                yield Hit(score, matcher.highlight(name) + keys, run, text=name)
