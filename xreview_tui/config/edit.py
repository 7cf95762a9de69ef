"""Listing settings with their sources, and changing one."""

import fcntl
import os
import tomllib
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from xreview_tui.config.files import parse_toml, read_toml, toml_text, write_atomically
from xreview_tui.config.home import make_private_folder
from xreview_tui.config.load import (
    Table,
    lookup,
    merge,
    project_table,
    settings_from,
    tightened,
    user_config_path,
    user_table,
    validate,
)
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.config.spelling import plain_key
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.redaction import is_secret_variable
from xreview_tui.core.results import Setting
from xreview_tui.core.secrets import REDACTED
from xreview_tui.core.settings import DERIVED, Settings
from xreview_tui.core.trust import Loosening


def leaves(table: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def values(settings: Settings) -> Table:
    """Returns each setting's value, by its dotted key."""
    every = leaves(msgspec.to_builtins(settings))
    return {key: value for key, value in every if key not in DERIVED}


def listing(root: Path, untrusted: list[Loosening]) -> list[Setting]:
    user, project = user_table(), tightened(project_table(root), untrusted)
    passed_over = {setting.key: setting.value for setting in untrusted}
    files = ((project, root / PROJECT_CONFIG), (user, user_config_path()))
    settings = []
    for key, value in values(settings_from(user, project)).items():
        sources = [
            (found, str(p)) for table, p in files if (found := lookup(table, key)) is not None
        ]
        winner = next((path for found, path in sources if _same(found, value)), None)
        source = winner or " + ".join(path for _, path in sources) or "default"
        settings.append(Setting(key, masked(key, value), source, passed_over.pop(key, None)))
    return settings + [Setting(key, None, "default", rule) for key, rule in passed_over.items()]


def masked(key: str, value: Any) -> Any:
    is_secret = ".env." in key and is_secret_variable(key.rpartition(".")[2], str(value))
    return REDACTED if is_secret else value


def _same(written: Any, effective: Any) -> bool:
    if isinstance(effective, tuple):
        return tuple(written) == effective
    return bool(written == effective)


def as_table(key: str, text: str, from_project: bool) -> Table:
    """Parses `KEY VALUE` into a checked table. Only a list or a table needs TOML's syntax."""
    value: Any = text
    if text.lstrip()[:1] in ("[", "{", '"'):
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text if text.lstrip()[0] == '"' else _bare_list(text)
    for name in reversed(key.split(".")):
        value = {name: value}
    return validate(value, "config set", from_project)


def _bare_list(text: str) -> list[str]:
    """Parses a list such as `[codex, claude]`, from which a shell has taken the quotes."""
    return [word.strip() for word in text.strip("[] ").split(",") if word.strip()]


def update(path: Path, change: Table, from_project: bool) -> None:
    """Merges `change` into a settings file, whose comments and spellings stay."""
    path = Path(os.path.realpath(path))
    make_private_folder(path.parent)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        wanted = merge(validate(read_toml(path), str(path), from_project), change)
        document = tomlkit.parse(toml_text(path.read_bytes() if path.exists() else b""))
        _merge_into(document, change)
        text = tomlkit.dumps(document)
        if validate(parse_toml(text.encode(), str(path)), str(path), from_project) != wanted:
            raise XreviewError("bad_config", f"{path} cannot take that change.", "Edit it by hand.")
        write_atomically(path, text.encode(), 0o644 if from_project else 0o600)
    finally:
        os.close(folder)


def _merge_into(document: MutableMapping[str, Any], change: Table, parent: str = "") -> None:
    for name, value in change.items():
        # Variables aside, a file may spell a key in any letter case and with hyphens.
        same = (key for key in document if parent != "env" and plain_key(key) == plain_key(name))
        key = name if name in document else next(same, name)
        if isinstance(value, dict) and isinstance(document.get(key), dict):
            _merge_into(document[key], value, name)
        else:
            document[key] = value
