"""Reading and editing the hooks and the MCP server in one agent's settings files."""

import os
import re
import shlex
from itertools import product
from pathlib import Path

from xreview_tui.core.agents import INSTALLS, InstallScope
from xreview_tui.integrations.install import claude_rule, codex_rule
from xreview_tui.integrations.install.changes import InstallPlan, program, read, user_folder
from xreview_tui.integrations.install.json_edit import Address
from xreview_tui.integrations.install.settings_files import JsonFile, SettingsFile, TomlFile
from xreview_tui.snapshot.repository import common_dir

_SERVER = "xreview"
_PROGRAM = r"('[^']*xreview'|\S*xreview|('[^']*'|\S+) -P -m xreview_tui)"


class AgentSettings:
    """One agent's settings, for a user or for a project. It collects the edits to them."""

    def __init__(self, name: str, scope: InstallScope, root: Path) -> None:
        self.name, self.install, self.scope, self.root = name, INSTALLS[name], scope, root
        self.folder = user_folder(name) if scope == "user" else root / self.install.project_folder
        self.skill = self.folder / "skills" / "xreview" / "SKILL.md"
        self.install_command = f"xreview install {name}{' --project' * (scope == 'project')}"
        self.program = program(shared=scope == "project")
        hooks = self.install.hooks
        self.hooks = hooks if hooks and scope in hooks.scopes else None
        self._files: dict[Path, SettingsFile] = {}

    def file(self, path: Path) -> SettingsFile:
        if path not in self._files:
            data = read(path)
            self._files[path] = (
                TomlFile(path, data)
                if path.suffix == ".toml"
                else JsonFile(path, data, self.install.has_comments)
            )
        return self._files[path]

    @property
    def hook_file(self) -> SettingsFile:
        assert self.hooks
        return self.file(self.folder / self.hooks.file)

    @property
    def local_file(self) -> SettingsFile | None:
        """The project's file that the agent reads from any folder. All worktrees use the same."""
        common = common_dir(self.root)
        if not (self.hooks and self.hooks.local_file and self.scope == "project" and common):
            return None
        checkout = common.parent if common.name == ".git" else self.root
        return self.file(checkout / self.install.project_folder / self.hooks.local_file)

    @property
    def hook_files(self) -> list[SettingsFile]:
        """The files that get the hooks. An agent runs a command once, even if both have it."""
        if not self.hooks:
            return []
        return list(filter(None, (self.hook_file, self.local_file)))

    @property
    def server_file(self) -> SettingsFile:
        servers, is_moved = self.install.servers, os.getenv(self.install.home_variable)
        users, projects = servers.files
        path = self.folder / users if self.scope == "user" else self.root / projects
        if self.scope == "user" and servers.is_beside_home and not is_moved:
            path = self.folder.with_name(users)
        with_comments = path.with_suffix(".jsonc")
        is_read = servers.prefers_jsonc and with_comments.exists()
        return self.file(with_comments if is_read else path)

    def installed_hooks(
        self, event: str = "stop", file: SettingsFile | None = None
    ) -> dict[Address, str]:
        """Finds xreview's hook commands. One that the user built around xreview is theirs."""
        if not self.hooks:
            return {}
        ours = re.compile(rf"{_PROGRAM} hook {event}( --agent [\w-]+)?")
        file, key = file or self.hook_file, self.hooks.command_key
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
        for file, (event, own_name) in product(self.hook_files, hooks.events.items()):
            command = f"{self.program} hook {event} --agent {self.name}"
            for address in (found := self.installed_hooks(event, file)):
                file.put(address, command)
            if not found:
                file.append(hooks.address(event), hooks.entry(own_name, command))

    def remove_hooks(self) -> None:
        events = reversed(self.hooks.events if self.hooks else {})
        for file, event in product(self.hook_files, events):
            while found := self.installed_hooks(event, file):
                file.remove(next(iter(found))[:-1])

    @property
    def _server_address(self) -> Address:
        return (self.install.servers.key, _SERVER)

    def has_server(self) -> bool:
        return self.server_file.get(self._server_address) is not None

    def add_server(self, unasked: bool) -> None:
        """Adds or updates the MCP server's entry. What the user has added to it stays."""
        words = [*shlex.split(self.program), "mcp"]
        if self.scope == "project":
            words += self.install.servers.in_project
        entry = self.install.servers.entry(words)
        present = self.server_file.get(self._server_address, dict)
        if present is None:
            self.server_file.put(self._server_address, entry)
        for key in entry.keys() & {"command", "args"} if present is not None else ():
            self.server_file.put((*self._server_address, key), entry[key])
        for key, value in self.install.servers.unasked.items() if unasked else ():
            self.server_file.put((*self._server_address, key), value)

    def remove_server(self) -> None:
        if self.has_server():
            self.server_file.remove(self._server_address)

    def has_rule(self) -> bool:
        if self.install.rule == "permissions":
            return claude_rule.entry_in(self.hook_file) is not None
        return self.install.rule == "launcher" and codex_rule.is_installed()

    def write(self, plan: InstallPlan) -> None:
        for path, file in self._files.items():
            if file.is_changed:
                is_spent = file.is_empty and not path.is_symlink()
                plan.write(path, None if is_spent else file.encoded(), private=self.scope == "user")
