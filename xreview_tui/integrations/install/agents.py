"""Installing the skill and the Stop hook into Claude Code and Codex."""

import os
import shlex
from pathlib import Path

from msgspec import Struct

from xreview_tui.config.files import read_toml
from xreview_tui.config.home import bundled
from xreview_tui.config.load import lookup
from xreview_tui.integrations.install import codex_rule
from xreview_tui.integrations.install.changes import InstallPlan, InstallScope, program, read
from xreview_tui.integrations.install.hook_settings import HookFile

AGENTS = {"claude": "Claude Code", "codex": "Codex"}
SCOPES: tuple[InstallScope, ...] = ("user", "project")
SKILL_STAMP = b"<!-- Installed by xreview"

TRUST_STEP = (
    "Codex runs a hook only once you have trusted it: start codex, and review it in /hooks."
)
NO_RULE = (
    "Codex's sandbox cuts xreview off from the network and the ledger, so Codex has to ask you "
    "before each review. `xreview install codex --sandbox-rule` allows a narrow way out."
)


class Place(Struct, frozen=True):
    """One agent's settings, for a user or for a project."""

    agent: str
    scope: InstallScope
    folder: Path

    @property
    def hooks(self) -> Path:
        return self.folder / ("settings.json" if self.agent == "claude" else "hooks.json")

    @property
    def skill(self) -> Path:
        return self.folder / "skills" / "xreview" / "SKILL.md"

    @property
    def install_command(self) -> str:
        return f"xreview install {self.agent}{' --project' if self.scope == 'project' else ''}"

    def hook_file(self) -> HookFile:
        return HookFile(self.hooks, read(self.hooks))


def place_of(agent: str, scope: InstallScope, root: Path) -> Place:
    if scope == "project":
        return Place(agent, scope, root / f".{agent}")
    if agent == "codex":
        return Place(agent, scope, codex_rule.codex_home())
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
    return Place(agent, scope, folder.expanduser().absolute())


def skill_text(place: Place, with_rule: bool) -> bytes:
    text = (bundled("adapters") / "SKILL.md").read_bytes()
    if with_rule and (place.agent, place.scope) == ("codex", "user"):
        launcher = os.fsencode(shlex.quote(str(codex_rule.launcher_path())))
        text += b"\nThe launcher is installed here: write `%b` for `xreview`.\n" % launcher
    return text


def install(place: Place, add_rule: bool, project: Path | None) -> InstallPlan:
    """`project` is the git project that xreview was run in, if any."""
    plan, file = InstallPlan(), place.hook_file()
    file.add(f"{program(shared=place.scope == 'project')} hook stop --agent {place.agent}")
    plan.write(place.hooks, file.encoded())
    with_rule = place.agent == "codex" and (add_rule or codex_rule.is_installed())
    plan.copy(place.skill, skill_text(place, with_rule), SKILL_STAMP)
    if place.agent == "codex" and add_rule:
        codex_rule.add(plan, project)
    if place.agent == "codex":
        plan.notices.append(TRUST_STEP)
        if place.scope == "project":
            plan.notices.append("Codex reads a project's .codex/ only if you trust the project.")
        if not with_rule:
            plan.notices.append(NO_RULE)
    elif file.settings.get("disableAllHooks") is True:
        plan.notices.append(f"{place.hooks} sets disableAllHooks, so the hook will not run.")
    return plan


def uninstall(place: Place, other: Place) -> InstallPlan:
    """`other` is the same agent in the other scope."""
    plan, file = InstallPlan(), place.hook_file()
    if file.installed():
        file.remove()
        is_spent = not file.settings and not place.hooks.is_symlink()
        plan.write(place.hooks, None if is_spent else file.encoded())
    plan.remove_copy(place.skill, SKILL_STAMP)
    remains = other.folder != place.folder and b" hook stop" in (read(other.hooks) or b"")
    if remains:
        undo = other.install_command.replace("install", "uninstall")
        plan.notices.append(f"The hook in {other.hooks} stays; `{undo}` removes it.")
    if place.agent == "codex" and (place.scope == "user" or not remains):
        codex_rule.remove(plan)
    return plan


def why_not_running(place: Place, file: HookFile) -> str | None:
    """What the agent's own settings say against an installed hook."""
    if place.agent == "claude":
        disabled = file.settings.get("disableAllHooks") is True
        return f"{place.hooks} sets disableAllHooks, so it does not run." if disabled else None
    config = read_toml(codex_rule.codex_home() / "config.toml")
    if lookup(config, "features.hooks") is False:
        return "Codex's config.toml sets features.hooks = false, so it does not run."
    states = lookup(config, "hooks.state")
    records = [
        states.get(f"{path}:stop:{group}:{number}") if isinstance(states, dict) else None
        for path in (place.hooks, place.hooks.resolve(), place.folder.resolve() / place.hooks.name)
        for group, number in file.installed()
    ]
    trusted = [
        record for record in records if isinstance(record, dict) and "trusted_hash" in record
    ]
    if not trusted:
        return f"It does not run yet. {TRUST_STEP}"
    if all(record.get("enabled") is False for record in trusted):
        return "It is switched off in Codex's /hooks."
    return None
