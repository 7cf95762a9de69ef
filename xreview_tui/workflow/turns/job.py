"""What a detached supervisor is handed, and how it is started."""

import msgspec

from xreview_tui.core.family_rule import FamilyRule, Reviewer
from xreview_tui.core.receipts import Usage
from xreview_tui.core.reviews import Member
from xreview_tui.core.settings import Settings
from xreview_tui.runtime.caller import Caller
from xreview_tui.runtime.locks import HeldLock, RunFiles
from xreview_tui.workflow.turns.detach import hand_over


class Conversation(msgspec.Struct, frozen=True):
    reviewer: str
    session: str | None
    usage: Usage


class Assignment(msgspec.Struct, frozen=True, kw_only=True):
    member: Member
    candidates: list[Reviewer]
    prompt: str  # for a reviewer that knows nothing yet
    resumed_prompt: str | None
    material_inline: bool
    conversation: Conversation | None


class Job(msgspec.Struct, frozen=True, kw_only=True):
    root: bytes
    home: bytes
    settings: Settings
    caller: Caller
    review_uid: int
    rule: FamilyRule
    assignments: list[Assignment]
    changed: list[str]
    close: bool


def launch(job: Job, run: RunFiles, lock: HeldLock) -> None:
    """A supervisor that fails to start shows as dead, with its last words."""
    run.forget_processes()
    with run.log.open("wb") as log:
        hand_over(msgspec.msgpack.encode(job), lock.fd, log.fileno())
