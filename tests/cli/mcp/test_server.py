"""The MCP server, through the package's own client."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from unittest import mock

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation, ListRootsResult, Root

from tests.rig.project import XREVIEW, until
from tests.rig.proofs import install
from tests.rig.scripts import CALC, FAILS, PASSES, about, answer, finding, says
from xreview_tui.cli.mcp import calls
from xreview_tui.cli.mcp.server import build

pytestmark = pytest.mark.slow  # The package takes a second to import.


class Tools:
    def __init__(self, client):
        self.client = client

    async def once(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def __call__(self, name, **arguments):
        answer = await self.once(name, **arguments)
        while answer["running"]:
            answer = await self.once("wait")
        return answer

    async def refusal(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert result.is_error
        return result.content[0].text


@asynccontextmanager
async def connected(project, name="claude-code", server=None, **options):
    who = Implementation(name=name, version="1")
    async with Client(server or build(str(project.root)), client_info=who, **options) as client:
        yield Tools(client)


async def test_a_whole_task_over_stdio(project):
    stands = says("FAIL", about("F-01", "stands"))
    project.codex.plays(FAILS, stands, says("PASS", about("F-01", "fixed")))
    server = StdioServerParameters(
        command=sys.executable, args=[*XREVIEW[1:], "mcp"], cwd=project.root, env=dict(os.environ)
    )
    async with connected(project, server=server) as call:
        gate = await call("start", task="Add mean()", gate=True)
        assert (gate["review"]["verdict"], gate["review"]["reviewer"]) == ("FAIL", "codex")
        assert (gate["findings"][0]["place"], gate["checkpoint"]) == ("calc.py:3", 1)
        debated = await call("debate", finding="F-01", position="It is never empty.")
        assert debated["findings"][0]["debate"][0]["status"] == "stands"
        await call("mark", findings=["F-01"], mark="refuted", note="My word.")
        assert [found["id"] for found in (await call("findings"))["findings"]] == ["F-01"]
        assert not (await call("complete"))["readiness"]["completed"]

        project.write("calc.py", CALC + "# Fixed.\n")
        fixed = await call("recheck")
        assert (fixed["review"]["verdict"], fixed["findings"]) == ("PASS", [])
        assert [found["id"] for found in fixed["settled"]] == ["F-01"]
        assert (await call("close"))["checkpoint"] == 0
        assert (await call("check"))["readiness"]["ok"]
        assert (await call("complete"))["readiness"]["completed"]


async def test_finish_a_fix_and_finish(project, monkeypatch):
    monkeypatch.setattr(calls, "PATIENCE_SEC", 600)
    project.codex.plays(FAILS, says("PASS", about("F-01", "fixed")))
    async with connected(project) as call:
        for failed in (await call("finish", task="Add mean()"), await call("finish")):
            assert (failed["completed"], failed["findings"][0]["id"]) == (False, "F-01")
            assert failed["next"].endswith("Then call finish.")
        project.write("calc.py", CALC + "# Fixed.\n")
        done = await call("finish")
    assert (done["completed"], done["checkpoint"], len(project.codex.calls)) == (True, 0, 2)


async def test_its_tools_are_typed_and_name_nothing_to_run_or_to_write(project):
    async with connected(project) as call:
        tools = (await call.client.list_tools()).tools
    names = "finish start recheck wait findings debate prove fix mark close check complete"
    assert [tool.name for tool in tools] == names.split()
    assert all(tool.output_schema and tool.description for tool in tools)
    taken = {name for tool in tools for name in tool.input_schema["properties"]}
    assert not taken & {"check", "trust_checks", "verdict_file", "unconfined", "agent", "model"}


async def test_a_call_that_outlasts_its_time_is_picked_up_by_wait(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    with mock.patch.object(calls, "PATIENCE_SEC", 0.05):
        async with connected(project) as call:
            assert (await call.once("start", task="Add mean()"))["running"]
            latch.reached()
            for _ in range(3):
                assert (await call.once("wait"))["running"]
            latch.release()
            assert (await call("wait"))["review"]["verdict"] == "PASS"


@pytest.mark.parametrize("client", ["opencode", "github-copilot-developer", "something-new"])
async def test_a_client_that_can_run_any_model_has_to_name_it(project, client):
    project.configure('author = "human"\n')
    async with connected(project, client) as call:
        assert "author_unknown" in await call.refusal("start", task="Add mean()")
        review = (await call("start", task="Add mean()", author="gpt-5"))["review"]
    assert review["reviewer"] == "claude"


async def test_its_caller_is_an_agent_in_one_project(project):
    project.configure("approve = true\n")
    async with connected(project) as call:
        assert "neither in the project" in await call.refusal("start", task="x", plan="/etc/hosts")
        proposed = await call("start", task="Add mean()")
    assert proposed["review"]["state"] == "proposed" and "xreview approve" in proposed["next"]
    assert project.codex.calls == []


async def test_a_check_runs_confined_or_not_at_all(project):
    install(project, "bwrap")
    outside = project.home / "written"
    project.configure(f'[[check]]\ncommand = "cat calc.py; touch {outside} .git/x; exit 1"\n')
    async with connected(project) as call:
        assert "def mean" in await call.refusal("start", task="Add mean()", gate=True)
        (project.rig / "bin" / "bwrap").unlink()
        assert "have to run confined" in await call.refusal("start", task="Add mean()", gate=True)
    assert not outside.exists() and not (project.root / ".git/x").exists()


async def test_a_review_without_an_answer_does_not_read_as_no_findings(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    project.json("start", "--author", "claude", "--review-id", "r", "--detach")
    latch.reached()
    async with connected(project) as call:
        assert (await call.once("findings", review_id="r"))["running"]
        project.run("cancel", "r")
        assert (await call.once("findings", review_id="r"))["review"]["failure"]


async def test_a_check_cannot_read_a_home_that_is_a_link_into_a_readable_folder(project):
    install(project, "bwrap")
    disk = project.base / "disk"
    disk.mkdir()
    project.home.symlink_to(project.home.rename(disk / "home"))
    (project.home / "login").write_text("the-login-was-read\n")
    check = f"cat calc.py {disk}/home/login; exit 1"
    project.configure(f'[proof]\nreadable = ["{disk}"]\n[[check]]\ncommand = "{check}"\n')
    async with connected(project) as call:
        printed = await call.refusal("start", task="Add mean()", gate=True)
    assert "def mean" in printed and "the-login-was-read" not in printed


async def test_findings_does_not_read_as_clean_without_a_current_verdict(project):
    project.codex.plays([["exit", 1]], PASSES)
    project.start("r", "--reviewer", "codex", code=3)
    async with connected(project) as call:
        assert "No all-clear: r failed" in (await call("findings"))["next"]
        assert (await call("recheck", review_id="r"))["next"] == "Call close."
        assert (await call("findings"))["next"] == ""
        project.write("calc.py", CALC + "# Edited.\n")
        for tool in ("findings", "wait"):
            answer = await call(tool, review_id="r")
            assert answer["review"]["stale"] and answer["review"]["verdict_text"] == "PASS (stale)"
            assert "Call recheck" in answer["next"]


async def test_check_has_the_caveats_of_the_command(project):
    project.git("switch", "-qc", "other")
    project.commit()
    project.json("override", "--reason", "x", person=True)
    project.git("switch", "-q", "main")
    async with connected(project) as call:
        readiness = (await call("check"))["readiness"]
    assert readiness["other_branches"] == ["other"]
    assert readiness["caveats"][0] in project.run("check").out


async def test_an_unknown_argument_is_refused_and_nothing_starts(project):
    async with connected(project) as call:
        said = await call.refusal("start", task="Add mean()", is_gate=True)
        assert "bad_arguments" in said and "is_gate" in said and "Did you mean gate?" in said
        assert "It takes: nothing" in await call.refusal("complete", force=True)
    assert project.codex.calls == [] and project.json("list") == []


async def test_each_tool_says_whether_it_reads_destroys_or_reaches_a_provider(project):
    async with connected(project) as call:
        tools = (await call.client.list_tools()).tools

    def having(hint):
        assert all(getattr(tool.annotations, hint) is not None for tool in tools)
        return {tool.name for tool in tools if getattr(tool.annotations, hint)}

    assert having("read_only_hint") == having("idempotent_hint") == {"wait", "findings", "check"}
    assert having("destructive_hint") == {"finish", "mark", "close", "complete"}
    assert having("open_world_hint") == {"finish", "start", "recheck", "debate", "prove", "fix"}


class Wire:
    """A client that writes the protocol itself, so that it chooses when to cancel or to leave."""

    def __init__(self, server):
        self.server = server
        who = {"name": "claude-code", "version": "1"}
        self.send("initialize", 0, protocolVersion="2025-06-18", capabilities={}, clientInfo=who)
        self.answer(0)
        self.send("notifications/initialized")

    def send(self, method, number=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        message |= {} if number is None else {"id": number}
        print(json.dumps(message), file=self.server.stdin, flush=True)

    def call(self, number, tool, **arguments):
        self.send("tools/call", number, name=tool, arguments=arguments)

    def cancel(self, number):
        self.send("notifications/cancelled", requestId=number)
        self.send("ping", "after")
        self.answer("after")

    def answer(self, number):
        messages = map(json.loads, self.server.stdout)
        return next(message["result"] for message in messages if message.get("id") == number)

    def settle(self):
        """Calls take effect in order, so all earlier ones have by the time that this answers."""
        self.call("last", "check")
        return self.answer("last")


@pytest.fixture
def wire(project):
    with project.spawn("mcp", stdin=subprocess.PIPE) as server:
        yield Wire(server)
        project.release_latches()
        server.stdin.close()


@pytest.mark.parametrize("tool", ["finish", "start", "recheck", "debate"])
def test_a_cancelled_call_stops_its_reviewer(project, wire, tool):
    latch = project.latch()
    if tool in ("recheck", "debate"):
        project.codex.plays(FAILS)
        project.start("r")
        project.write("calc.py", CALC + "# Edited.\n")
    project.codex.plays([latch.step, *PASSES])
    given = {"start": {"task": "Add mean()"}, "debate": {"finding": "F-01", "position": "No."}}
    wire.call(1, tool, **given.get(tool, {}))
    reviewer = latch.reached()
    wire.cancel(1)
    wire.settle()
    (review,) = project.json("list")
    assert review["failure"]["code"] == "cancelled"
    assert reviewer not in [process.pid for process in project.processes()]


def test_a_gate_that_is_cancelled_during_its_checks_asks_no_model(project, wire):
    install(project, "bwrap")
    project.write(".gitignore", "*.flag\n")
    check = "touch began.flag; until [ -e go.flag ]; do sleep 0.05; done"
    project.configure(f'[[check]]\ncommand = "{check}"\n')
    wire.call(1, "start", task="Add mean()", gate=True)
    until((project.root / "began.flag").exists)
    wire.cancel(1)
    project.write("go.flag", "")
    assert wire.settle()["structuredContent"]["checkpoint"] == 0
    assert project.codex.calls == [] and project.json("list") == []


def test_a_cancelled_wait_stops_nothing(project, wire):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    project.start("r", "--detach")
    latch.reached()
    wire.call(1, "wait")
    wire.cancel(1)
    wire.settle()
    latch.release()
    assert project.json("wait", "r")["verdict"] == "PASS"


def test_a_review_outlives_a_client_that_only_goes_away(project, wire):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    wire.call(1, "start", task="Add mean()")
    latch.reached()
    wire.server.stdin.close()
    assert wire.server.wait() == 0
    latch.release()
    assert project.json("wait", "last")["verdict"] == "PASS"


def in_cursor(project, directory, *folders):
    async def roots(_):
        return ListRootsResult(roots=[Root(uri=folder.as_uri()) for folder in folders])

    options = {"list_roots_callback": roots, "mode": "legacy"} if folders else {}
    return connected(project, "cursor-vscode", build(directory), **options)


@pytest.mark.parametrize("directory", [".", "HOME", "${workspaceFolder}"])
async def test_cursors_server_in_the_home_folder_serves_the_open_project(
    project, monkeypatch, directory
):
    monkeypatch.chdir(project.home)
    project.start("mine")
    directory = directory.replace("HOME", str(project.home))
    async with in_cursor(project, directory, project.root) as call:
        assert (await call("check"))["checkpoint"] == 1
    async with in_cursor(project, directory) as call:
        assert "did not say which project" in await call.refusal("check")
        monkeypatch.setenv("WORKSPACE_FOLDER_PATHS", str(project.root))
        assert (await call("check"))["checkpoint"] == 1


@pytest.mark.parametrize("protocol", [{"mode": "legacy"}, {}])
async def test_each_call_goes_to_the_clients_present_root(project, monkeypatch, protocol):
    monkeypatch.chdir(project.root)
    project.start("mine")
    project.git("worktree", "add", "-q", "../second")
    folders = [project.root]

    async def roots(_):
        return ListRootsResult(roots=[Root(uri=folder.as_uri()) for folder in folders])

    options = {"list_roots_callback": roots, **protocol}
    async with connected(project, server=build("."), **options) as call:
        assert (await call("check"))["checkpoint"] == 1
        folders.insert(0, project.base / "second")
        assert (await call("check"))["checkpoint"] == 0


async def test_of_several_projects_in_cursor_none_is_guessed(project):
    async with in_cursor(project, ".", project.rig, project.root) as call:
        assert "Several projects" in await call.refusal("start", task="Add mean()")
    async with in_cursor(project, str(project.root), project.rig, project.root) as call:
        assert (await call("check"))["checkpoint"] == 0


def test_only_the_projects_own_file_gives_cursor_a_folder(project):
    for scope, top in {"--user": project.home, "--project": project.root}.items():
        project.json("install", "cursor", scope)
        named = "${workspaceFolder}" in (top / ".cursor/mcp.json").read_text()
        assert named == (scope == "--project")


async def test_wait_gives_no_old_answer_that_was_never_fetched(project, instant):
    async with connected(project) as call:
        with mock.patch.object(calls, "PATIENCE_SEC", 0):
            assert (await call.once("check"))["running"]
        assert (await call("finish"))["completed"]
        project.write("calc.py", CALC + "# Later.\n")
        instant.says = answer("FAIL", finding())
        with mock.patch.object(calls, "PATIENCE_SEC", 0):
            assert (await call.once("finish"))["running"]
        assert (await call("wait"))["review"]["verdict"] == "FAIL"


async def test_finish_does_not_wait_for_a_persons_recheck(project):
    latch = project.latch()
    project.codex.plays(FAILS, [latch.step, *PASSES])
    project.start("r", "--mode", "gate", code=1, person=True)
    project.write("calc.py", CALC + "# Fixed.\n")
    project.json("recheck", "r", "--detach", person=True)
    latch.reached()
    async with connected(project) as call:
        assert "r is still running, and is left alone" in (await call.once("finish"))["next"]
