"""The `run` tool: its server, and a review with it and without it."""

import json
import os
import subprocess
import sys
import threading

import pytest
from msgspec.structs import replace

from tests.rig.project import until
from tests.rig.proofs import install
from xreview_tui.core.proofs import Run
from xreview_tui.core.reviews import Scope
from xreview_tui.insights.fences import fence_of
from xreview_tui.runtime.live import read_activity
from xreview_tui.runtime.run_tool import RunServer
from xreview_tui.workflow.prepare.other_branch import is_in_this_tree

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3z5A"
# It stands in front of the stand-in for Claude, and makes the calls that a file lists.
CLIENT = """\
import json, os, subprocess, sys
folder = os.path.dirname(__file__)
if "--mcp-config" in sys.argv:
    entry = json.loads(sys.argv[sys.argv.index("--mcp-config") + 1])["mcpServers"]["scratch"]
    commands = json.load(open(folder + "/calls"))
    calls = [{"name": "run", "arguments": {"command": command}} for command in commands]
    asked = [{"id": 0, "method": "tools/list"}]
    asked += [{"id": 1, "method": "tools/call", "params": call} for call in calls]
    lines = "".join(json.dumps(one) + "\\n" for one in asked).encode()
    done = subprocess.run([entry["command"], *entry["args"]], input=lines, capture_output=True)
    open(folder + "/replies", "wb").write(done.stdout)
os.execv(folder + "/claude-itself", ["claude", *sys.argv[1:]])
"""


def call(command, number=1):
    params = {"name": "run", "arguments": {"command": command}}
    return json.dumps({"id": number, "method": "tools/call", "params": params}).encode() + b"\n"


def test_bad_messages_get_errors_and_a_new_connection_gets_only_its_own_replies(tmp_path):
    began, go_on = threading.Event(), threading.Event()

    def runner(command):
        began.set()
        go_on.wait()
        return Run("run", command, 0, command)

    server = RunServer(tmp_path, lambda stopped: runner)
    argv = server.start()
    try:
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
            os.write(first.stdin.fileno(), call("abandoned"))
            began.wait()
            first.kill()
        go_on.set()
        lines = b'no json\n{"method":"notifications/x"}\n{"id":2,"method":"x"}\n' + call(7, 3)
        text = "é\\n %s \n" * 9000
        done = subprocess.run(argv, input=lines + call(text, 4), capture_output=True, check=True)
    finally:
        go_on.set()
        server.stop()

    unknown, mistyped, long = map(json.loads, done.stdout.splitlines())
    assert (unknown["id"], unknown["error"]["code"]) == (2, -32601)
    assert "Nothing ran" in mistyped["result"]["content"][0]["text"]
    assert long["result"]["content"][0]["text"] == f"[exit 0]\n{text}"


@pytest.fixture
def runs(project):
    """Returns a function that reviews with these calls, and returns the view and their replies."""
    install(project, "bwrap")
    folder, program = project.rig / "bin", project.claude.program
    program.rename(folder / "claude-itself")
    program.write_text(f"#!{sys.executable}\n{CLIENT}")
    program.chmod(0o755)
    project.configure("run = true\n")

    def review(commands, *args, name="r"):
        (folder / "calls").write_text(json.dumps(commands))
        view = project.start(name, "--reviewer", "claude", *args, author="human")
        if "--detach" in args:
            return view, []
        replies = map(json.loads, (folder / "replies").read_text().splitlines()[1:])
        return view, [reply["result"]["content"][0]["text"] for reply in replies]

    return review


