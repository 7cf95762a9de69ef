"""The supervisor: its intake and memory, a panel, and the handover to a fallback."""

import json
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.harness import XREVIEW, Row, command, interleaved, milliseconds, scratch_project
from tests.rig.project import Project, until
from tests.rig.scripts import PASSES
from tests.rig.stand_ins import stand_in
from xreview_tui.snapshot.removal import disk_size

STREAMS = Path(__file__).parent.parent / "tests" / "data" / "streams"
EVENTS = 200_000
MEMBER_SEC = (1, 1.5, 2)
START = [XREVIEW, "start", "--author", "human"]


def write_stream(path: Path, recording: str, events: int) -> None:
    """The middle of a real run, over and over, with new ids for its tool calls each time."""
    lines = (STREAMS / recording).read_text().splitlines(keepends=True)
    ends = ("system", "result", "thread.started", "turn.started", "turn.completed")
    middle = [line for line in lines if json.loads(line)["type"] not in ends]
    pieces = re.split(r"(?<=toolu_)|(?<=item_)", "".join(middle))
    with path.open("w") as file:
        for number in range(-(-events // len(middle))):
            file.write(f"{number}x".join(pieces))


def pouring(path: Path, times: int = 1) -> list[str]:
    return ["python", f"for _ in range({times}): assert not os.system('cat {path}')"]


def json_loop(path: Path) -> None:
    with path.open("rb") as lines:
        for line in lines:
            json.loads(line)


def intake(project: Project, name: str, stream: Path) -> Row:
    """The attempt's whole time, with the reviewer's start and the writing of the logs."""
    stand_in(project, name).plays([pouring(stream), *PASSES])
    ours, theirs = [], []
    for _ in range(3):
        review = project.json("start", "--author", "human", "--reviewer", name, "--close")
        assert review["runtime"]["progress"]["raw_events"] >= EVENTS
        ours.append(review["attempts"][0]["elapsed_sec"] * 1000)
        theirs.append(milliseconds(lambda: json_loop(stream)))
    work = f"supervisor taking in {EVENTS:,} events of {name}"
    return Row(work, ours, "ms", "`json.loads` loop", theirs, 1.5)


def resident(project: Project, stream: Path, times: int) -> float:
    """The most that was seen while the events came in, in MB."""
    name, latch = f"memory{times}", project.latch()
    project.codex.plays([pouring(stream, times), latch.step, *PASSES])
    project.start(name, "--detach", "--close")
    pid = until(lambda: project.json("status", name)["runtime"]["supervisor_pid"])
    supervisor, most = psutil.Process(pid), 0
    log = project.sandbox(name) / "stdout.jsonl"
    while not log.exists() or log.stat().st_size < times * stream.stat().st_size:
        most = max(most, supervisor.memory_info().rss)
        time.sleep(0.02)
    latch.release()
    project.json("wait", name)
    return most / 1e6


def streams() -> Iterator[Row]:
    with scratch_project() as project:
        stream = project.base / "stream.jsonl"
        write_stream(stream, "claude/partial_messages.jsonl", EVENTS)
        yield intake(project, "claude", stream)
        write_stream(stream, "codex/happy.jsonl", EVENTS)
        yield intake(project, "codex", stream)
        once, tenfold = ([resident(project, stream, times)] for times in (1, 10))
        yield Row(f"supervisor resident, {EVENTS:,} events", once, "MB", target=35)
        work = f"supervisor resident, {10 * EVENTS:,} events"
        yield Row(work, tenfold, "MB", f"at {EVENTS:,}", once, 1.05)


def panel() -> Iterator[Row]:
    with scratch_project() as project:
        for number in range(500):
            project.write(f"src/file{number}.py", f"VALUE = {number}\n" * 400)
        project.commit()
        project.write("change.py", "CHANGED = True\n")
        names = ("claude", "gemini", "codex")
        for name, seconds in zip(names, MEMBER_SEC, strict=True):
            stand_in(project, name).plays([["python", f"os.system('sleep {seconds}')"], *PASSES])
        three, one = ([*START, "--reviewer", seats] for seats in (",".join(names), names[-1]))
        together, alone = interleaved(3, command(three, project.root), command(one, project.root))
        slowest = f"its slowest member ({MEMBER_SEC[-1]} s) alone"
        yield Row("a panel of three", together, "ms", slowest, alone, 1.15)
        sizes = []
        for name, argv in (("three", three), ("one", one)):
            subprocess.run(
                [*argv, "--review-id", name], cwd=project.root, check=True, capture_output=True
            )
            sizes.append(
                [sum(map(disk_size, (project.sandbox(name), project.workspace(name)))) / 1e6]
            )
        yield Row("a panel of three on disk", sizes[0], "MB", "one review", sizes[1], 1.15)


def handover() -> Iterator[Row]:
    """From the last act of the reviewer that fails to the first of the next one."""
    with scratch_project() as project:
        stamps = project.base / "stamps"
        stamp = f"import time; print(time.monotonic(), file=open({str(stamps)!r}, 'a'), flush=True)"
        overloaded = ["stdout", (STREAMS / "codex/server_error.jsonl").read_text()]
        project.codex.plays([["silent"], overloaded, ["python", stamp], ["exit", 1]])
        project.claude.plays([["before", stamp], *PASSES])
        for _ in range(7):
            review = project.json("start", "--author", "human", "--close")
            assert [a["outcome"] for a in review["attempts"]] == ["provider_error", "completed"]
        times = list(map(float, stamps.read_text().split()))
        gaps = [(b - a) * 1000 for a, b in zip(times[::2], times[1::2], strict=True)]
        yield Row("a failed reviewer hands over", gaps, target=1000)


def measure() -> Iterator[Row]:
    yield from streams()
    yield from panel()
    yield from handover()
