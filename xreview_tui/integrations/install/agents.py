"""Installing the skill, the hooks and the MCP server into a coding agent."""

import os
import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

from xreview_tui.config.files import read_toml
from xreview_tui.config.home import bundled
from xreview_tui.config.load import lookup
from xreview_tui.integrations.install import claude_rule, codex_rule
from xreview_tui.integrations.install.agent_table import AGENTS, user_folder
from xreview_tui.integrations.install.changes import InstallPlan, InstallScope, program, read
from xreview_tui.integrations.install.json_edit import Address
from xreview_tui.integrations.install.settings_files import JsonFile, SettingsFile, TomlFile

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

_SERVER = "xreview"
_PROGRAM = r"('[^']*xreview'|\S*xreview|('[^']*'|\S+) -P -m xreview_tui)"


class Place:
    """One agent's settings, for a user or for a project. It holds the edits made to them."""

    def __init__(self, name: str, scope: InstallScope, root: Path) -> None:
        self.name, self.agent, self.scope, self._root = name, AGENTS[name], scope, root
        self.folder = user_folder(name) if scope == "user" else root / self.agent.project_folder
        self.skill = self.folder / "skills" / "xreview" / "SKILL.md"
        self.install_command = f"xreview install {name}{' --project' * (scope == 'project')}"
        self.program = program(shared=scope == "project")
        hooks = self.agent.hooks
        self.hooks = hooks if hooks and scope in hooks.scopes else None
        self._files: dict[Path, SettingsFile] = {}

    def file(self, path: Path) -> SettingsFile:
        if path not in self._files:
            data = read(path)
            self._files[path] = (
                TomlFile(path, data)
                if path.suffix == ".toml"
                else JsonFile(path, data, self.agent.has_comments)
            )
        return self._files[path]

    @property
    def hook_file(self) -> SettingsFile:
        assert self.hooks
        return self.file(self.folder / self.hooks.file)

    @property
    def server_file(self) -> SettingsFile:
        users, projects = self.agent.servers.files
        path = self.folder / users if self.scope == "user" else self._root / projects
        if (self.name, self.scope) == ("claude", "user") and not os.getenv("CLAUDE_CONFIG_DIR"):
            path = self.folder.with_name(users)
        with_comments = path.with_suffix(".jsonc")
        is_read = self.name == "opencode" and with_comments.exists()
        return self.file(with_comments if is_read else path)

    def installed_hooks(self, event: str = "stop") -> dict[Address, str]:
        """Only a command that is nothing else: one that the user built around xreview is theirs."""
        if not self.hooks:
            return {}
        ours = re.compile(rf"{_PROGRAM} hook {event}( --agent \w+)?")
        file, key = self.hook_file, "bash" if self.name == "copilot" else "command"
        found = file.find(
            self.hooks.address(event),
            lambda hook: isinstance(hook, dict) and bool(ours.fullmatch(str(hook.get(key)))),
        )
        return {(*address, key): file.get((*address, key)) for address in found}

    def add_hooks(self) -> None:
        if not (hooks := self.hooks):
            return
        if hooks.is_versioned and self.hook_file.get(("version",)) is None:
            self.hook_file.put(("version",), 1)
        for event, own_name in hooks.events.items():
            command = f"{self.program} hook {event} --agent {self.name}"
            for address in (found := self.installed_hooks(event)):
                self.hook_file.put(address, command)
            if not found:
                self.hook_file.append(hooks.address(event), hooks.entry(own_name, command))

    def remove_hooks(self) -> None:
        for event in reversed(self.hooks.events if self.hooks else {}):
            while found := self.installed_hooks(event):
                self.hook_file.remove(next(iter(found))[:-1])

    @property
    def _server_address(self) -> Address:
        return (self.agent.servers.key, _SERVER)

    def has_server(self) -> bool:
        return self.server_file.get(self._server_address) is not None

    def add_server(self, unasked: bool) -> None:
        """What the user has added to the entry, such as variables, stays."""
        entry = self.agent.servers.entry([*shlex.split(self.program), "mcp"])
        present = self.server_file.get(self._server_address, dict)
        if present is None:
            self.server_file.put(self._server_address, entry)
        for key in entry.keys() & {"command", "args"} if present is not None else ():
            self.server_file.put((*self._server_address, key), entry[key])
        if unasked and self.name == "codex":
            self.server_file.put((*self._server_address, "default_tools_approval_mode"), "approve")

    def remove_server(self) -> None:
        if self.has_server():
            self.server_file.remove(self._server_address)

    def has_rule(self) -> bool:
        if self.name == "claude":
            return claude_rule.is_in(self.hook_file)
        return self.name == "codex" and codex_rule.is_installed()

    def write(self, plan: InstallPlan) -> None:
        for path, file in self._files.items():
            if file.is_changed:
                is_spent = file.is_empty and not path.is_symlink()
                plan.write(path, None if is_spent else file.encoded(), private=self.scope == "user")


