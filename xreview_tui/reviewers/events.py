"""What any reviewer's output comes down to."""

import re
from typing import Literal

from msgspec import Struct

from xreview_tui.core.outcomes import Fault
from xreview_tui.core.receipts import Usage

_READING_PROGRAM = re.compile(
    r"\b(cat|nl|sed|head|tail|awk|diff|show|grep|rg(?! --files)|python3?)\b"
)


class Session(Struct, frozen=True, gc=False):
    id: str


class Model(Struct, frozen=True, gc=False):
    id: str
    evidence: bytes | None = None  # the text that names it, if that is not the present line


class ToolCall(Struct, frozen=True, gc=False):
    id: str
    name: str
    target: str = ""
    reads: bool = False  # it shows the content of files, not only their names


def command_call(call: str, name: str, command: str) -> ToolCall:
    """Return the call of a shell command. Whether it reads is a guess, and no part of coverage."""
    return ToolCall(call, name, command, _READING_PROGRAM.search(command) is not None)


class Excerpt(Struct, frozen=True, gc=False):
    first_line: int
    last_line: int | None
    max_chars: int


class ToolResult(Struct, frozen=True, gc=False):
    id: str
    # "nothing" is a search without a match, or a refused write: neither a read nor a failed one.
    status: Literal["ok", "failed", "nothing"]
    shown: str = ""  # what the model was given
    excerpt: Excerpt | None = None  # in its place, from a CLI that does not print that
    is_provisional: bool = False  # The model may have got less, which only `Received` tells.


class Received(Struct, frozen=True, gc=False):
    """What the model was given by a run's tools, in place of all provisional results."""

    outputs: tuple[str, ...]


class Denial(Struct, frozen=True, gc=False):
    """A call that the CLI refused. Several traces of one denial share its id and count once."""

    id: str | None
    tool: str = ""
    target: str = ""


class Retry(Struct, frozen=True, gc=False):
    reason: str
    attempt: int | None = None
    wait_sec: float | None = None


class Said(Struct, frozen=True, gc=False):
    """Text or thought on the way to an answer."""

    text: str


class Complaint(Struct, frozen=True, gc=False):
    """An error that the CLI reports, and goes on from."""

    text: str


class Spent(Struct, frozen=True):
    """Tokens and cost: `run` for this run alone, and `session` for the conversation so far."""

    run: Usage = Usage()
    session: Usage = Usage()
    server_tools: dict[str, int] | None = None


class Finished(Struct, frozen=True, gc=False):
    """The CLI's own statement that its run is over, with the answer."""

    answer: str


class PromptReceived(Struct, frozen=True, gc=False):
    """Proof of complete input, from a CLI that does not take its prompt on stdin."""


class DenialsCounted(Struct, frozen=True, gc=False):
    """Proof that no denial was missed, from a CLI whose stream leaves some out."""


Event = (
    Session
    | Model
    | ToolCall
    | ToolResult
    | Received
    | Denial
    | Retry
    | Said
    | Complaint
    | Spent
    | Finished
    | PromptReceived
    | DenialsCounted
    | Fault
)
