"""Snapshot, sync, check and close on trees of real source files."""

import shutil
import sysconfig
import time
from collections.abc import Iterator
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


def _rows(project: Project, count: int, runs: int) -> Iterator[Row]:
    files, root, other = fill(project, count), project.root, str(project.base / "other")
    samples: dict[str, list[float]] = {}

    def timed(name: str, *argv: str) -> None:
        command([shutil.which("sync", path="/usr/bin:/bin") or "sync"], root)()
        samples.setdefault(name, []).append(milliseconds(command(list(argv), root)))

    def edit(mark: str) -> None:
        for file in files[:: count // 10]:
            file.write_bytes(file.read_bytes() + f"# {mark}\n".encode())

    for run in range(runs):
        timed("worktree", "git", "worktree", "add", "--detach", other)
        timed("rm", "rm", "-rf", other)
        project.git("worktree", "prune")
        folders = [path.name for path in root.glob("copy*")]
        for name, flags in (("cp -a", "-a"), ("cp -al", "-al")):
            Path(other).mkdir()
            timed(name, "cp", flags, *folders, other)
            shutil.rmtree(other)
        edit(f"before {run}")
        shutil.rmtree(project.state / "cache", ignore_errors=True)
        start = ("start", "--author", "claude", "--review-id", f"r{run}", "--detach")
        timed("snapshot", XREVIEW, *start)
        project.json("wait", f"r{run}")
        edit(f"after {run}")
        timed("sync", XREVIEW, "sync", f"r{run}")
        timed("close", XREVIEW, "close", f"r{run}")

    large, files_text = count == max(SIZES), f"{count:,} files"
    for baseline, target in (("worktree", 0.6), ("cp -a", None), ("cp -al", None)):
        label = "git worktree add" if baseline == "worktree" else baseline
        work = f"first snapshot with digest, {files_text}"
        yield Row(work, samples["snapshot"], "ms", label, samples[baseline], target)
    work = f"`sync` after 10 edits, {files_text}"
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

    gate = [XREVIEW, "gate", "--author", "claude", "--close"]
    yield Row(f"peak memory of `gate`, {files_text}", [peak_megabytes(gate, root)], "MB")
    time.sleep(1.1)
    project.git("status")
    works = ([XREVIEW, "check"], ["git", "status", "--porcelain"], BARE_PYTHON)
    check, status, bare = interleaved(9, *(command(argv, root) for argv in works))
    both = [a + b for a, b in zip(status, bare, strict=True)]
    baseline = "git status + python"
    yield Row(
        f"`check`, nothing changed, {files_text}", check, "ms", baseline, both, 3 if large else None
    )
