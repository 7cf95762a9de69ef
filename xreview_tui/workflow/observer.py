"""How a use case tells a front of its progress, and asks a person to confirm."""

from xreview_tui.core.steps import Step
from xreview_tui.core.views import ReviewView


class Observer:
    """What a front may want to hear while a use case runs. By default it hears nothing."""

    def progress(self, phase: str, done: int, total: int) -> None:
        """Hear how many files have been read or copied so far."""

    def notice(self, text: str) -> None:
        """Hear something that the user should know before anything is spent."""

    def step(self, step: Step) -> None:
        """Hear the step that `finish` is about to take."""

    def created(self, review_id: str) -> None:
        """Hear a new review's id."""

    def waiting(self, review: ReviewView) -> None:
        """Hear the review's state, about once a second while a turn is waited for."""

    def confirm(self, question: str, details: str = "") -> bool:
        """Show a person `details`, ask the question, and return whether they agreed."""
        return False


SILENT = Observer()