def present_agents() -> list[str]:
    return [
        name
        for name, agent in AGENTS.items()
        if any(map(shutil.which, agent.programs))
        or (name == "cursor" and user_folder(name).is_dir())
    ]


def skill_text(place: Place, with_rule: bool) -> bytes:
    text = (bundled("adapters") / "SKILL.md").read_bytes()
    if with_rule and (place.name, place.scope) == ("codex", "user"):
        launcher = os.fsencode(shlex.quote(str(codex_rule.launcher_path())))
        text += b"\nThe launcher is installed here: write `%b` for `xreview`.\n" % launcher
    elif with_rule and place.name == "claude":
        text += os.fsencode(claude_rule.SKILL_NOTE.format(place.program))
    return text


def install(
    plan: InstallPlan, place: Place, add_rule: bool, with_server: bool, project: Path | None
) -> None:
    """`project` is the git project that xreview was run in, if any."""
    place.add_hooks()
    if with_server and find_spec("mcp"):
        place.add_server(unasked=add_rule)
    elif with_server:
        plan.notices.append(NO_MCP)
    if add_rule and place.name == "claude":
        codex_rule.require_out_of_reach(project)
        claude_rule.add(place.hook_file, place.program)
    place.write(plan)
    with_rule = add_rule or place.has_rule()
    plan.copy(place.skill, skill_text(place, with_rule), SKILL_STAMP)
    if place.name == "codex":
        if add_rule:
            codex_rule.add(plan, project)
        plan.notices.append(TRUST_STEP)
        if place.scope == "project":
            plan.notices.append("Codex reads a project's .codex/ only if you trust the project.")
        if not with_rule:
            plan.notices.append(NO_RULE)
    elif place.hooks and (trouble := why_not_running(place)):
        plan.notices.append(trouble)
    plan.notices += filter(None, [place.agent.limit])


def uninstall(plan: InstallPlan, place: Place, other: Place) -> None:
    """`other` is the same agent in the other scope."""
    if place.name == "claude":
        claude_rule.remove(place.hook_file)
    place.remove_server()
    place.remove_hooks()
    place.write(plan)
    plan.remove_copy(place.skill, SKILL_STAMP)
    others = other.hooks and other.folder != place.folder and other.folder / other.hooks.file
    if remains := others and b" hook stop" in (read(others) or b""):
        undo = other.install_command.replace("install", "uninstall")
        plan.notices.append(f"The hook in {others} stays; `{undo}` removes it.")
    if place.name == "codex" and (place.scope == "user" or not remains):
        codex_rule.remove(plan)


def why_not_running(place: Place) -> str | None:
    """What the agent's own settings say against an installed hook."""
    file = place.hook_file
    if place.name != "codex":
        disabled = file.settings.get("disableAllHooks") is True
        return f"{file.path} sets disableAllHooks, so the hook does not run." if disabled else None
    config = read_toml(codex_rule.codex_home() / "config.toml")
    if lookup(config, "features.hooks") is False:
        return "Codex's config.toml sets features.hooks = false, so it does not run."
    states = lookup(config, "hooks.state")
    records = [
        states.get(f"{path}:stop:{address[2]}:{address[-2]}") if isinstance(states, dict) else None
        for path in (file.path, file.path.resolve(), place.folder.resolve() / file.path.name)
        for address in place.installed_hooks()
    ]
    trusted = [
        record for record in records if isinstance(record, dict) and "trusted_hash" in record
    ]
    if not trusted:
        return f"It does not run yet. {TRUST_STEP}"
    if all(record.get("enabled") is False for record in trusted):
        return "It is switched off in Codex's /hooks."
    return None
