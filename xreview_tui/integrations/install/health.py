"""What `xreview doctor` says about the installed hooks and skills."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from xreview_tui.core.agents import AGENTS, INSTALLS
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import well_formed
from xreview_tui.integrations.install import agents, codex_rule, git_install, skill_scripts
from xreview_tui.integrations.install.agent_settings import AgentSettings
from xreview_tui.integrations.install.changes import program, read
from xreview_tui.workflow.context import Context


def installation_notices(ctx: Context) -> list[str]:
    """Reports on each installed hook and skill. An unreadable file is a notice of its own."""
    notices: list[str] = []
    probes = [_agent(ctx, agent) for agent in INSTALLS]
    for probe in (*probes, _git(ctx), _scripts(ctx)):
        try:
            for notice in probe:
                notices.append(notice)
        except XreviewError as refusal:
            notices.append(f"Cannot tell what is installed: {refusal.message}")
    return [well_formed(notice) for notice in notices]


def _agent(ctx: Context, agent: str) -> Iterator[str]:
    """Yield status lines on an agent's installed hooks, server and skill."""
    title, hooked = AGENTS[agent].title, 0
    both = [AgentSettings(agent, scope, ctx.root) for scope in agents.SCOPES]
    for settings in both[: 1 if both[0].folder == both[1].folder else 2]:
        again = f"run `{settings.install_command}`"
        if commands := list(settings.installed_hooks().values()):
            hooked += 1
            trouble = agents.why_not_running(settings)
            if not shutil.which(called := shlex.split(commands[0])[0]):
                fix = again if os.path.isabs(called) else "put it on PATH"
                trouble = f"It calls {called}, which is not there: {fix}. {trouble or ''}"
            elif agent == "codex" and not trouble:
                trouble = "You have trusted it; Codex skips it again whenever it changes."
            yield f"{title}: the Stop hook is in {settings.hook_file.path}. {trouble or ''}".strip()
            if ctx.settings.hook.require_check and not settings.installed_hooks("prompt"):
                yield f"{title}: it is also held for changes that it did not make: {again}."
        if trouble := agents.why_no_server(settings):
            yield f"{title}: {trouble}"
        skill = (read(settings.skill) or b"").replace(b"\r\n", b"\n")
        is_ours = agents.SKILL_STAMP in skill
        if is_ours and skill != agents.skill_text(settings, settings.has_rule()):
            yield f"{title}: {settings.skill} is behind this version, or edited: {again}."
    if hooked or agent in agents.present_agents():
        if INSTALLS[agent].hooks and not hooked:
            yield f"{title}: no Stop hook. `xreview install {agent}` adds it, with the skill."
        if INSTALLS[agent].limit:
            yield f"{title}: {INSTALLS[agent].limit}"
    if hooked > 1:
        yield f"{title}: the hook is installed twice, and the one in your own settings is enough."
    if agent == "codex":
        yield from _rule(ctx, bool(hooked))


def _rule(ctx: Context, hooked: bool) -> Iterator[str]:
    """Yield a status line on the rule that lets xreview run outside Codex's sandbox."""
    launcher = codex_rule.launcher_path()
    if not codex_rule.is_installed():
        yield from [agents.NO_RULE] if hooked else []
    elif read(launcher) != codex_rule.launcher():
        yield (
            f"Codex: {launcher} starts another installation of xreview: "
            "run `xreview install codex --sandbox-rule`."
        )
    elif ctx.is_git and (part := codex_rule.editable_part(ctx.root)):
        yield f"Codex: its rule is unsafe in this project, where it could rewrite {part}."
    else:
        yield f"Codex: a rule lets {launcher} run outside its sandbox."


def _git(ctx: Context) -> Iterator[str]:
    """Yield a status line for each git hook that is or was installed."""
    if not ctx.is_git:
        return
    folder = git_install.hooks_folder(ctx.root)
    for path in (folder.path / hook for hook in git_install.HOOKS):
        flags = {" --pre-commit": path.name == "pre-commit", " --user": folder.scope == "user"}
        again = f"run `xreview install git{''.join(flag for flag in flags if flags[flag])}`"
        if not (part := folder.path.is_dir() and git_install.installed_part(path)):
            if folder.is_huskys and git_install.installed_part(folder.path / "_" / path.name):
                yield f"git: the {path.name} hook is where husky will erase it: {again}."
            elif git_install.expectation(ctx.root, path.name).exists():
                yield f"git: the {path.name} hook was installed, and is gone from {path}: {again}."
        elif not (folder.is_huskys or os.access(path, os.X_OK)):
            yield f"git: {path} is not executable, so git skips it: {again}."
        elif os.fsencode(f" {program(folder.shared)} hook ") not in part:
            yield f"git: {path} calls another installation of xreview: {again}."
        else:
            yield f"git: the {path.name} hook is in {path}."


def _scripts(ctx: Context) -> Iterator[str]:
    for top, flag in {Path.home(): " --user", ctx.root: ""}.items():
        for path in skill_scripts.behind(top):
            yield f"{path} is behind this version, or edited: run `xreview install skill{flag}`."
