"""Whether a PASS is still for the present content.

A PASS belongs to the digest that was judged. Where that cannot be compared with the working
tree's, the PASS stays "not checked", and is never shown as current.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.views import Judged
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


class Digests(Struct, frozen=True):
    """Of the content as it is now. None where it is not known."""

    working_tree: str | None = None
    head: str | None = None


def read_digests(ctx: Context, with_head: bool) -> Digests:
    digest, head = digest_if_readable(ctx), None
    if digest and with_head:
        with suppress(XreviewError, OSError):  # As above.
            head = content.committed(ctx, "HEAD").digest()
    return Digests(digest, head)


def held_against(judged: J, now: Digests) -> J:
    digest = now.head if judged.committed else now.working_tree
    if digest is None or not can_go_stale(judged):
        return judged
    return replace(judged, stale=judged.judged_digest != digest)


def with_staleness(ctx: Context, verdicts: Sequence[J]) -> list[J]:
    """Reads the whole project, once, if any of them is a PASS."""
    passes = list(filter(can_go_stale, verdicts))
    now = read_digests(ctx, any(one.committed for one in passes)) if passes else Digests()
    return [held_against(judged, now) for judged in verdicts]
