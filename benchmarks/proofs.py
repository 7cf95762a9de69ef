"""What a proof costs beside its model, on 5,000 files with dependencies."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import XREVIEW, Row, command, interleaved, scratch_project
from benchmarks.snapshots import fill
from tests.rig.proofs import install, proves, reviewed

_FILES, _DEPENDENCY_FILES, _RUNS = 5_000, 10_000, 5


def measure() -> Iterator[Row]:
    with scratch_project() as project:
        install(project, "bwrap")
        (project.rig / "bin" / "python").symlink_to(sys.executable)
        calc = (project.root / "calc.py").rename(project.base / "calc.py")
        project.write(".gitignore", ".venv/\nnode_modules/\n")
        fill(project, _FILES)
        calc.rename(project.root / "calc.py")
        for number in range(_DEPENDENCY_FILES):
            project.write(f"{('.venv', 'node_modules')[number % 2]}/{number // 50}/{number}", "x")
        # The command costs next to nothing, and the same answer serves `ask` as a baseline.
        reviewed(project)
        script = proves()
        script[0][1] |= {"verdict": "PASS", "findings": []}
        prove = command([XREVIEW, "prove", "r", "F-01"], project.root)
        for seconds, model in ((2, "takes 2 s"), (0, "answers at once")):
            project.codex.plays([["python", f"__import__('time').sleep({seconds})"], *script])
            first, again, _, ask = interleaved(
                _RUNS,
                prove,
                prove,
                partial(shutil.rmtree, project.workspace("r").with_name("scratch")),
                command([XREVIEW, "ask", "r", "--question", "?"], project.root),
            )
            proof = project.json("findings", "r")[0]["proof"]
            if proof["outcome"] != "proved":
                raise RuntimeError(f"the time is not that of a proof: {proof}")
            for which, times in (("a review's first proof", first), ("a later proof", again)):
                added = [whole - turn for whole, turn in zip(times, ask, strict=True)]
                yield Row(f"{which}, if the model {model}", added, target=1000)
