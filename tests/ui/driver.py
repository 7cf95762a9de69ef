"""Using the control room as a person does: keys in, text on the screen out."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from xreview_tui.api import Project
from xreview_tui.ui.app import ControlRoom

DEADLINE_SEC = 30
_CHARACTERS = {"space": " ", "enter": "\r", "tab": "\t"}


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        """The visible text, with what shows around a dialog."""
        with self.app._context():
            # Without the stack, a dialog would draw a blank background, and keep it in its cache.
            behind = self.app._background_screens
            update = self.app.screen._compositor.render_update(full=True, screen_stack=behind)
            return "\n".join("".join(strip.text for strip in row) for row in update.strips)

    def line_with(self, text):
        return next(line for line in self.screen.split("\n") if text in line)

    async def waits_until(self, condition, what="the condition"):
        give_up = time.monotonic() + DEADLINE_SEC
        while not (value := condition()):
            assert self.app.is_running, f"the control room ended before {what}"
            assert time.monotonic() < give_up, f"gave up waiting for {what}:\n{self._report()}"
            await asyncio.sleep(0.02)
        return value

    def _report(self):
        """The screen, and every notice so far, since those have left it by now."""
        return "\n".join([self.screen, *(text for _, _, text in self.app.messages)])

    async def sees(self, *texts):
        await self.waits_until(lambda: all(map(self.screen.__contains__, texts)), repr(texts))

    async def no_longer_sees(self, *texts):
        await self.waits_until(lambda: not any(map(self.screen.__contains__, texts)), f"no {texts}")

    async def presses(self, *keys):
        for key in keys:
            self._send(key)
            await self._settled()

    async def types(self, text):
        """All at once, as a fast typist does."""
        for character in text:
            self._send(character)
        await self._settled()

    async def _settled(self):
        # A key goes down to the focused widget and bubbles back up, through several queues.
        for _ in range(3):
            await self.pilot.pause(0)

    def _send(self, key):
        name = _character_to_key(key) if len(key) == 1 else key
        self.app.post_message(events.Key(name, key if len(key) == 1 else _CHARACTERS.get(key)))

    async def clicks(self, text):
        await self.sees(text)
        await self.pilot.pause()
        lines = self.screen.split("\n")
        y = next(number for number, line in enumerate(lines) if text in line)
        await self.pilot.click(offset=(lines[y].index(text), y))

    async def resizes(self, width, height):
        await self.pilot.resize_terminal(width, height)


@asynccontextmanager
async def control_room(ctx, size=(120, 40), screen=None, make=ControlRoom):
    """`ctx` is `project.context(person=True)`. `screen` makes a screen to open at once."""
    room = make(Project.for_context(ctx))
    try:
        async with room.run_test(size=size, notifications=True) as pilot:
            user = User(pilot)
            await user.waits_until(lambda: room.state.update, "the first board")
            if screen:
                await room.push_screen(screen())
            yield user
    finally:
        await asyncio.to_thread(room.finish)
