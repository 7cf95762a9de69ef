"""How a use case tells a front of its progress, and asks a person to confirm."""

from xreview_tui.core.views import ReviewView


class Observer:
    """What a front may want to hear while a use case runs. By default it hears nothing."""

    def progress(self, phase: str, done: int, total: int) -> None:
        """Files read or copied so far."""

    def notice(self, text: str) -> None:
        """Something to know before anything is spent."""

    def created(self, review_id: str) -> None:
        """The review has its id."""

    def waiting(self, review: ReviewView) -> None:
        """About once a second, while a turn is waited for."""

    def confirm(self, question: str, details: str = "") -> bool:
        """Asked only of a person, who must be shown `details` first."""
        return False


SILENT = Observer()
