"""What a detached supervisor is handed, and how it is started."""

import os
import subprocess
import sys
import tempfile

import msgspec

from xreview_tui.core.ladder import Guard, Reviewer
from xreview_tui.core.receipts import Usage
from xreview_tui.core.reviews import Member
from xreview_tui.core.settings import Settings
from xreview_tui.runtime.caller import Caller
from xreview_tui.runtime.locks import Hold, Run


class Conversation(msgspec.Struct, frozen=True):
    reviewer: str
    session: str | None
    usage: Usage


class Seat(msgspec.Struct, frozen=True, kw_only=True):
    member: Member
    rungs: list[Reviewer]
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
    lock_fd: int
    guard: Guard
    seats: list[Seat]
    changed: list[str]
    close: bool


def launch(job: Job, run: Run, hold: Hold) -> None:
    """The supervisor inherits the lock, so there is no moment in which nobody holds it."""
    run.forget_processes()
    # A file without a name, since a job can hold a profile's keys.
    with tempfile.TemporaryFile(dir=run.log.parent) as handover, run.log.open("wb") as log:
        handover.write(msgspec.msgpack.encode(job))
        handover.seek(0)
        subprocess.run(
            # -P and the working directory keep the project's own modules off the import path.
            [sys.executable, "-P", "-m", "xreview_tui.workflow.detach"],
            cwd=os.sep,
            stdin=handover,
            stdout=log,
            stderr=log,
            pass_fds=(hold.fd,),
            start_new_session=True,
            check=False,  # A supervisor that failed to start shows as dead, with its last words.
        )
