"""What `start` adds to the real Codex, on a scripted model. It needs `make test-clients` first."""

from collections.abc import Iterator

from benchmarks.harness import XREVIEW, Row, command, interleaved, scratch_project
from tests.rig.real import RealCli
from tests.rig.scripts import answer

RUNS = 15


def measure() -> Iterator[Row]:
    with scratch_project() as project, RealCli(project, "codex") as codex:
        turns = (codex.reads("calc.py"), {"verdict": answer("PASS")})
        codex.plays(*turns * (2 * RUNS + 2))
        start = [XREVIEW, "start", "--author", "claude", "--close", "--cold"]
        prompt = project.json(*start[1:], "--dry-run")["prompt"].encode()
        bare = [str(codex.program), "exec", "--json", "--sandbox", "read-only", "-"]
        works = command(start, project.root), command(bare, project.root, 0, prompt)
        ours, theirs = interleaved(RUNS, *works)
        yield Row("`start`, small project, real Codex", ours, "ms", "codex exec", theirs, 1.4)