@pytest.mark.slow
def test_commands_run_confined_on_masked_files_and_are_recorded(project, runs):
    os.environ["ANTHROPIC_API_KEY"] = "the-reviewers-own-key"
    project.write("AGENTS.md", "Be brief.\n")
    project.git("add", "AGENTS.md")
    project.git("commit", "-qm", "rules")
    project.write("README.md", "A changed project.\n")
    project.write("keys.py", f'token = "{TOKEN}"\n')
    project.write("Makefile", "test:\n\ttrue\n")
    commands = [
        "git status --short; git show HEAD:README.md",
        f"echo edited > calc.py; cat keys.py; env; echo {TOKEN[:9]}''{TOKEN[9:]}; exit 3",
        "cat calc.py; i=0; while [ $i -lt 9000 ]; do echo line $((i += 1)); done",
    ]

    view, (git, leaky, long) = runs(commands)

    assert git == "[exit 0]\n A Makefile\n M README.md\n A calc.py\n A keys.py\nA tiny project.\n"
    assert leaky.startswith("[exit 3]\n") and TOKEN not in leaky and "own-key" not in leaky
    assert long.startswith("[exit 0]\nedited\n") and len(long) < 9000
    attempt = view["attempts"][0]
    assert attempt["workspace_unchanged"] and "edited" not in (project.root / "calc.py").read_text()
    assert [ran["exit_code"] for ran in attempt["commands"]] == [0, 3, 0]
    assert attempt["commands"][2]["output"].endswith("line 9000\n")
    assert view["runtime"]["progress"]["tool_calls_by_name"]["run"] == 3
    steps, _ = read_activity(project.sandbox("r") / "activity.ndjson", 0)
    assert [s.status for s in steps if s.kind == "result"][:3] == ["exit 0", "exit 3", "exit 0"]
    prompt = project.json("start", "--author", "codex", "--dry-run")["prompt"]
    assert "Try a BLOCK" in prompt and "\nmake test\n" in prompt
    assert len(list(project.state.rglob("scratch-main"))) == 1
    project.json("close", "r", "--force")
    assert not list(project.state.rglob("scratch-*"))


@pytest.mark.slow
def test_a_commit_from_elsewhere_gets_no_ignored_file_and_no_variable(project, runs):
    project.configure('run = true\nproof.readable = ["data"]\nproof.env = ["FLAVOUR"]\n')
    os.environ["FLAVOUR"] = "mint"
    project.write(".gitignore", "data/\n")
    project.commit()
    project.write("data/rows", "ignored rows\n")
    project.git("switch", "-qc", "theirs")
    project.write("theirs.py", "x = 1\n")
    project.commit()
    project.git("switch", "-q", "main")
    commands = ["cat data/rows; echo $FLAVOUR"]

    _, (own,) = runs(commands, "--commit", "main", name="own")
    _, (other,) = runs(commands, "--commit", "theirs", name="other")

    assert own == "[exit 0]\nignored rows\nmint\n"
    assert "No such file" in other and "mint" not in other
    assert not is_in_this_tree(project.context(), Scope("paths", external=("/elsewhere",)))


@pytest.mark.slow
def test_cancel_ends_a_running_command(project, runs):
    runs(["echo > began; sleep 600"], "--detach")
    until(lambda: list(project.state.rglob("copy/began")), "the command")

    project.run("cancel", "r")

    (ran,) = project.json("status", "r")["attempts"][0]["commands"]
    assert (ran["exit_code"], ran["problem"]) == (None, "it was cancelled")
    project.assert_no_process_is_left()


@pytest.mark.slow
def test_without_the_tool_the_review_goes_on_and_its_fence_differs(project):
    def reviewed(name, *args):
        view = project.start(name, "--reviewer", "claude", *args, author="human")
        assert view["verdict"] == "PASS" and not list(project.state.rglob("scratch-*"))
        return " ".join(view["notices"]), view["attempts"][0]["run_tool"]

    project.configure("run = true\n")
    notice, offered = reviewed("unconfined")
    assert "had no `run` tool" in notice and "not on PATH" in notice and not offered
    install(project, "bwrap")
    notice, offered = reviewed("silent")
    assert "did not connect" in notice and offered
    assert reviewed("flag", "--no-run") == ("", False)
    assert not project.json("recheck", "flag", "--question", "Sure?")["attempts"][-1]["run_tool"]
    project.write(".xreview.toml", "run = false\n")
    assert not reviewed("project")[1]
    project.configure("run = false\n")
    project.write(".xreview.toml", "run = true\n")
    assert not reviewed("user")[1]

    ctx = project.context()
    (silent,) = ctx.ledger.attempts(ctx.ledger.review_named(ctx.project_id, "silent").uid)
    connected = replace(silent, ended=replace(silent.ended, run_tool_failed=False))
    assert "run tool" in str(fence_of(connected)) and "run tool" not in str(fence_of(silent))
