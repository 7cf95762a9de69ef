"""Whether a PASS is still for the present content.

A PASS belongs to the digest that was judged. Each function that makes a view compares that with the
project's, unless its caller passes other digests as `now`. With `NOT_READ`, or where the project
cannot be read, the PASS stays "not checked", and is never shown as current.
"""

from typing import TypeVar

from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.views import Judged
from xreview_tui.workflow.context import Context

J = TypeVar("J", bound=Judged)


class Digests:
    """The digests of the working tree and of HEAD. None is one that is not known."""

    def __init__(self, working_tree: str | None = None, head: str | None = None) -> None:
        self._working_tree, self._head = working_tree, head

    def of(self, committed: bool) -> str | None:
        """Return HEAD's digest if `committed`, and else the working tree's."""
        return self._head if committed else self._working_tree


NOT_READ = Digests()


class PresentDigests(Digests):
    """The project's digests as it is now. Each is read once, when it is first needed."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._known: dict[bool, str | None] = {}

    def of(self, committed: bool) -> str | None:
        if committed not in self._known:
            self._known[committed] = self._read(committed)
        return self._known[committed]

    def _read(self, committed: bool) -> str | None:
        from xreview_tui.workflow.queries import content  # `status` should not pay for it.

        try:
            if committed:
                return content.committed(self._ctx, "HEAD").digest()
            return content.present_digest(self._ctx)
        except (XreviewError, OSError):
            return None  # A listing must still work. `check` names the cause.


def can_go_stale(judged: Judged) -> bool:
    """Whether it is a PASS for a whole tree, which has a digest to compare."""
    return judged.verdict == "PASS" and judged.judged_digest is not None


def compared(judged: J, now: Digests) -> J:
    """Return it with `stale` set, if it is a PASS and `now` knows the digest to compare."""
    if not can_go_stale(judged) or (digest := now.of(judged.committed)) is None:
        return judged
    return replace(judged, stale=judged.judged_digest != digest)
