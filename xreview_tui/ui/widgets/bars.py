"""The two lines that every screen has: whether the work can ship above, and the keys below."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from textual.content import Content
from textual.events import Click
from textual.reactive import reactive
from textual.widget import Widget

from xreview_tui.core.headline import Headline, Next
from xreview_tui.core.wording import counted
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, dotted, fit, line
from xreview_tui.workflow.watch.monitor import Update

# The action that leads to each next thing, wherever the cursor is.
_ACTIONS: dict[Next, str] = {
    "decide": "escalation",
    "approve": "approve",
    "orphan": "orphans",
    "stuck": "reviews_pane",
    "settle": "findings_pane",
    "finish": "complete",
}


@dataclass(frozen=True, slots=True)
class Heading:
    """What the top line says. None is a figure that is not known."""

    project: str = ""
    branch: str = ""
    checkpoint: int | None = None
    headline: Headline | str | None = None  # as in `Update`
    key: str = ""
    running: int = 0
    orphans: int = 0
    proposed: int = 0
    waiting: int = 0
    unreadable: bool = False  # the counts could not be read again
    task: str = ""

    @property
    def answer(self) -> str:
        if isinstance(self.headline, Headline):
            return self.headline.answer
        return "checking" if self.headline is None else "unknown"

    @property
    def checkpoint_text(self) -> str:
        return f"checkpoint {'?' if self.checkpoint is None else self.checkpoint}"


def heading_of(project: str, update: Update, key_for: Callable[[str], str]) -> Heading:
    board, headline = update.board, update.headline
    action = _ACTIONS.get(headline.next) if isinstance(headline, Headline) else None
    return Heading(
        project,
        board.branch,
        board.checkpoint,
        headline,
        key=key_for(action) if action else "",
        running=sum(view.running for view in board.reviews),
        orphans=sum(view.orphan for view in board.reviews),
        proposed=sum(view.state == "proposed" for view in board.reviews),
        waiting=len(board.inbox),
        unreadable=board.problem is not None,
        task=board.task_title,
    )


def _answer(now: Heading) -> tuple[Content, Content]:
    """Returns the answer as a badge, and what follows it. Only a need for a person is red."""
    headline, style, words = now.headline, MUTED, Content()
    if isinstance(headline, Headline):
        style = BAD if headline.needs_person else GOOD if headline.ready else ACCENT
        words = line(headline.words, f"bold {BAD}" if headline.needs_person else "")
    elif headline:
        style, words = BAD, line("" if now.unreadable else headline, BAD)
    return Content.styled(f" {now.answer} ", f"bold reverse {style}"), words


def _asides(now: Heading) -> Iterator[Content]:
    """Yields what may stand before the checkpoint, the longest first."""
    running = line(f"{now.running} running", GOOD) if now.running else None
    urgent = dotted(
        line(counted(now.orphans, "orphan"), BAD) if now.orphans else None,
        line(f"{now.proposed} proposed", WARN) if now.proposed else None,
    )
    counts = dotted(running, urgent, f"{counted(now.waiting, 'finding')} open" * bool(now.waiting))
    short = dotted(running, urgent, f"{now.waiting:,} open" * bool(now.waiting))
    if now.unreadable:
        counts = short = urgent = line("not up to date", BAD)
    task, project = (
        line(name if name.casefold() != now.branch.casefold() else "", MUTED, 60)
        for name in (now.task, now.project)
    )
    branch = line(now.branch, "bold", 30)
    yield dotted(task, project, branch, counts)
    yield dotted(project, branch, counts)
    yield from (dotted(branch, figures) for figures in (counts, short, urgent))
    yield from (urgent or branch, branch)


class TopBar(Widget):
    heading = reactive(Heading())

    def render(self) -> Content:
        now, width = self.heading, self.size.width
        badge, words = _answer(now)
        key = Content.assemble(("  press ", MUTED), (now.key, f"bold {ACCENT}")) if now.key else ""
        look = f"bold {BAD}" if now.checkpoint is None else "bold on $foreground 12%"
        checkpoint = Content.styled(f" {now.checkpoint_text} ", look)
        room = width - badge.cell_length - len(key) - checkpoint.cell_length - 2
        words = fit(words, max(0, min(words.cell_length, room)))
        room -= words.cell_length
        aside = next((one for one in _asides(now) if one.cell_length + 2 <= room), Content())
        left = Content.assemble(badge, " ", words, key)
        return Content.assemble(left, fit(aside, max(0, room), right=True), " ", checkpoint)


@dataclass(frozen=True, slots=True)
class Hint:
    key: str
    label: str
    name: str
    action: str
    minor: bool = False


class KeyBar(Widget):
    """The footer, with as many keys as fit."""

    ALLOW_SELECT = False
    hints: reactive[tuple[Hint, ...]] = reactive(())

    def _fitting(self) -> list[tuple[Hint, Content]]:
        drawn = [
            (hint, Content.assemble(" ", (hint.key, f"bold {ACCENT}"), f" {hint.label} "))
            for hint in self.hints
        ]
        always = ("complete", "new", "back", "help", "quit")
        while sum(content.cell_length for _, content in drawn) > self.size.width:
            optional = [entry for entry in drawn if entry[0].name not in always]
            minor = [entry for entry in optional if entry[0].minor]
            drawn.remove((minor or optional or drawn)[-1])
        return drawn

    def render(self) -> Content:
        return Content("").join(content for _, content in self._fitting())

    async def on_click(self, event: Click) -> None:
        edge = 0
        for hint, content in self._fitting():
            edge += content.cell_length
            if event.x < edge:
                await self.app.run_action(hint.action, self.screen)
                return
