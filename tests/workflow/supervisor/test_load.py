"""Many at once, and too much at once."""

import json
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.rig.bench import PASS, READ
from tests.rig.scripts import FAILS, PASSES, finding, says
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Request
from xreview_tui.workflow.reviews import follow_ups
from xreview_tui.workflow.reviews.start import start
from xreview_tui.workflow.turns import waiting

pytestmark = pytest.mark.slow

MARKS = 8
MARKER = f"""
import sys
from xreview_tui.cli.dispatch import run
for number in range({MARKS}):
    note = f"{{sys.argv[1]}}.{{number}}"
    assert run(["mark", "r", f"F-0{{number % 2 + 1}}", "refuted", "--note", note]) == 0
    sys.stdin.read(1)
"""


def request(name):
    return Request(review_id=name, authors=("claude",), reviewers=("codex",))


def race(project, work):
    """Runs `work` twice at once. Returns who won, and the code that refused the other."""
    barrier = Barrier(2)

    def entrant(_):
        ctx = project.context()
        barrier.wait()
        try:
            work(ctx)
        except XreviewError as refusal:
            return refusal.code
        return "won"

    with ThreadPoolExecutor(2) as pool:
        return sorted(pool.map(entrant, range(2)))


def test_32_reviews_at_once_with_8_processes_marking(bench):
    project, latch = bench.project, bench.project.latch()
    bench.gate(says("FAIL", finding(), finding("another", line=1, quote="def mean")))
    project.codex.plays([latch.step, *FAILS])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    markers = [
        subprocess.Popen([sys.executable, "-c", MARKER, str(number)], cwd=project.root, **pipes)
        for number in range(8)
    ]
    names = [f"load{number:02}" for number in range(32)]
    with ThreadPoolExecutor(8) as pool:
        starting = [pool.submit(start, project.context(), request(name)) for name in names]
        for _ in pool.map(lambda future: future.result(), starting[::8]):
            for marker in markers:
                marker.stdin.write(b".")
                marker.stdin.flush()
            assert "dead" not in {review["state"] for review in project.json("list")}
    assert all(future.result().running for future in starting)
    latch.release()  # All 32 now settle while the marks go on.
    for marker in markers:
        marker.stdin.close()
    ended = [waiting.wait(project.context(), name) for name in names]
    for marker in markers:
        with marker:
            assert (marker.stderr.read(), marker.wait()) == (b"", 0)
    assert [view.failure for view in ended if view.failure] == []
    assert {(view.state, view.verdict, len(view.findings)) for view in ended} == {
        ("answered", "FAIL", 1)
    }
    notes = [entry["note"] for found in bench.status()["findings"] for entry in found["history"]]
    wanted = [f"{marker}.{number}" for marker in range(8) for number in range(MARKS)]
    assert sorted(filter(None, notes)) == wanted
    assert project.json("verify")["ok"]
    assert project.json("close", "--all")["checkpoint"] == 0
    bench.assert_no_process_is_left()


def test_of_two_starts_with_one_id_exactly_one_wins(bench):
    outcomes = race(bench.project, lambda ctx: start(ctx, request("r")))
    assert outcomes == ["review_id_taken", "won"]
    assert (bench.wait().json["verdict"], len(bench.reviewer.calls)) == ("PASS", 1)


def test_of_two_attempts_on_one_review_exactly_one_wins(bench):
    bench.gate([READ, PASS])
    latch = bench.project.latch()
    bench.reviewer.plays([latch.step, *PASSES])
    outcomes = race(bench.project, lambda ctx: follow_ups.ask(ctx, "r", "Why?"))
    assert outcomes == ["review_running", "won"]
    latch.release()
    assert len(bench.wait().json["attempts"]) == len(bench.reviewer.calls) == 2


def capped(project, *args, **options):
    """A real `start`, whose every process has 1 GB of address space."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    args = ("start", "--author", "claude", "--reviewer", "codex", "--json", *args)
    with project.spawn(*args, preexec_fn=cap, **options) as caller:
        out, err = caller.communicate()
    assert out, err
    return caller.returncode, json.loads(out)


def sparse(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
class TestUnderAMemoryCap:
    def refused(self, project, *args, **options):
        code, result = capped(project, *args, **options)
        assert (code, project.sandboxes(), project.codex.calls) == (2, [], [])
        return result["error"]["message"] + result["error"]["hint"]

    def test_a_snapshot_over_5_gb(self, project):
        for number in range(560):
            sparse(project.root / "data" / str(number), 9_000_000)
        assert "limits.snapshot_bytes" in self.refused(project)

    def test_too_many_files(self, project):
        project.configure("limits.snapshot_files = 1")
        assert "limits.snapshot_files" in self.refused(project)

    def test_a_question_of_2_gb(self, project):
        with sparse(project.base / "question", 2 * 10**9).open("rb") as question:
            refusal = self.refused(project, "--question-file", "-", stdin=question)
        assert "limits.prompt_chars" in refusal

    def test_a_config_file_of_2_gb(self, project):
        sparse(project.root / ".xreview.toml", 2 * 10**9)
        assert "1 MB" in self.refused(project)

    def test_a_line_without_end(self, project):
        project.codex.plays([["python", "while True: raw('x', 1, 10**6)"]])
        code, review = capped(project)
        assert (code, review["failure"]["code"]) == (3, "output_overflow")
        assert "limits.line_bytes" in review["failure"]["message"]
        project.assert_no_process_is_left()

    def test_too_many_findings(self, project):
        project.codex.plays(says("FAIL", *(finding(f"number {n}") for n in range(1001))))
        code, review = capped(project)
        assert (code, review["findings"]) == (3, [])
        assert "limits.findings" in review["failure"]["message"]
