"""Turning profiles, built in or the user's own, into reviewers that can be launched."""

import os
import shutil
from functools import cache
from importlib import import_module
from pathlib import Path
from string import Template

import msgspec
from msgspec.structs import replace

from xreview_tui.config.files import read_toml
from xreview_tui.config.home import bundled
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import author_family, family_of_model
from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.logins import is_own_endpoint, login_notice, require_token_stays_home
from xreview_tui.core.settings import Profile, Settings
from xreview_tui.reviewers.base import Environment, ReviewerAdapter
from xreview_tui.reviewers.shims import path_behind_shim


@cache
def _profile_files() -> dict[str, Path]:
    return {file.stem: file for file in sorted(bundled("adapters").glob("*.toml"))}


@cache
def built_in() -> dict[str, Profile]:
    files = _profile_files().items()
    return {name: msgspec.convert(read_toml(file), Profile) for name, file in files}


def cli_named(name: str) -> ReviewerAdapter:
    if name != "command" and name not in _profile_files():
        known = ", ".join([*built_in(), "command"])
        raise XreviewError(
            "bad_config", f"A profile names the unknown cli {name!r}.", f"Use one of: {known}."
        )
    cli: ReviewerAdapter = import_module(f"xreview_tui.reviewers.{name}").CLI
    return cli


def profile_names(settings: Settings) -> list[str]:
    return list(dict.fromkeys([*settings.reviewers, *built_in(), *settings.profiles]))


def resolve(
    name: str, settings: Settings, model: str | None = None, effort: str | None = None
) -> Reviewer:
    """Return the reviewer that a profile names, with its model, family, pool and login."""
    name = name.strip().lower()
    if name not in settings.profiles and name not in built_in():
        known = ", ".join(dict.fromkeys([*built_in(), *settings.profiles]))
        raise XreviewError(
            "unknown_reviewer", f"Unknown reviewer {name!r}.", f"Use one of: {known}."
        )
    own = settings.profiles.get(name, Profile())
    cli = cli_named(own.cli or (name if name in built_in() else "command"))
    base = built_in().get(cli.name, Profile())
    if not (command := own.command or base.command):
        raise XreviewError(
            "bad_config", f"The profile {name} names no program.", "Give it a `cli` or a `command`."
        )
    # `$NAME` lets a profile pass a key without containing it.
    env = {
        key: Template(text).safe_substitute(os.environ)
        for key, text in (base.env | own.env).items()
    }
    environment = dict(os.environ) | env
    model = model or own.model or cli.configured_model(environment) or base.model
    model = model and cli.model_id(model, environment)
    effort = effort or own.effort or base.effort
    if any(word.startswith("-") for word in (model or "", effort or "")):
        raise XreviewError(
            "bad_model", "A model or effort cannot start with '-'.", "Check its spelling."
        )
    program = os.path.expanduser(command[0])
    if path := path_behind_shim(program, environment.get("PATH", os.defpath), os.getcwd()):
        env["PATH"] = path
    reviewer = Reviewer(
        name=name,
        cli=cli.name,
        command=(program, *command[1:]),
        model=model,
        effort=None if effort == "default" else effort,
        env=env,
        pool="",
        login=own.login,
    )
    login = cli.login(reviewer, environment)
    # A profile's own arguments could name another provider.
    is_at_home = bool(cli.domains) and is_own_endpoint(login, cli.domains) and len(command) == 1
    stated = own.family and _family_name(own.family.strip().lower())
    by_default = cli.family if is_at_home or model in (None, *cli.aliases) else None
    family = (model and family_of_model(model)) or stated or by_default
    is_usual = login.endpoint not in env.values() and family in (cli.family, None)
    require_token_stays_home(name, login, cli.domains, is_usual)
    if own.login and login.paid_by not in (None, own.login):
        raise XreviewError(
            "bad_cli_config",
            f"profiles.{name}.login is {own.login}, but {name} would be paid by {login.paid_by}.",
            f"Change that, or run `xreview config set profiles.{name}.login {login.paid_by}`.",
        )
    return replace(
        reviewer,
        family=family,
        family_stated=bool(stated) or is_at_home,
        pool=own.pool or _default_pool(name, cli, family),
        paid_by=login.paid_by,
        login_notice=login_notice(name, login, own.login),
    )


def _family_name(word: str) -> str:
    """Return the family that a word names, as for an author. An unknown word is its own."""
    return author_family(word, frozenset() if family_of_model(word) else frozenset({word}))


def _default_pool(name: str, cli: ReviewerAdapter, family: str | None) -> str:
    """Return the CLI's pool, or a separate one for another maker's model, paid elsewhere."""
    if cli.name == "command":
        return name
    return cli.name if family in (cli.family, None) else f"{cli.name}:{family}"


def environment_for(reviewer: Reviewer) -> Environment:
    return dict(os.environ) | reviewer.env


def program_path(reviewer: Reviewer) -> str | None:
    """Find the reviewer's program in PATH's absolute folders, so no project can supply it."""
    folders = environment_for(reviewer).get("PATH", os.defpath).split(os.pathsep)
    found = shutil.which(reviewer.command[0], path=os.pathsep.join(filter(os.path.isabs, folders)))
    return found if found and os.path.isabs(found) else None
