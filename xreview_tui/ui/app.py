"""The control room: wiring, and nothing else."""

from collections.abc import Callable
from typing import TypeVar

from textual.app import App, ComposeResult
from textual.notifications import SeverityLevel
from textual.reactive import var
from textual.screen import Screen
from textual.widgets import Static

from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.errors import Refusal
from xreview_tui.core.text import clip, printable
from xreview_tui.ui.palette import Palette
from xreview_tui.ui.screens.base import RoomScreen
from xreview_tui.ui.widgets.bars import Heading
from xreview_tui.workflow.context import Context

T = TypeVar("T")


class _Main(RoomScreen[None]):
    def body(self) -> ComposeResult:
        yield Static("1 Reviews")

    def action_back(self) -> None:
        pass


class ControlRoom(App[None]):
    COMMANDS = {Palette}
    heading = var(Heading())

    def __init__(self, ctx: Context) -> None:
        super().__init__()
        self.ctx = ctx
        self.chosen_keys: dict[str, tuple[str, ...]] = {}
        self.heading = Heading(ctx.root.name, ctx.branch(), len(sandbox_names(str(ctx.root))))

    def get_default_screen(self) -> Screen[None]:
        return _Main()

    def say(self, text: str, severity: SeverityLevel = "information") -> None:
        """A literal notice."""
        self.notify(printable(clip(text, 600)), severity=severity, markup=False)

    def work(
        self, doing: str, job: Callable[[], T], then: Callable[[T], object] | None = None
    ) -> None:
        """Runs `job` off the event loop, then `then` on it. A refusal is shown instead."""

        def run() -> None:
            try:
                result = job()
            except Refusal as refusal:
                self.say(str(refusal), "error")
            else:
                if then:
                    self.call_from_thread(then, result)

        self.run_worker(run, doing, thread=True)


def run(ctx: Context) -> None:
    ControlRoom(ctx).run()
