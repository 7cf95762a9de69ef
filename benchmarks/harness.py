"""What every benchmark shares: a scratch project, repeated timing, and the row that it reports."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from tests.rig.project import Project, clean_environment

XREVIEW = str(Path(sys.executable).with_name("xreview"))
BARE_PYTHON = [sys.executable, "-c", "pass"]


@dataclass(frozen=True)
class Row:
    """With a baseline, `target` bounds the ratio of the medians; without one, the median itself."""

    work: str
    samples: list[float]
    unit: str = "ms"
    baseline: str = ""
    baseline_samples: list[float] | None = None
    target: float | None = None

    @property
    def figure(self) -> float:
        scale = statistics.median(self.baseline_samples) if self.baseline_samples else 1
        return statistics.median(self.samples) / scale

    def _spread(self, samples: list[float]) -> str:
        def number(value: float) -> str:
            return f"{value:,.0f}" if abs(value) >= 20 else f"{value:.2g}"

        spread = f" ({number(min(samples))} to {number(max(samples))})" if len(samples) > 1 else ""
        return f"{number(statistics.median(samples))} {self.unit}{spread}"

    def __str__(self) -> str:
        baseline = ratio = target = ""
        if self.baseline_samples:
            baseline = f"{self.baseline}: {self._spread(self.baseline_samples)}"
            ratio = f"{self.figure:.2f}"
        if self.target is not None:
            bound = f"{self.target:g}{'' if ratio else ' ' + self.unit}"
            target = f"{bound}: {'met' if self.figure <= self.target else 'MISSED'}"
        return f"| {self.work} | {self._spread(self.samples)} | {baseline} | {ratio} | {target} |"


@contextmanager
def scratch_project() -> Iterator[Project]:
    """The tests' throwaway project, with its own home and ledger and with stand-in reviewers."""
    with tempfile.TemporaryDirectory(prefix="xreview-bench-") as folder:
        base = Path(folder).resolve() / "run"
        with mock.patch.dict(os.environ, clean_environment(base), clear=True):
            project = Project(base)
            try:
                yield project
            finally:
                project.tear_down()


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def command(argv: list[str], cwd: Path, status: int = 0, stdin: bytes = b"") -> Callable[[], None]:
    """A command that must end with `status`, or the time would be that of a failure."""

    def run() -> None:
        done = subprocess.run(argv, cwd=cwd, input=stdin, capture_output=True, check=False)
        if done.returncode != status:
            raise RuntimeError(f"{argv} exited with {done.returncode}: {done.stderr!r}")

    return run


def interleaved(runs: int, *works: Callable[[], object]) -> list[list[float]]:
    """Times the works in turn after one warm-up each, so that drift touches all alike."""
    rounds = [[milliseconds(work) for work in works] for _ in range(runs + 1)][1:]
    return [list(samples) for samples in zip(*rounds, strict=True)]


def peak_megabytes(argv: list[str], cwd: Path) -> float:
    """Measured from a small parent, since a child starts with its parent's peak."""
    script = (
        "import resource as r, subprocess as s, sys;"
        "s.run(sys.argv[1:], check=True, capture_output=True);"
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", script, *argv], cwd=cwd))
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
