"""One step of a running reviewer, as it is logged and shown."""

from typing import Literal

from msgspec import Struct


class Activity(Struct, frozen=True, omit_defaults=True, gc=False):
    """One line of activity.ndjson. `target` is cut short and redacted."""

    at: float
    kind: Literal["attempt", "call", "result", "denial", "retry", "said", "error", "ended"]
    call: int | None = None  # pairs a result or a denial with its call, within one attempt
    tool: str = ""
    target: str = ""
    status: str = ""
    seconds: float | None = None
    characters: int | None = None
