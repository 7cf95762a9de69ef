"""Installing the skill, the hooks and the MCP server into a coding agent."""

import os
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

from xreview_tui.config.files import read_toml
from xreview_tui.config.home import bundled
from xreview_tui.config.load import lookup
from xreview_tui.integrations.install import claude_rule, codex_rule
from xreview_tui.integrations.install.agent_settings import AgentSettings
from xreview_tui.integrations.install.agent_table import AGENTS, user_folder
from xreview_tui.integrations.install.changes import InstallPlan, InstallScope, read

SCOPES: tuple[InstallScope, ...] = ("user", "project")
SKILL_STAMP = b"<!-- Installed by xreview"

TRUST_STEP = (
    "Codex runs a hook only once you have trusted it: start codex, and review it in /hooks."
)
NO_RULE = (
    "Codex's sandbox cuts xreview off from the network and the ledger, so Codex has to ask you "
    "before each review. `xreview install codex --sandbox-rule` allows a narrow way out."
)
NO_MCP = "The MCP server was left out: it needs xreview's extra `mcp`."


def present_agents() -> list[str]:
    return [
        name
        for name, agent in AGENTS.items()
        if any(map(shutil.which, agent.programs))
        or (name == "cursor" and user_folder(name).is_dir())
    ]


def skill_text(settings: AgentSettings, with_rule: bool) -> bytes:
    text = (bundled("adapters") / "SKILL.md").read_bytes()
    if with_rule and (settings.name, settings.scope) == ("codex", "user"):
        launcher = os.fsencode(shlex.quote(str(codex_rule.launcher_path())))
        text += b"\nThe launcher is installed here: write `%b` for `xreview`.\n" % launcher
    elif with_rule and settings.name == "claude":
        text += os.fsencode(claude_rule.SKILL_NOTE.format(settings.program))
    return text


def install(
    plan: InstallPlan,
    settings: AgentSettings,
    add_rule: bool,
    with_server: bool,
    project: Path | None,
) -> None:
    """`project` is the git project that xreview was run in, if any."""
    settings.add_hooks()
    if with_server and find_spec("mcp"):
        settings.add_server(unasked=add_rule)
    elif with_server:
        plan.notices.append(NO_MCP)
    if add_rule and settings.name == "claude":
        codex_rule.require_out_of_reach(project)
        claude_rule.add(settings.hook_file, settings.program)
    settings.write(plan)
    with_rule = add_rule or settings.has_rule()
    plan.copy(settings.skill, skill_text(settings, with_rule), SKILL_STAMP)
    if settings.name == "codex":
        if add_rule:
            codex_rule.add(plan, project)
        plan.notices.append(TRUST_STEP)
        if settings.scope == "project":
            plan.notices.append("Codex reads a project's .codex/ only if you trust the project.")
        if not with_rule:
            plan.notices.append(NO_RULE)
    elif settings.hooks and (trouble := why_not_running(settings)):
        plan.notices.append(trouble)
    plan.notices += filter(None, [settings.agent.limit])


def uninstall(plan: InstallPlan, settings: AgentSettings, other: AgentSettings) -> None:
    """`other` is the same agent in the other scope."""
    if settings.name == "claude":
        claude_rule.remove(settings.hook_file)
    settings.remove_server()
    settings.remove_hooks()
    settings.write(plan)
    plan.remove_copy(settings.skill, SKILL_STAMP)
    others = other.hooks and other.folder != settings.folder and other.folder / other.hooks.file
    if remains := others and b" hook stop" in (read(others) or b""):
        undo = other.install_command.replace("install", "uninstall")
        plan.notices.append(f"The hook in {others} stays; `{undo}` removes it.")
    if settings.name == "codex" and (settings.scope == "user" or not remains):
        codex_rule.remove(plan)


def why_not_running(settings: AgentSettings) -> str | None:
    """What the agent's own settings say against an installed hook."""
    file = settings.hook_file
    if settings.name != "codex":
        disabled = file.settings.get("disableAllHooks") is True
        return f"{file.path} sets disableAllHooks, so the hook does not run." if disabled else None
    config = read_toml(codex_rule.codex_home() / "config.toml")
    if lookup(config, "features.hooks") is False:
        return "Codex's config.toml sets features.hooks = false, so it does not run."
    states = lookup(config, "hooks.state")
    records = [
        states.get(f"{path}:stop:{address[2]}:{address[-2]}") if isinstance(states, dict) else None
        for path in (file.path, file.path.resolve(), settings.folder.resolve() / file.path.name)
        for address in settings.installed_hooks()
    ]
    trusted = [
        record for record in records if isinstance(record, dict) and "trusted_hash" in record
    ]
    if not trusted:
        return f"It does not run yet. {TRUST_STEP}"
    if all(record.get("enabled") is False for record in trusted):
        return "It is switched off in Codex's /hooks."
    return None
