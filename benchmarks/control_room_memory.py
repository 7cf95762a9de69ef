"""Whether the control room's memory grows: an hour of one tool call a second, played in 40 s."""

from collections.abc import Iterator

from benchmarks import control_room_rig as rig
from benchmarks.harness import Row, scratch_project

_EVENTS, _PER_SECOND = 3600, 100


def measure() -> Iterator[Row]:
    with scratch_project() as project:
        warm, hour = project.latch(), project.latch()
        steps = (
            *(warm.step, rig.stream(_PER_SECOND, _EVENTS // 4), ["read", "warm-end.py"]),
            *(hour.step, rig.stream(_PER_SECOND, _EVENTS), ["read", "hour-end.py"]),
        )
        rig.start_running(project, 1, *steps)
        with rig.room(project) as room:
            room.sees("cat calc.py")
            sizes = []
            for latch, last in ((warm, "warm-end.py"), (hour, "hour-end.py")):
                latch.release()
                room.sees(last)
                sizes.append([rig.resident_megabytes(room)])
        work = f"control room's memory after {_EVENTS:,} more tool calls"
        yield Row(work, sizes[1], "MB", f"after the first {_EVENTS // 4:,}", sizes[0], 1.1)
