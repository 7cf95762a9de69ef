"""The demo: a throwaway project with a scripted reviewer, and the guide that leads through it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xreview_tui.api.project import Project
from xreview_tui.demo import guide
from xreview_tui.demo.guide import Advice as Advice
from xreview_tui.demo.stage import staged
from xreview_tui.workflow.context import open_context


@contextmanager
def demo_project() -> Iterator[Project]:
    with staged() as demo:
        yield Project.for_context(demo.ctx)


class Guide:
    def __init__(self, root: Path) -> None:
        self._ctx = open_context(root, "control room")

    def fingerprint(self) -> list[object]:
        return guide.fingerprint(self._ctx)

    def next_step(self) -> Advice:
        return guide.next_step(self._ctx)
