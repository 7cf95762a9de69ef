"""The two lines that every screen has: the checkpoint above, and the keys below."""

from dataclasses import dataclass

from textual.content import Content
from textual.events import Click
from textual.reactive import reactive
from textual.widget import Widget

from xreview_tui.core.wording import counted
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, dotted, fit, line
from xreview_tui.workflow.watch.board import Board


@dataclass(frozen=True, slots=True)
class Heading:
    """The figures of the top line. None is one that is not known."""

    project: str = ""
    branch: str = ""
    checkpoint: int | None = None
    running: int = 0
    orphans: int = 0
    proposed: int = 0
    waiting: int = 0
    unreadable: bool = False  # the counts could not be read again
    task: str = ""

    @property
    def checkpoint_text(self) -> str:
        if self.checkpoint is None:
            return "CHECKPOINT ? unknown"
        return f"CHECKPOINT {self.checkpoint} {'blocked' if self.checkpoint else 'clear'}"


def heading_of(project: str, board: Board) -> Heading:
    return Heading(
        project,
        board.branch,
        board.checkpoint,
        running=sum(view.running for view in board.reviews),
        orphans=sum(view.orphan for view in board.reviews),
        proposed=sum(view.state == "proposed" for view in board.reviews),
        waiting=len(board.inbox),
        unreadable=board.problem is not None,
        task=board.task_title,
    )


class TopBar(Widget):
    heading = reactive(Heading())

    def render(self) -> Content:
        now, width = self.heading, self.size.width
        colour = GOOD if now.checkpoint == 0 else BAD if now.checkpoint is None else WARN
        checkpoint = Content.styled(f" {now.checkpoint_text} ", f"bold reverse {colour}")
        waiting = counted(now.waiting, "finding") if width >= 100 else f"{now.waiting:,}"
        counts = dotted(
            line(f"{now.running} running", GOOD) if now.running else None,
            line(counted(now.orphans, "orphan"), BAD) if now.orphans else None,
            line(f"{now.proposed} proposed", WARN) if now.proposed else None,
            f"{waiting} open" if now.waiting else None,
        )
        counts = line("not up to date", BAD) if now.unreadable else counts
        right = Content.assemble(" ", counts, "  ", checkpoint)
        if right.cell_length > width:
            right = checkpoint
        where = dotted(line(now.project, "bold", 60), line(now.branch, "", 60))
        left = Content.assemble((" xreview  ", f"bold {ACCENT}"), where)
        room = width - right.cell_length
        titled = left + line(now.task, MUTED).pad_left(3)
        if now.task and titled.cell_length <= room:
            return fit(titled, room) + right
        return fit(left if left.cell_length <= room else where.pad_left(1), room) + right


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
