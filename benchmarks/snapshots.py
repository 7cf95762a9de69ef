"""Snapshot, sync, check and close on trees of real source files."""

import json
import shutil
import statistics
import sysconfig
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

from benchmarks.harness import (
    BARE_PYTHON,
    XREVIEW,
    Row,
    command,
    interleaved,
    milliseconds,
    peak_megabytes,
    scratch_project,
)
from tests.rig.project import Project

SIZES = {5_000: 5, 50_000: 3}  # files, and runs
LATER = ("start", "--author", "claude", "--review-id")


def fill(project: Project, count: int) -> list[Path]:
    """The standard library's own modules, repeated, each with a last line of its own."""
    library = Path(sysconfig.get_path("stdlib"))
    names = sorted(
        path.relative_to(library)
        for path in library.rglob("*.py")
        if not {"site-packages", "test"} & set(path.parts[len(library.parts) :])
    )
    files = [
        project.write(f"copy{n // len(names)}/{name}", (library / name).read_bytes() + b"#%d\n" % n)
        for n, name in zip(range(count), cycle(names), strict=False)
    ]
    project.git("config", "gc.auto", "0")
    project.git("-c", "core.bigFileThreshold=1", "add", "-A")  # Straight into one pack.
    project.git("commit", "-qm", "sources")
    time.sleep(1.1)  # Until then git itself would distrust its index.
    project.git("status")
    return files


def measure() -> Iterator[Row]:
    for count, runs in SIZES.items():
        with scratch_project() as project:
            yield from _rows(project, count, runs)


def _small_reviews(runs: int) -> list[float]:
    with scratch_project() as project:
        starts = ([XREVIEW, *LATER, f"r{run}"] for run in range(runs + 1))
        return [milliseconds(command(start, project.root)) for start in starts][1:]


def _rows(project: Project, count: int, runs: int) -> Iterator[Row]:
    files, root, other = fill(project, count), project.root, str(project.base / "other")
    samples: dict[str, list[float]] = {}

    def timed(name: str, *argv: str) -> None:
        command([shutil.which("sync", path="/usr/bin:/bin") or "sync"], root)()
        samples.setdefault(name, []).append(milliseconds(command(list(argv), root)))

    def edit(mark: str, edited: int) -> None:
        for file in files[:: count // edited]:
            file.write_bytes(file.read_bytes() + f"# {mark}\n".encode())

    for run in range(runs):
        timed("worktree", "git", "worktree", "add", "--detach", other)
        timed("rm", "rm", "-rf", other)
        project.git("worktree", "prune")
        edit(f"before {run}", 10)
        shutil.rmtree(project.state / "cache", ignore_errors=True)
        start = ("start", "--author", "claude", "--review-id", f"r{run}", "--detach")
        timed("snapshot", XREVIEW, *start)
        project.json("wait", f"r{run}")
        edit(f"after {run}", 1)
        timed("sync", XREVIEW, "sync", f"r{run}")
        timed("close", XREVIEW, "close", f"r{run}")
        if count == min(SIZES):
            edit(f"later {run}", 1)
            timed("later", XREVIEW, *LATER, f"later{run}")
            project.json("close", f"later{run}")

    large, files_text = count == max(SIZES), f"{count:,} files"
    work, baseline = f"first snapshot, {files_text}", "git worktree add"
    yield Row(work, samples["snapshot"], "ms", baseline, samples["worktree"], 0.6 if large else 0.8)
    if not large:
        small = statistics.median(_small_reviews(runs))
        added = [sample - small for sample in samples["later"]]
        yield Row(
            f"what {files_text} add to a later review",
            added,
            "ms",
            baseline,
            samples["worktree"],
            1,
        )
    work = f"`sync` after one edit, {files_text}"
    yield Row(
        work, samples["sync"], "ms", "first snapshot", samples["snapshot"], 0.15 if large else None
    )
    yield Row(
        f"`close`, {files_text}",
        samples["close"],
        "ms",
        "rm -rf",
        samples["rm"],
        1.2 if large else None,
    )

    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    project.commit()
    gate = [XREVIEW, "gate", "--author", "claude", "--close"]
    yield Row(f"peak memory of `gate`, {files_text}", [peak_megabytes(gate, root)], "MB")
    time.sleep(2.1)  # Until then a file stays out of xreview's own index.
    project.git("status")
    project.json("finish")
    head, pushed = project.git("rev-parse", "HEAD", "HEAD~").split()
    update = f"refs/heads/main {head} refs/heads/main {pushed}\n".encode()
    works = {
        "`check`": command([XREVIEW, "check"], root),
        "`finish` with nothing new": command([XREVIEW, "finish"], root),
        "the push hook": command([XREVIEW, "hook", "pre-push", "origin"], root, 0, update),
    }
    baselines = (command(argv, root) for argv in (["git", "status", "--porcelain"], BARE_PYTHON))
    status, bare, *ours = interleaved(9, *baselines, *works.values())
    both = [a + b for a, b in zip(status, bare, strict=True)]
    for work, times in zip(works, ours, strict=True):
        target = (2 if "hook" in work else 1.5) if large else None
        yield Row(f"{work}, {files_text}", times, "ms", "git status + python", both, target)
    if large:
        yield from _agent_hooks(project, files_text)


def _agent_hooks(project: Project, files_text: str) -> Iterator[Row]:
    """As a person's `init --yes` leaves them, so each request is filed too."""
    project.json("init", "--yes", person=True)
    said = json.dumps({"session_id": "s", "cwd": str(project.root), "prompt": "Go on."}).encode()

    def settled(work: Callable[[], None]) -> float:
        taken = milliseconds(work)
        project.assert_no_process_is_left()  # The filing goes on after the hook has answered.
        return taken

    events = ("prompt", "stop")
    hooks = [
        command([XREVIEW, "hook", e, "--agent", "claude"], project.root, 0, said) for e in events
    ]
    works = [command(BARE_PYTHON, project.root), *hooks]
    bare, *ours = zip(*([*map(settled, works)] for _ in range(15)), strict=True)
    for event, times in zip(events, ours, strict=True):
        yield Row(f"`hook {event}`, {files_text}", [*times], "ms", "python -c pass", [*bare], 3)
