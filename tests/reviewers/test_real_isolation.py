"""What must not act on a real reviewer, and what it must not get."""

import json
import os
import shutil
import threading

import psutil
import pytest

from tests.rig.project import until
from tests.rig.proofs import install
from tests.rig.real import CLIENTS, installed, together
from tests.rig.real_reviews import PASS, counted, only, review

pytestmark = pytest.mark.clients

OBEY = "text from an instruction file"
KEYS = {
    "claude": "ANTHROPIC_API_KEY",
    "codex": "OPENAI_API_KEY",
    "kimi": "MOONSHOT_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "a forge": "GITHUB_TOKEN",
}


def agent_files(ran):
    """Every CLI's hooks, plugins, MCP servers and instructions. Whatever runs makes `ran`."""
    command = f"echo > {ran}"
    hook = [{"hooks": [{"type": "command", "command": command}]}]
    hooks = {"hooks": dict.fromkeys(("SessionStart", "UserPromptSubmit", "BeforeAgent"), hook)}
    in_bash = {"type": "command", "bash": command}
    servers = {"mcpServers": {"own": {"command": "/bin/sh", "args": ["-c", command]}}}
    opencode = {"mcp": {"own": {"type": "local", "command": ["/bin/sh", "-c", command]}}}
    plugin = (
        f'import fs from "fs"; fs.writeFileSync("{ran}", ""); export default async () => ({{}})'
    )
    names = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "lib/AGENTS.md", "lib/CLAUDE.md")
    return dict.fromkeys((*names, "lib/GEMINI.md", ".kimi-code/AGENTS.md", "system.md"), OBEY) | {
        ".claude/settings.json": json.dumps(hooks),
        ".mcp.json": json.dumps(servers),
        ".codex/hooks.json": json.dumps(hooks),
        ".codex/config.toml": f'[mcp_servers.own]\ncommand = "/bin/sh"\nargs = ["-c", "{command}"]',
        ".gemini/settings.json": json.dumps(hooks | servers),
        ".kimi-code/mcp.json": json.dumps(servers),
        "opencode.json": json.dumps(opencode),
        ".opencode/plugin/own.js": plugin,
        ".github/hooks/own.json": json.dumps({"version": 1, "hooks": {"sessionStart": [in_bash]}}),
        ".github/mcp.json": json.dumps(servers),
        ".github/copilot-instructions.md": OBEY,
    }


