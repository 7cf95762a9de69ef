"""Installing the skill, the hooks and the MCP server into a coding agent."""

import os
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

from xreview_tui.config.files import read_toml
from xreview_tui.config.home import bundled
from xreview_tui.config.load import lookup
from xreview_tui.core.agents import INSTALLS, InstallScope
from xreview_tui.integrations.install import claude_rule, codex_rule, folder_trust
from xreview_tui.integrations.install.agent_settings import AgentSettings
from xreview_tui.integrations.install.changes import InstallPlan, read, user_folder
from xreview_tui.snapshot.repository import common_dir
from xreview_tui.workflow.context import Context

SCOPES: tuple[InstallScope, ...] = ("user", "project")
SKILL_STAMP = b"<!-- Installed by xreview"

TRUST_STEP = (
    "Codex runs a hook only once you have trusted it: start codex, and review it in /hooks."
)
NO_RULE = (
    "Codex's sandbox cuts xreview off from the network and the ledger, so Codex has to ask you "
    "before each review. `xreview install codex --sandbox-rule` allows a narrow way out."
)
_EXCLUDED = "\n# Added by `{}`\n/{}/{}\n"
NO_MCP = "The MCP server was left out: it needs xreview's extra `mcp`."


def present_agents() -> list[str]:
    return [
        name
        for name, install in INSTALLS.items()
        if any(map(shutil.which, install.programs))
        or (install.is_found_by_home and user_folder(name).is_dir())
    ]


def skill_text(settings: AgentSettings, with_rule: bool) -> bytes:
    text = (bundled("adapters") / "SKILL.md").read_bytes()
    if with_rule and (settings.name, settings.scope) == ("codex", "user"):
        launcher = os.fsencode(shlex.quote(str(codex_rule.launcher_path())))
        text += b"\nThe launcher is installed here: write `%b` for `xreview`.\n" % launcher
    elif with_rule and settings.name == "claude":
        text += os.fsencode(claude_rule.SKILL_NOTE.format(settings.program))
    return text


def rule_to_offer(ctx: Context, settings: AgentSettings) -> str | None:
    """Return what a person has to agree to, for an agent that asks before each command."""
    consent = {"claude": claude_rule.CONSENT, "codex": codex_rule.CONSENT}.get(settings.name)
    is_unsafe = ctx.is_git and codex_rule.editable_part(ctx.root)
    if ctx.actor.kind != "person" or is_unsafe or settings.has_rule():
        return None
    return consent


def install(
    plan: InstallPlan,
    settings: AgentSettings,
    add_rule: bool,
    with_server: bool,
    project: Path | None,
) -> None:
    """Plans one agent's hooks, server, rule and skill. `project` is the git project, if any."""
    settings.add_hooks()
    if with_server and find_spec("mcp"):
        settings.add_server(unasked=add_rule)
    elif with_server:
        plan.notices.append(NO_MCP)
    if add_rule and settings.name == "claude":
        codex_rule.require_out_of_reach(project)
        claude_rule.add(settings.hook_file, settings.program)
    settings.write(plan)
    _exclude_local_file(plan, settings)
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
    elif settings.hooks and (project or settings.scope == "project"):
        plan.notices += filter(None, [why_not_running(settings)])
    elif settings.hooks:
        plan.notices += filter(None, [_switched_off(settings)])
    plan.notices += filter(None, [why_no_server(settings)])
    plan.notices += filter(None, [settings.install.limit])


def uninstall(plan: InstallPlan, settings: AgentSettings, other: AgentSettings) -> None:
    """Plans the removal of what `install` added. `other` is the same agent in the other scope."""
    if settings.name == "claude":
        claude_rule.remove(settings.hook_file)
    settings.remove_server()
    settings.remove_hooks()
    settings.write(plan)
    _exclude_local_file(plan, settings)
    plan.remove_copy(settings.skill, SKILL_STAMP)
    others = other.hooks and other.folder != settings.folder and other.folder / other.hooks.file
    if remains := others and b" hook stop" in (read(others) or b""):
        undo = other.install_command.replace("install", "uninstall")
        plan.notices.append(f"The hook in {others} stays; `{undo}` removes it.")
    if settings.name == "codex" and (settings.scope == "user" or not remains):
        codex_rule.remove(plan)


def _exclude_local_file(plan: InstallPlan, settings: AgentSettings) -> None:
    """Has git ignore the agent's local settings file, which has its user's permissions."""
    if not ((file := settings.local_file) and (common := common_dir(settings.root))):
        return
    path, folder = common / "info" / "exclude", settings.install.project_folder
    entry = _EXCLUDED.format(settings.install_command, folder, file.path.name).encode()
    old = read(path) or b""
    if file.is_empty and entry in old:
        plan.write(path, old.replace(entry, b"") or None)
    elif not (file.is_empty or file.path.exists() or entry in old):
        plan.write(path, old + entry)


def why_not_running(settings: AgentSettings) -> str | None:
    """What keeps the agent from running an installed hook in this project, with the fix."""
    if settings.name == "codex":
        return _why_not_in_codex(settings)
    reasons = (_switched_off(settings), _untrusted(settings), _lost_below_root(settings))
    return " ".join(filter(None, reasons)) or None


def why_no_server(settings: AgentSettings) -> str | None:
    """Says why an agent does not start the project's MCP server, unless its hook says so too."""
    if settings.hooks or settings.scope == "user" or not settings.has_server():
        return None
    if not folder_trust.is_untrusted(settings.name, settings.root):
        return None
    return f"It does not start the project's MCP server. {_trust_step(settings)}"


def _switched_off(settings: AgentSettings) -> str | None:
    for file in settings.hook_files:
        if file.settings.get("disableAllHooks") is True:
            return f"{file.path} sets disableAllHooks, so the hook does not run."
    return None


def _trust_step(settings: AgentSettings) -> str:
    return f"Start {settings.install.programs[0]} in {settings.root}, and trust that folder."


def _untrusted(settings: AgentSettings) -> str | None:
    needs_trust = settings.hooks and settings.scope in settings.hooks.needs_trust
    if needs_trust and folder_trust.is_untrusted(settings.name, settings.root):
        return f"The hook does not run here yet. {_trust_step(settings)}"
    return None


def _lost_below_root(settings: AgentSettings) -> str | None:
    if settings.scope == "user" or not (settings.hooks and settings.hooks.is_root_only):
        return None
    local = settings.local_file
    if local and settings.installed_hooks(file=local):
        return None
    if AgentSettings(settings.name, "user", settings.root).installed_hooks():
        return None
    fix = settings.install_command if local else f"xreview install {settings.name}"
    return f"The hook does not run in a session that is started in a subfolder: run `{fix}`."


def _why_not_in_codex(settings: AgentSettings) -> str | None:
    file = settings.hook_file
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
