"""The control room on the demo: the same, with one more line that says what to try next."""

from textual import getters
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from xreview_tui.api import XreviewError
from xreview_tui.api.demo import Advice, Guide
from xreview_tui.ui.app import ControlRoom
from xreview_tui.ui.room.screen import MainScreen
from xreview_tui.ui.text import ACCENT, BAD, line

_LOOK_SEC = 0.3
_LABEL = Content.styled(" DEMO, scripted ", "bold reverse $text-accent")


class GuideLine(Static):
    _room = getters.app(ControlRoom)

    def __init__(self) -> None:
        super().__init__(_LABEL)
        self._guide, self._is_asking = Guide(self._room.project.root), False
        self._advised_on: object = None

    def on_mount(self) -> None:
        self.set_interval(_LOOK_SEC, self._look)

    def _look(self) -> None:
        reviews = self._room.state.board.reviews
        now = self._guide.fingerprint(), [(view.review_id, view.running) for view in reviews]
        if now != self._advised_on and not self._is_asking:
            self._advised_on, self._is_asking = now, True
            self._room.work("", self._guide.next_step, self._advise, self._refused)

    def _say(self, text: Content) -> None:
        self._is_asking = False
        self.update(_LABEL + text.pad_left(1))

    def _refused(self, refusal: XreviewError) -> None:
        self._say(line(str(refusal), BAD))

    def _advise(self, advice: Advice) -> None:
        before, wants_key, after = advice.text.partition("{key}")
        key = self._room.key_for(advice.action) if wants_key else ""
        self._say(Content.assemble(before, (key, f"bold {ACCENT}"), after))


class GuidedScreen(MainScreen):
    def body(self) -> ComposeResult:
        yield from super().body()
        yield GuideLine()


class DemoRoom(ControlRoom):
    def get_default_screen(self) -> MainScreen:
        return GuidedScreen()

    def exit_message(self) -> str | None:
        """Returns no message, since the demo leaves nothing on disk or running."""
        return None
