"""The control room on the demo: the same, with one more line that says what to try next."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from xreview_tui.core.errors import XreviewError
from xreview_tui.demo import guide
from xreview_tui.ui.app import ControlRoom
from xreview_tui.ui.room.screen import MainScreen
from xreview_tui.ui.text import ACCENT, BAD, line
from xreview_tui.workflow.context import Context

_LOOK_SEC = 0.3
_LABEL = Content.styled(" DEMO, scripted ", "bold reverse $text-accent")


def _work_and_advise(ctx: Context) -> tuple[list[str], guide.Advice]:
    return guide.fix_what_was_agreed(ctx), guide.next_step(ctx)


class GuideLine(Static):
    DEFAULT_CSS = "GuideLine { height: auto; max-height: 2; }"

    def __init__(self, room: ControlRoom) -> None:
        super().__init__(_LABEL)
        self._room, self._is_asking = room, False
        self._advised_on: object = None

    def on_mount(self) -> None:
        self.set_interval(_LOOK_SEC, self._look)

    def _look(self) -> None:
        ctx, reviews = self._room.ctx, self._room.main.board.reviews
        now = guide.fingerprint(ctx), [(view.review_id, view.running) for view in reviews]
        if now != self._advised_on and not self._is_asking:
            self._advised_on, self._is_asking = now, True
            self._room.work("", partial(_work_and_advise, ctx), self._advise, self._refused)

    def _say(self, text: Content) -> None:
        self._is_asking = False
        self.update(_LABEL + text.pad_left(1))

    def _refused(self, refusal: XreviewError) -> None:
        self._say(line(str(refusal), BAD))

    def _advise(self, result: tuple[list[str], guide.Advice]) -> None:
        fixes, advice = result
        for fix in fixes:
            self._room.say(fix)
        before, wants_key, after = advice.text.partition("{key}")
        key = self._room.key_for(advice.action) if wants_key else ""
        self._say(Content.assemble(before, (key, f"bold {ACCENT}"), after))


class GuidedScreen(MainScreen):
    def body(self) -> ComposeResult:
        yield from super().body()
        yield GuideLine(self.room)


class DemoRoom(ControlRoom):
    def get_default_screen(self) -> MainScreen:
        self.main = GuidedScreen()
        return self.main

    def exit_message(self) -> str | None:
        """Nothing stays on disk, and nothing goes on running."""
        return None
