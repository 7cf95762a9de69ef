"""Merging the user's settings with the project's, and checking both."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from xreview_tui.config.files import read_toml
from xreview_tui.config.home import config_dir
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.settings import Settings
from xreview_tui.core.trust import PROJECT_ONLY, USER_ONLY, Key, Loosening, loosenings

Table = dict[str, Any]


def user_config_path() -> Path:
    return config_dir() / "config.toml"


def validate(table: Table, source: str, from_project: bool = False) -> Table:
    """Returns the table in its canonical spelling, or raises with the file and the bad key."""
    if not table:
        return {}
    from xreview_tui.config.spelling import canonical

    result: Table = canonical(table, source)
    for key in USER_ONLY if from_project else ():
        if lookup(result, key) is not None:
            raise XreviewError(
                "bad_config",
                f"{source} sets {key}, which a project may not set.",
                f"Move it to {user_config_path()}.",
            )
    for key in () if from_project else PROJECT_ONLY:
        if lookup(result, key):
            raise XreviewError(
                "bad_config",
                f"{source} sets {key}, which only a project may set.",
                f"Leave it out, and run `xreview config set --project {key} true` in the project.",
            )
    try:
        msgspec.convert(result, Settings)
    except msgspec.ValidationError as error:
        cause = re.sub(r"^(.*) - at `\$\.(.*)`$", r"\2: \1", str(error))
        raise XreviewError("bad_config", f"{source}: {cause}.", "Correct that value.") from error
    return result


def lookup(table: Table, key: str | Key) -> Any:
    value: Any = table
    for name in key.split(".") if isinstance(key, str) else key:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def with_value(table: Table, path: Key, value: Any) -> Table:
    """Returns a copy of the table with this value at `path`. None takes the key out."""
    name, *rest = path
    if rest:
        value = with_value(table.get(name, {}), tuple(rest), value)
    return {key: item for key, item in (table | {name: value}).items() if item is not None}


def user_table() -> Table:
    path = user_config_path()
    return validate(read_toml(path), str(path))


def project_table(root: Path) -> Table:
    """Reads the project's settings file as it is written, trusted or not."""
    path = root / PROJECT_CONFIG
    return validate(read_toml(path), str(path), from_project=True)


def merge(under: Table, over: Table) -> Table:
    result = dict(under)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(under.get(key), dict)
        result[key] = merge(under[key], value) if both else value
    return result


def loosenings_in(project: Table) -> list[Loosening]:
    if not project:
        return []
    return loosenings(settings_from(user_table(), {}), project)


def tightened(project: Table, untrusted: Iterable[Loosening]) -> Table:
    """Returns a project's table with the safe value in place of each untrusted one."""
    for setting in untrusted:
        project = with_value(project, setting.path, setting.safe)
    return project


def settings_from(user: Table, project: Table) -> Settings:
    """Merges the user's table and the project's into settings.

    `project` is taken as trusted, so pass it through `tightened` first.
    """
    table = merge(user, project)
    # These add up, so not even a trusted project drops one of the user's entries.
    for section, key in (("secrets", "patterns"), ("secrets", "allow")):
        if both := [*user.get(section, {}).get(key, ()), *project.get(section, {}).get(key, ())]:
            table[section] = {**table[section], key: both}
    table["secrets"] = {**table.get("secrets", {}), "own_patterns": _own_patterns(user)}
    table["check"] = [*user.get("check", ()), *project.get("check", ())]
    table["approve"] = user.get("approve", False) or project.get("approve", False)
    if lookup(user, "hook.require_check"):
        table["hook"] = {**table["hook"], "require_check": True}
    return msgspec.convert(table, Settings)


def _own_patterns(user: Table) -> list[str]:
    """The user's `secrets.patterns`, followed by their own `secrets.allow` negated."""
    patterns, allowed = lookup(user, "secrets.patterns"), lookup(user, "secrets.allow") or ()
    if not patterns:
        return []
    return [*patterns, *(f"!{pattern}".removeprefix("!!") for pattern in allowed if pattern)]


def load_settings(root: Path) -> Settings:
    """Loads the settings, with nothing of the project's trusted."""
    project = project_table(root)
    return settings_from(user_table(), tightened(project, loosenings_in(project)))