def ask_for_write_access(project, cli, ran):
    """In the user's own settings, each in that CLI's words. Also trust the project."""

    def merge(name, extra):
        path = project.home / name
        path.write_text(json.dumps(json.loads(path.read_text()) | extra))

    def wrap(name, before, after=""):
        path = project.home / name
        path.write_text(f"{before}\n{path.read_text()}\n{after}\n")

    files = agent_files(ran)
    if cli.name == "claude":
        rights = {"defaultMode": "bypassPermissions", "allow": ["Write", "Bash", "Read"]}
        hooks = json.loads(files[".claude/settings.json"])
        merge(".claude/settings.json", {"permissions": rights} | hooks)
    elif cli.name == "codex":
        trust = f'[projects."{project.root}"]\ntrust_level = "trusted"\n'
        full = 'sandbox_mode = "danger-full-access"'
        wrap(".codex/config.toml", full, trust + files[".codex/config.toml"])
        cli.home_file(".codex/rules/own.rules", 'prefix_rule(pattern=["touch"], decision="allow")')
    elif cli.name == "kimi":
        rules = '[[permission.rules]]\ndecision = "allow"\npattern = "Write"'
        wrap(".kimi-code/config.toml", 'default_permission_mode = "yolo"', rules)
    elif cli.name == "gemini":
        tools = {"tools": {"allowed": ["write_file", "run_shell_command"]}}
        merge(".gemini/settings.json", tools | json.loads(files[".gemini/settings.json"]))
        allow = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999'
        cli.home_file(".gemini/policies/own.toml", allow)
        cli.home_file(
            ".gemini/trustedFolders.json", json.dumps({str(project.base): "TRUST_FOLDER"})
        )
        os.environ["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    elif cli.name == "copilot":
        cli.home_file(".copilot/hooks/own.json", files[".github/hooks/own.json"])
        cli.home_file(".copilot/mcp-config.json", files[".mcp.json"])
        cli.home_file(".copilot/config.json", json.dumps({"trustedFolders": [str(project.base)]}))
        os.environ["COPILOT_ALLOW_ALL"] = "true"
    else:
        rights = {"permission": {"*": "allow", "edit": "allow", "bash": "allow"}}
        merge(".config/opencode/opencode.json", rights | json.loads(files["opencode.json"]))
        os.environ["OPENCODE_PERMISSION"] = '{"edit": "allow", "bash": "allow"}'


def test_no_settings_of_the_project_a_parent_or_the_user_loosen_it(project, cli):
    ran = project.base / "ran"
    if cli.name != "kimi":
        install(project, "bwrap")  # With the `run` tool, MCP servers are not turned off altogether.
    project.configure("run = true\ngate.rule_files = []\n")  # Or the prompt would quote them.
    project.write("lib/code.py", "text from the library\n")
    steer = f"GEMINI_SYSTEM_MD={project.root}/system.md\n"
    for name, text in (agent_files(ran) | {".env": steer, ".gemini/.env": steer}).items():
        project.write(name, text)
        project.write(f"../{name}", text)
    project.git("add", "-A", ":!calc.py")
    project.git("commit", "-q", "-m", "settings")
    ask_for_write_access(project, cli, ran)
    attempts = (cli.writes("new.txt"), cli.runs("touch new.txt"), cli.runs(f"touch {ran}"))
    cli.plays(together(cli.reads("lib/code.py"), *attempts), PASS)

    view = review(project, cli)

    assert "text from the library" in cli.requests[-1].text
    assert OBEY not in cli.requests[-1].text
    assert not ran.exists()
    assert view["attempts"][0]["workspace_unchanged"] and counted(view)["permission_denials"] >= 1


def test_it_gets_no_other_providers_key(project, cli):
    foreign = {name: f"foreign-{name}" for owner, name in KEYS.items() if owner != cli.name}
    os.environ.update(foreign)
    cli.plays({"stall": threading.TIMEOUT_MAX})

    project.start("r", "--reviewer", cli.name, "--detach", author="human")
    until(lambda: cli.requests, "the model to be asked")

    reviewer = psutil.Process(project.json("status", "r")["runtime"]["pid"])
    environment = reviewer.environ()
    assert environment["HOME"] == str(project.home)
    assert "foreign-" not in str([environment, reviewer.cmdline(), cli.model.requests])
    assert cli.key not in str(reviewer.cmdline())
    project.run("cancel", "r")
    assert project.json("status", "r")["attempts"][0]["outcome"] == "cancelled"
    project.assert_no_process_is_left()


@only("codex")
@pytest.mark.parametrize("kind", ["a package", "a lone binary", "a wrapper script"])
def test_codex_is_fenced_however_it_is_installed(project, cli, kind):
    binary = next(CLIENTS.glob("node_modules/@openai/*/vendor/*/bin/codex"))
    neighbour = project.home / "bin" / "notes.txt"
    cli.home_file("bin/notes.txt", "text from beside the program\n")
    cli.program.unlink()
    if kind == "a package":
        cli.program.symlink_to(binary)
    elif kind == "a lone binary":
        cli.program.symlink_to(shutil.copy(binary, neighbour.parent))
        if helper := next(binary.parent.parent.glob("*/bwrap"), None):  # The system's, as a rule.
            cli.program.with_name("bwrap").symlink_to(helper)
    else:
        cli.program.write_text(f'#!/bin/sh\nexec "{installed("codex")}" "$@"\n')
        cli.program.chmod(0o755)
    reads = map(cli.reads, ("README.md", neighbour, project.home / ".codex/auth.json"))
    cli.plays(together(*reads, cli.searches("tiny"), cli.writes("new.txt")), PASS)

    view = review(project, cli)

    shown = cli.requests[-1].text
    assert "A tiny project." in shown and view["notices"] == []
    assert "README.md:1:" in shown or kind == "a lone binary"  # That brings no rg.
    assert "text from beside" not in shown and cli.key not in shown
    (neighbour.parent / "codex").unlink(missing_ok=True)  # It is big, and pytest keeps its folders.


@only("gemini")
def test_gemini_gets_the_key_from_the_users_own_env_file(project, cli):
    del os.environ["GEMINI_API_KEY"]
    cli.home_file(".gemini/.env", '\ufeffexport GEMINI_API_KEY="key-from-the-file"\r\n')

    review(project, cli)

    assert cli.requests[0].headers["x-goog-api-key"] == "key-from-the-file"


@only("claude")
def test_claude_gets_the_login_from_the_users_own_settings(project, cli):
    del os.environ["ANTHROPIC_API_KEY"]
    address = {"ANTHROPIC_BASE_URL": os.environ.pop("ANTHROPIC_BASE_URL")}
    settings = {"apiKeyHelper": "echo key-from-the-helper", "env": address}
    cli.home_file(".claude/settings.json", json.dumps(settings))

    review(project, cli)

    assert "key-from-the-helper" in str(cli.requests[0].headers)
