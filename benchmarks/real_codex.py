"""What `start` adds to the real Codex, on a scripted model. It needs `make test-clients` first."""

from collections.abc import Iterator

from benchmarks.harness import XREVIEW, Row, command, interleaved, scratch_project
from tests.rig.proofs import install
from tests.rig.real import RealCli
from tests.rig.scripts import answer

RUNS = 15


def measure() -> Iterator[Row]:
    with scratch_project() as project, RealCli(project, "codex") as codex:
        turns = (codex.reads("calc.py"), {"verdict": answer("PASS")})
        codex.plays(*turns * (4 * RUNS + 4))
        start = [XREVIEW, "start", "--author", "claude", "--close", "--cold"]
        prompt = project.json(*start[1:], "--dry-run")["prompt"].encode()
        bare = [str(codex.program), "exec", "--json", "--sandbox", "read-only", "-"]
        works = command(start, project.root), command(bare, project.root, 0, prompt)
        ours, theirs = interleaved(RUNS, *works)
        yield Row("`start`, small project, real Codex", ours, "ms", "codex exec", theirs, 1.4)
        install(project, "bwrap")
        project.configure("run = true\n")
        works = command(start, project.root), command([*start, "--no-run"], project.root)
        added = [a - b for a, b in zip(*interleaved(RUNS, *works), strict=True)]
        yield Row("what an unused `run` tool adds, real Codex", added, target=300)
