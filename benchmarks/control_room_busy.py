"""How fast the control room answers a key and shows an event, with much going on."""

import re
import time
from collections.abc import Iterator

from benchmarks import control_room_rig as rig
from benchmarks.harness import Row, milliseconds, scratch_project
from tests.ui.terminal import Terminal

_PER_REVIEW = 1000


def _key_to_paint(room: Terminal, keys: str, text: str) -> float:
    def press() -> None:
        room.presses(keys)
        room.sees(text)

    took = milliseconds(press)
    room.drains(0.03)
    return took


def _keys() -> Iterator[Row]:
    with scratch_project() as project:
        for number in range(5):
            rig.start_answered(project, f"r{number}", _PER_REVIEW)
        rig.start_running(project, 50)
        with rig.room(project) as room:
            room.sees("50 running")
            room.sees("5,000 findings open")
            _key_to_paint(room, "2", "<r0:0>")
            room.drains(1)
            moves = [_key_to_paint(room, "j", f"<r0:{number}>") for number in range(1, 201)]
            work = "key to paint, 50 running reviews and 5,000 findings, 95th percentile"
            yield Row(work, rig.percentile_95(moves), target=50)
            marks = []
            for number in range(201, 211):
                marks.append(_key_to_paint(room, "mr", f"<r0:{number}>"))
                room.drains(0.5)
            yield Row("the same, both keys of a mark to the next finding", marks)
            yield Row("the same, memory", [rig.resident_megabytes(room)], "MB", target=100)


def _event_delays(room: Terminal, seconds: float) -> list[float]:
    """From the reviewer's write to the first time that its text reaches the terminal."""
    room.drains(2)
    began, delays = time.monotonic_ns(), {}
    while time.monotonic_ns() - began < seconds * 1e9:
        data, now = room.read(1) or b"", time.monotonic_ns()
        for written in map(int, re.findall(rb"t(\d+)\.py", data)):
            if written > began:
                delays.setdefault(written, (now - written) / 1e6)
    if len(delays) < seconds:
        raise RuntimeError(f"only {len(delays)} events were painted")
    return list(delays.values())


def _events() -> Iterator[Row]:
    with scratch_project() as project:
        rig.start_running(project, 5, rig.stream(per_second=0.5))
        with rig.room(project) as room:
            room.sees("5 running")
            room.drains(2)
            work = "control room with five reviews running, each with a tool call every 2 s"
            yield Row(work, rig.cpu_percent([room], 12), "% CPU", target=4)
        rig.start_running(project, 14, rig.stream(per_second=1), prefix="more")
        rig.start_running(project, 1, rig.stream(per_second=8), prefix="watched")
        with rig.room(project) as room:
            room.sees("20 running")
            delays = _event_delays(room, 12)
            work = "event written to event painted, 20 reviews streaming, 95th percentile"
            yield Row(work, rig.percentile_95(delays), target=100)
            yield Row("the same, every event", delays, target=150)
        project.json("close", "--all", "--force")  # These streams have no end.


def measure() -> Iterator[Row]:
    yield from _keys()
    yield from _events()
