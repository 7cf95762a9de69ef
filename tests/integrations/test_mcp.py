"""The MCP server, through the package's own client."""

import os
import sys
from contextlib import asynccontextmanager
from unittest import mock

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from tests.proofs.scripts import install
from tests.rig.project import XREVIEW
from tests.rig.scripts import CALC, FAILS, PASSES, about, says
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
async def connected(project, name="claude-code", server=None):
    who = Implementation(name=name, version="1")
    async with Client(server or build(str(project.root)), client_info=who) as client:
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


async def test_its_tools_are_typed_and_name_nothing_to_run_or_to_write(project):
    async with connected(project) as call:
        tools = (await call.client.list_tools()).tools
    names = "start recheck wait findings debate prove fix mark close check complete"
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
