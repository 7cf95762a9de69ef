"""Kimi's settings, and the private home in which it reviews.

That home has the one model and login in use, and one member's conversations. The user's hooks,
MCP servers, other logins and other conversations stay outside.
"""

import json
import shlex
from pathlib import Path

import tomli_w
from msgspec import Struct

from xreview_tui.config.home import make_private_folder
from xreview_tui.reviewers import user_files
from xreview_tui.reviewers.environment import Environment
from xreview_tui.reviewers.json_values import Record, table

_SETTINGS = ("thinking", "loop_control", "telemetry", "model_catalog")  # They grant nothing.
_SHARED_FILES = ("device_id", "region", "bin/rg")


class Shared(Struct):
    """What the private home uses of the user's own."""

    readable: list[Path] = []
    writable: list[Path] = []
    hidden: list[Path] = []


def users_home(environment: Environment) -> Path:
    return user_files.folder(environment, "KIMI_CODE_HOME", ".kimi-code").resolve()


def users_config(environment: Environment) -> Record:
    return user_files.toml_settings(users_home(environment) / "config.toml")


def alias_of(config: Record, model: str | None) -> str | None:
    """Return the name that the user's config gives to a model, which is what `--model` takes."""
    default = str(config.get("default_model") or "") or None
    if not model:
        return default
    names = filter(None, (default, *table(config, "models")))
    found = (name for name in names if model in _names_of(table(config, "models", name)))
    return next(found, model)


def _names_of(entry: Record) -> list[object]:
    aliases = entry.get("aliases")
    if isinstance(aliases, list):
        return [entry.get("model"), *aliases]
    return [entry.get("model")]


def _provider_name(config: Record, model: str | None) -> str:
    entry = table(config, "models", str(alias_of(config, model)))
    return str(entry.get("provider_id") or entry.get("provider") or config.get("default_provider"))


def provider_of(config: Record, model: str | None) -> Record:
    return table(config, "providers", _provider_name(config, model))


def fill(
    home: Path, scratch: Path, environment: Environment, model: str | None, follow_up: str | None
) -> Shared:
    """Make `home` ready for one run. Its settings may contain a key, so they lie in `scratch`."""
    own, config = users_home(environment), users_config(environment)
    settings = {key: config[key] for key in _SETTINGS if key in config}
    alias = str(alias_of(config, model))
    entry, provider = table(config, "models", alias), provider_of(config, model)
    if environment.get("KIMI_MODEL_NAME"):
        entry, provider = {}, {}
    if entry:
        settings |= {"default_model": alias, "models": {alias: entry}}
    if provider:
        name = _provider_name(config, model)
        settings |= {"default_provider": name, "providers": {name: provider}}
    if follow_up is not None:
        settings["hooks"] = [_hook_that_says(follow_up, scratch)]
    (scratch / "config.toml").write_text(tomli_w.dumps(settings), encoding="utf-8")
    _link(home / "config.toml", scratch / "config.toml")
    shared = Shared(writable=[home])
    for name in _SHARED_FILES:
        if (own / name).is_file():
            shared.readable.append(_link(home / name, own / name))
    if login := table(entry, "oauth") or table(provider, "oauth"):
        _share_login(home, own, str(login.get("key", "kimi-code")), shared)
    return shared


def _hook_that_says(text: str, scratch: Path) -> Record:
    """Return a hook that adds this text to the prompt, which keeps it off the command line."""
    message = scratch / "follow-up.json"
    message.write_text(json.dumps({"message": text}) + "\n")
    # Only what the shell has built in, since `cat` may lie outside the sandbox.
    command = f'read -r line < {shlex.quote(str(message))} && printf %s "$line"'
    return {"event": "UserPromptSubmit", "command": command}


def _share_login(home: Path, own: Path, key: str, shared: Shared) -> None:
    """Link both folders that Kimi needs to renew a token, and hide the logins not in use."""
    for name in ("credentials", "oauth"):
        make_private_folder(own / name)
        shared.writable.append(_link(home / name, own / name))
    in_use = f"{key.removeprefix('oauth/')}.json"
    logins = (own / "credentials").resolve().iterdir()
    shared.hidden += [path for path in logins if not path.name.startswith(in_use)]


def _link(link: Path, target: Path) -> Path:
    make_private_folder(link.parent)
    link.unlink(missing_ok=True)
    link.symlink_to(target := target.resolve())
    return target
