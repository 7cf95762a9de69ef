"""Showing the runs of a proof or a fix live, as tool calls in a member's activity."""

import os
import threading
import time
from dataclasses import dataclass, field

from msgspec.structs import replace

from xreview_tui.core.activity import Activity
from xreview_tui.core.proofs import Run
from xreview_tui.core.redaction import redact
from xreview_tui.core.text import one_line
from xreview_tui.runtime.live import LiveState
from xreview_tui.runtime.recorder import Recorder
from xreview_tui.workflow.proofs.execution.scratch import Files, Scratch
from xreview_tui.workflow.queries.signals import live_of
from xreview_tui.workflow.turns.turn_spec import TurnSpec


@dataclass
class InView:
    """A turn's scratch copy, which its members use one at a time."""

    spec: TurnSpec
    scratch: Scratch
    lock: threading.Lock = field(default_factory=threading.Lock)

    def run(
        self, member: str, author: str, name: str, command: str, files: Files, limit: float | None
    ) -> Run:
        sandbox, turn, began = self.spec.sandbox, self.spec.turn.number, time.monotonic()
        seconds = limit or self.scratch.ctx.settings.proof.timeout_sec
        live = LiveState(
            turn=turn,
            reviewer=author,
            phase="running",
            pid=os.getpid(),
            began=began,
            timeout_sec=seconds,
            waiting=one_line(f"running {name}" if name.startswith("the") else f"testing {name}"),
        )
        answered, _ = live_of(sandbox, member, turn)
        if answered:  # What the reviewer did stays on show.
            live.progress, live.files_read = answered.progress, answered.files_read
            live.usage, live.stdout_bytes = answered.usage, answered.stdout_bytes
        with Recorder(sandbox.member_folder(member), live) as recorder, self.lock:
            call, target = time.monotonic_ns(), one_line(f"{name}: {redact(command)}")
            recorder.flush([Activity(time.time(), "call", call, "run", target)])
            run = self.scratch.run(name, command, files, limit)
            status, seconds = "ok" if run.passed else one_line(run.result), time.monotonic() - began
            recorder.flush([Activity(time.time(), "result", call, status=status, seconds=seconds)])
            recorder.live = answered or replace(live, phase="ended", waiting=None)
        return run
