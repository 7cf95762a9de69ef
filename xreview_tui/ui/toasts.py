"""A toast that cannot freeze the control room."""

from textual.notifications import Notification

_LAST_MOMENT_SEC = 0.05


class Toast(Notification):
    """A notification whose time left is never zero or less.

    Textual checks that one has not expired, and then gives its time left to a timer. If it expires
    in between, as when a dialog opens just then, the timer spins for ever and no key is read.
    """

    @property
    def time_left(self) -> float:
        return max(super().time_left, _LAST_MOMENT_SEC)

    @property
    def has_expired(self) -> bool:
        return super().time_left <= 0
