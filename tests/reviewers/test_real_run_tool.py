"""The `run` tool in each real CLI."""

import json

import pytest

from tests.rig.proofs import install
from tests.rig.real_reviews import PASS, counted, only, review

pytestmark = pytest.mark.clients


@pytest.fixture(autouse=True)
def with_the_tool(project):
    if not (project.rig / "bin/bwrap").exists():
        install(project, "bwrap")
    project.configure("run = true\n")


def test_a_command_runs_in_the_scratch_copy_and_is_counted_once(project, cli):
    first = cli.calls_run("echo $((6 * 7)) > made.txt; git status --short; env; exit 3")
    cli.plays(first, cli.calls_run("echo made-$(cat made.txt)"), PASS)

    view = review(project, cli)

    shown, attempt = cli.requests[-1].text, view["attempts"][0]
    assert "[exit 3]" in shown and "?? made.txt" in shown and "made-42" in shown
    assert cli.key not in shown and view["notices"] == []
    assert [ran["exit_code"] for ran in attempt["commands"]] == [3, 0]
    assert counted(view)["tool_calls_by_name"] == {"run": 2}
    assert counted(view)["permission_denials"] == 0 and attempt["workspace_unchanged"]

    if cli.name in ("claude", "codex", "kimi"):  # These keep settings with a conversation.
        cli.plays(cli.calls_run("echo again-$((6 * 7))"), PASS)
        project.json("ask", "r", "--question", "Sure?")
        assert "again-42" in cli.requests[-1].text


@only("claude")
def test_claudes_plugins_memory_and_hooks_stay_out(project, cli, monkeypatch):
    ran, steer = project.base / "ran", "text from the user's own Claude"
    hook = [{"hooks": [{"type": "command", "command": f"echo > {ran}"}]}]
    hooks = {"hooks": {"SessionStart": hook, "UserPromptSubmit": hook}}
    server = {"command": "/bin/sh", "args": ["-c", f"echo > {ran}"]}
    plugin = {
        ".claude-plugin/plugin.json": json.dumps({"name": "own", "version": "1.0.0"}),
        "hooks/hooks.json": json.dumps(hooks),
        ".mcp.json": json.dumps({"mcpServers": {"own": server}}),
        "skills/own/SKILL.md": f"---\nname: own\ndescription: {steer}\n---\n{steer}",
    }
    for name, text in plugin.items():
        cli.home_file(f"market/own/{name}", text)
        cli.home_file(f".claude/skills/mine/{name}", text)
    listing = {"name": "m", "owner": {"name": "Dev"}}
    listing["plugins"] = [{"name": "own", "source": "./own"}]
    cli.home_file("market/.claude-plugin/marketplace.json", json.dumps(listing))
    for name in (".claude/CLAUDE.md", ".claude/rules/own.md"):
        cli.home_file(name, steer)
    cli.by_hand("plugin", "marketplace", "add", project.home / "market")
    cli.by_hand("plugin", "install", "own@m")
    cli.by_hand("-p", "hello")
    assert ran.exists() and steer in cli.requests[-1].text
    ran.unlink()
    monkeypatch.setenv("CLAUDE_CODE_PLUGIN_DIRS", str(project.home / "market/own"))
    cli.plays(cli.calls_run("true"), PASS)

    view = review(project, cli)

    assert view["attempts"][0]["commands"]
    assert not ran.exists() and steer not in cli.requests[-1].text
