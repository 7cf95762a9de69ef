"""Each row of the table of agents is all that its agent needs."""

import json
import subprocess

import pytest

from tests.rig.project import XREVIEW
from xreview_tui.core.agents import AGENT_FAMILIES, AGENTS, HOOKS
from xreview_tui.core.families import FAMILIES
from xreview_tui.runtime.caller import detect, of_client


@pytest.mark.parametrize("name", HOOKS)
def test_the_hook_that_is_installed_keeps_its_agent_working(project, name):
    assert f"hook stop --agent {name}" in project.run("install", name, "--dry-run").out
    (project.root / ".review-sandboxes" / "left").mkdir(parents=True)
    given = json.dumps({"session_id": "one", "cwd": str(project.root)})
    argv = [*XREVIEW, "hook", "stop", "--agent", name]
    done = subprocess.run(argv, cwd=project.root, input=given, capture_output=True, text=True)
    if HOOKS[name].reply == "exit_status":
        assert done.returncode == 2 and "close left" in done.stderr
    else:
        reply = json.loads(done.stdout)
        assert "close left" in reply.get("followup_message", reply.get("reason"))
        assert reply.get("decision", "followup") == HOOKS[name].reply


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_is_known_by_each_of_its_variables_and_as_an_mcp_client(project, name):
    assert of_client(f"{name}-client").agents == (name,)
    for variable in AGENTS[name].markers:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(variable, "one")
            assert detect("command line").agents == (name,)


def test_each_family_is_a_known_one():
    assert set(AGENT_FAMILIES.values()) <= set(FAMILIES)
