"""Whether a PASS is still for the present content.

A PASS belongs to the digest that was judged. Where that cannot be compared with the working
tree's, the PASS stays "not checked", and is never shown as current.
"""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.views import Judged
from xreview_tui.snapshot.git import Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content

J = TypeVar("J", bound=Judged)


def can_go_stale(judged: Judged) -> bool:
    return judged.verdict == "PASS" and judged.judged_digest is not None


def digest_if_readable(ctx: Context) -> str | None:
    try:
        return content.present(ctx).digest()
    except (XreviewError, OSError):
        return None  # A listing must still work, and says "not checked". `check` names the cause.


def held_against(judged: J, digest: str | None) -> J:
    if digest is None or not can_go_stale(judged):
        return judged
    return replace(judged, stale=judged.judged_digest != digest)


def with_staleness(ctx: Context, verdicts: Sequence[J]) -> list[J]:
    """Reads the whole project, once, if any of them is a PASS."""
    digest = digest_if_readable(ctx) if any(map(can_go_stale, verdicts)) else None
    head = None
    if digest and any(judged.committed and can_go_stale(judged) for judged in verdicts):
        head = (commit := Git(ctx.root).commit("HEAD")) and content.committed(ctx, commit).digest()
    return [held_against(judged, head if judged.committed else digest) for judged in verdicts]
