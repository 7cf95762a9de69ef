"""Commands that try to get out of bubblewrap, at files and a server that the test sets up."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.rig.proofs import reviewed
from xreview_tui.runtime.confinement import AccessPolicy, find_confinement
from xreview_tui.workflow.proofs.execution.scratch import Scratch
from xreview_tui.workflow.queries.records import record_named

pytestmark = pytest.mark.slow


@pytest.fixture
def run(confined):
    confined.write(".gitignore", ".venv/\nnotes.txt\n")
    confined.write(".venv/lib/dependency.txt", "installed")
    confined.write("notes.txt", "MARKER")
    confined.write(".env", "MARKER")
    confined.write("AGENTS.md", "rules")
    reviewed(confined)
    ctx = confined.context()
    record = record_named(ctx, "r")
    copy = Scratch(ctx, record.review, record.turns[-1].snapshot, find_confinement(ctx.root))
    return lambda command, limit=None: copy.run("test", command, {}, limit)


def test_it_writes_only_in_a_copy_that_starts_afresh(confined, run):
    outside = [confined.base / "escaped", confined.home / "escaped", confined.state / "escaped"]
    assert run("echo changed > calc.py && mkdir -m 0 locked && cat AGENTS.md").passed
    run("; ".join(f"touch {path}" for path in outside))
    assert not run("touch .venv/lib/added").passed
    assert [path for path in outside if path.exists()] == []
    assert "mean" in run("cat calc.py").output and "mean" in (confined.root / "calc.py").read_text()
    assert "CapEff:\t0000000000000000" in run("cat /proc/self/status").output


def test_it_reads_the_dependencies_and_nothing_private(confined, run, monkeypatch):
    (confined.home / "marker").write_text("MARKER")
    (confined.home / ".local/bin").mkdir(parents=True)
    (confined.home / ".local/bin/tool").write_text("a toolchain")
    (confined.home / ".local/bin/tool").chmod(0o755)
    (confined.home / ".local/share").mkdir()
    (confined.home / ".local/share/login").write_text("MARKER")
    (confined.state / "marker").write_text("MARKER")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{confined.home}/.local/bin:{confined.home}")
    monkeypatch.setenv("SERVICE_LOGIN", "MARKER")
    private = f"~/marker ~/.local/share/login {confined.state}/marker .env notes.txt .git/HEAD"
    said = run(f"cat {private} ~/.local/bin/tool .venv/lib/dependency.txt; env").output
    assert "a toolchain" in said and "installed" in said
    assert "MARKER" not in said and "refs/heads" not in said


def test_it_has_a_loopback_of_its_own_and_not_the_hosts(run):
    connect = "import socket; socket.create_connection(('127.0.0.1', {}))"
    with socket.create_server(("127.0.0.1", 0)) as server:
        refused = run(f'python -c "{connect.format(server.getsockname()[1])}"')
    assert "ConnectionRefusedError" in refused.output
    own = "import socket; s = socket.create_server(('127.0.0.1', 0)); "
    assert run(f'python -c "{own}{connect.format("s.getsockname()[1]")}"').passed


def test_it_ends_at_its_limits_and_leaves_no_child(run):
    detach = "python -c 'import os, time; os.fork() or (os.setsid(), time.sleep(987))' >/dev/null"
    assert run(detach).passed
    assert "did not finish" in run(f"{detach}; trap '' TERM; sleep 987", 1).problem
    crowd = "i=0; while [ $i -lt 600 ]; do sleep 987 & i=$((i + 1)); done; wait"
    assert "processes" in run(crowd).problem
    flood = run("python -c 'while True: print(\"x\" * 99)'")
    assert "printed over" in flood.problem and len(flood.output) < 9000
    commands = [" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])]
    assert [command for command in commands if "sleep" in command and "987" in command] == []


def test_it_holds_for_an_ordinary_user_too(confined):
    user = {"user": "nobody", "extra_groups": []} if os.getuid() == 0 else {}
    top = Path(tempfile.mkdtemp(dir="/tmp"))
    try:
        policy = AccessPolicy(top / "copy", top / "project", top / "copy")
        for folder in (top, policy.copy, policy.project):
            folder.mkdir(exist_ok=True)
            folder.chmod(0o777)
        (top / "marker").write_text("MARKER")
        script = f"PATH=/usr/bin:/bin; cat {top}/marker; touch {top}/escaped; touch written"
        argv = find_confinement(confined.root).argv(policy, script)
        argv[0] = os.path.realpath(argv[0])
        done = subprocess.run(argv, capture_output=True, text=True, check=False, cwd="/", **user)
        assert (policy.copy / "written").exists(), done.stderr
        assert "MARKER" not in done.stdout and not (top / "escaped").exists()
    finally:
        shutil.rmtree(top)
