"""Codex CLI as reviewer: how to launch it."""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from subprocess import CompletedProcess

import tomli_w

from xreview_tui import system
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.logins import Login
from xreview_tui.reviewers import installs, user_files
from xreview_tui.reviewers.base import (
    RUN_TOOL_MS,
    Environment,
    Invocation,
    Launch,
    ReviewerAdapter,
    run_local,
)
from xreview_tui.reviewers.codex_record import PROFILE, from_record
from xreview_tui.reviewers.codex_stream import OUTPUT_TOKENS, CodexParser
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.events import Event
from xreview_tui.reviewers.json_values import Record, table

# At its exit Codex waits 2 s for an MCP server's own process group to empty, which the ended server
# prevents as a zombie. So the server leaves that group. It still ends with its input.
_JOIN_PARENTS_GROUP = """\
import os, sys
if os.getsid(0) == os.getsid(os.getppid()):
    os.setpgid(0, os.getpgid(os.getppid()))
os.execv(sys.argv[1], sys.argv[1:])
"""
# Codex remembers only its sandbox mode, so a resume repeats these, all before the word `resume`.
_ARGUMENTS = (
    *("--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"),
    *("--disable", "hooks", "--disable", "apps", "--disable", "plugins"),
    *("-c", "features.image_generation=false"),
    *("--disable", "unbounded_connection_retries"),
    *("-c", 'approval_policy="never"', "-c", 'web_search="disabled"'),
    *("-c", "project_doc_max_bytes=0", "-c", "skills.include_instructions=false"),
    *("-c", "skills.bundled.enabled=false", "-c", f"tool_output_token_limit={OUTPUT_TOKENS}"),
    *("-c", "agents.enabled=false", "-c", "allow_login_shell=false"),
    *("-c", 'shell_environment_policy.inherit="core"'),
)
# The part of the user's config that says where and as whom to connect, and grants nothing.
_HANDED_BACK = (
    "model_provider",
    "model_context_window",
    "service_tier",
    "openai_base_url",
    "chatgpt_base_url",
    "cli_auth_credentials_store",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
    "check_for_update_on_startup",
    "analytics.enabled",
    "features.enable_request_compression",
)
_SKILL_DEPTH = 6
_STARTED = "the-sandbox-has-started"
# Each of these wins over a permission profile, or widens it. `-s` may have its value attached.
_SANDBOX_FLAG = re.compile(
    r"(-s(read-only|workspace-write|danger-full-access)?|--sandbox|--add-dir"
    r"|--yolo|--full-auto|--approve-for-me|--dangerously-bypass-approvals\S*)(=|$)"
)
# What `:minimal` lets a command read, of the places where a project or a home can lie.
_MINIMAL = ("/usr/", "/etc/", "/private/tmp/", "/private/var/tmp/")


def _home(environment: Environment) -> Path:
    return user_files.folder(environment, "CODEX_HOME", ".codex")


def _user_config(environment: Environment) -> Record:
    home = _home(environment)
    config = user_files.toml_settings(home / "config.toml")
    return config | table(config, "profiles", str(config.get("profile")))


def _toml(value: object) -> str:
    """Write one TOML value on one line. tomli-w writes a table inline only in a nested array."""
    line = tomli_w.dumps({"value": [[value]]}, indent=0).replace("\n", "")
    return line.removeprefix("value = [[").removesuffix(",],]")


def _connection(reviewer: Reviewer, inherited: Environment) -> tuple[Record, Environment]:
    """The user's provider and login settings, and the environment that goes with them."""
    config = _user_config(inherited)
    settings: Record = {}
    for key in _HANDED_BACK:
        section, _, name = key.rpartition(".")
        if name in (values := table(config, section) if section else config):
            settings[key] = values[name]
    chosen = str(config.get("model_provider"))
    provider = dict(table(config, "model_providers", chosen))
    # A command line is visible to every process, so literal secrets travel in the environment.
    moved: Environment = {}
    if token := provider.pop("experimental_bearer_token", None):
        provider["env_key"] = "XREVIEW_PROVIDER_TOKEN"
        moved["XREVIEW_PROVIDER_TOKEN"] = str(token)
    headers = dict(table(provider, "env_http_headers"))
    for number, (header, value) in enumerate(table(provider, "http_headers").items()):
        headers[header] = f"XREVIEW_PROVIDER_HEADER_{number}"
        moved[headers[header]] = str(value)
    if provider:
        provider.pop("http_headers", None)
        settings["model_providers"] = {
            chosen: provider | ({"env_http_headers": headers} if headers else {})
        }
    named = [str(name) for name in (provider.get("env_key"), *headers.values()) if name]
    named += ["AWS_"] if chosen.startswith("amazon-bedrock") else []
    environment = filtered(inherited, ("OPENAI_", "CODEX_", *named), reviewer.env) | moved
    if reviewer.login == "subscription":
        environment.pop("CODEX_API_KEY", None)
    return settings, environment


def _with_helper_links(environment: Environment, spare: Path) -> Environment:
    """Return the environment, with TMPDIR moved to `spare` if Codex's home lies in it.

    Codex makes no helper links in such a home, and under bubblewrap 0.8 it cannot do without them.
    """
    temporary = Path(environment.get("TMPDIR") or "/tmp").resolve()
    if _home(environment).resolve().is_relative_to(temporary):
        return environment | {"TMPDIR": str(spare)}
    return environment


def _install(program: Path) -> Path:
    """The part of Codex's install that goes with this file of it."""
    package = program.parent.parent
    if (package / "codex-path").is_dir():
        return package
    modules = installs.node_modules_of(program)
    if modules is None or program.name != "codex.js":
        return program
    if (modules / "@openai") in program.parents:
        return modules / "@openai"
    return modules


def _own_files(reviewer: Reviewer, environment: Environment) -> set[Path]:
    """Return Codex's own binary and rg, which it runs in its sandbox and so must read.

    Behind a wrapper they are found by watching it start a sandbox, or else by reading the wrapper.
    """
    found = shutil.which(reviewer.command[0], path=environment.get("PATH"))
    program = Path(found or "/").resolve()
    words, programs = list(reviewer.command[1:]), {program}
    if program.name != "codex.js":
        probe = ["sandbox", "-c", 'sandbox_mode="read-only"', "--", "/bin/sh", "-c"]
        argv = [*reviewer.command, *probe, f"echo {_STARTED}; read _"]
        watched = installs.watch(argv, environment, until=_STARTED)
        if error := re.search(r"(?m)^(bwrap|sandbox-exec): .*", watched.output):
            raise XreviewError("sandbox_unavailable", error[0], "See `xreview doctor`.")
        own = [process for process in watched.processes if "sandbox" in process]
        itself = [process for process in own if Path(process[0]).name.startswith("codex")]
        words = [word for process in itself for word in process[1:]]
        named = [process[0] for process in own]
        if _STARTED not in watched.output:
            named = list(reviewer.command)
        programs = set(map(Path.resolve, installs.programs_named(named, environment)))
    if flag := next(filter(_SANDBOX_FLAG.match, words), None):
        raise XreviewError(
            "sandbox_unavailable",
            f"{reviewer.name}'s command passes {flag}, which would let it read outside the copy.",
            f"Take that out, or set profiles.{reviewer.name}.command to Codex itself.",
        )
    return {_install(program) for program in programs if _is_codex(program)}


def _is_codex(program: Path) -> bool:
    """Whether this is one of Codex's own files, and not a wrapper, which may contain a key."""
    if not os.access(program, os.R_OK):
        return False
    with program.open("rb") as file:
        is_script = file.read(2) == b"#!"
    return program.name == "codex.js" or (program.name != "node" and not is_script)


def _all_but(path: Path, needed: list[Path]) -> Iterator[Path]:
    """Yield what to close so only `needed` stays open. Codex opens nothing in a closed folder."""
    if path in needed or path.is_symlink():
        return
    if not any(inner.is_relative_to(path) for inner in needed):
        yield path
        return
    for child in sorted(path.iterdir()):
        yield from _all_but(child, needed)


def _permissions(
    reviewer: Reviewer, environment: Environment, launch: Launch | None = None
) -> list[str]:
    """The options that limit reads to the copy. Plain read-only mode can read the whole disk."""
    own = sorted(_own_files(reviewer, environment))
    access = dict.fromkeys((":minimal", ":workspace_roots", *map(str, own)), "read")
    if launch:
        helper_links = _home(environment) / "tmp"
        needed = [path.resolve() for path in (launch.workspace, helper_links, *own)]
        exposed = {path for path in launch.private if str(path).startswith(_MINIMAL)}
        exposed = set(filter(os.path.exists, exposed))
        for folder in sorted(path for path in exposed if exposed.isdisjoint(path.parents)):
            access |= dict.fromkeys(map(str, _all_but(folder, needed)), "none")
    return _overrides({"default_permissions": PROFILE, f"permissions.{PROFILE}.filesystem": access})


def _in_sandbox(
    reviewer: Reviewer, environment: Environment, script: str
) -> tuple[CompletedProcess[str] | None, list[str]]:
    """Run a script as a review would, beside a file `given`. Return its result and the files."""
    with tempfile.TemporaryDirectory(prefix="xreview-") as top:
        home, spare, folder = (Path(top, name) for name in ("home", "temporary", "copy"))
        for made in (home, spare, folder):
            made.mkdir()
        (folder / "given").write_text("readable\n")
        environment = filtered(environment, (), reviewer.env) | {"CODEX_HOME": str(home)}
        environment = _with_helper_links(environment, spare)
        argv = [*reviewer.command, "sandbox", *_permissions(reviewer, environment)]
        result = run_local([*argv, "--", "/bin/sh", "-c", script], environment, folder)
        return result, os.listdir(folder)


def _overrides(settings: Record) -> list[str]:
    return [word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")]


def _skills_off(environment: Environment) -> list[Record]:
    """Return settings that disable every skill, since `$name` in a prompt would pull one in."""
    agents = Path(environment.get("HOME", "/")) / ".agents"
    found = set()
    for root in (agents, _home(environment), Path("/etc/codex")):
        for folder, inner, files in os.walk(root / "skills", followlinks=True):
            if len(Path(folder).parts) - len(root.parts) > _SKILL_DEPTH:
                inner.clear()
            if "SKILL.md" in files:
                found.add(os.path.realpath(f"{folder}/SKILL.md"))
    return [{"path": path, "enabled": False} for path in sorted(found)]


class Codex(ReviewerAdapter):
    name = "codex"
    family = "openai"
    tested_version = "0.177.3"
    install_hint = "npm install -g @openai/codex"
    login_hint = "codex login"
    enforced = (
        "Commands run in Codex's kernel sandbox: no network, reads limited to the workspace and "
        f"system folders, and no writes{' but to /tmp and /var/tmp' if system.IS_MAC else ''}. "
        "Your own ~/.codex/AGENTS.md is still read."
    )
    domains = ("openai.com", "chatgpt.com")
    denials_lower_bound = True  # A command that is refused at once is only in its record.
    run_tool = "mcp_tool_call"

    def configured_model(self, environment: Environment) -> str | None:
        return str(_user_config(environment).get("model") or "") or None

    def invocation(self, launch: Launch) -> Invocation:
        reviewer = launch.reviewer
        schema = launch.scratch / "schema.json"
        schema.write_text(json.dumps(launch.strict_schema))
        settings, environment = _connection(reviewer, launch.environment)
        if reviewer.effort:
            settings["model_reasoning_effort"] = reviewer.effort
        settings["skills.config"] = _skills_off(environment)
        # Not `required`, which would end the review if it did not connect.
        if servers := launch.mcp_servers(
            command=sys.executable,
            args=("-IS", "-c", _JOIN_PARENTS_GROUP, *launch.run_server),
            tool_timeout_sec=RUN_TOOL_MS // 1000,
            default_tools_approval_mode="approve",
        ):
            settings |= {"mcp_servers": servers, "mcp_optional_startup_grace_ms": 10_000}
        environment = _with_helper_links(environment, launch.scratch)
        argv = [*reviewer.command, "exec", *_permissions(reviewer, environment, launch)]
        argv += ["-C", str(launch.workspace), *_ARGUMENTS, *_overrides(settings)]
        argv += [
            "--output-schema",
            str(schema),
            *(("-m", reviewer.model) if reviewer.model else ()),
        ]
        argv += [*(("resume", launch.session) if launch.session else ()), "-"]
        return Invocation(argv=argv, environment=environment, stdin=launch.prompt.encode())

    def parser(self, launch: Launch) -> CodexParser:
        return CodexParser(launch.session, datetime.now())

    def login(self, reviewer: Reviewer, environment: Environment) -> Login:
        """Return how Codex would authenticate, and at which endpoint. Logs nobody in."""
        settings, environment = _connection(reviewer, environment)
        name = str(settings.get("model_provider", "openai"))
        provider = table(settings, "model_providers", name)
        url = provider.get("base_url") or (None if name == "openai" else name)
        url = url or settings.get("openai_base_url") or environment.get("OPENAI_BASE_URL")
        endpoint = str(url) if url else None
        if provider.get("env_key") or name.startswith("amazon-bedrock"):
            return Login("key", endpoint)
        if name != "openai" and not provider.get("requires_openai_auth"):
            return Login(None, endpoint)
        stored = user_files.json_settings(_home(environment) / "auth.json")
        has_key = stored.get("OPENAI_API_KEY") and stored.get("auth_mode") != "chatgpt"
        # Whatever the keychain has would be sent to that address.
        in_keychain = settings.get("cli_auth_credentials_store") in ("keyring", "auto")
        subscribed = not has_key and bool(stored.get("tokens") or (endpoint and in_keychain))
        if environment.get("CODEX_API_KEY"):
            return Login("key", endpoint, "CODEX_API_KEY" if subscribed else None)
        return Login("subscription" if subscribed else "key" if has_key else None, endpoint)

    def logged_in(self, reviewer: Reviewer, environment: Environment) -> bool | None:
        settings, environment = _connection(reviewer, environment)
        if environment.get("CODEX_API_KEY"):
            return True
        result = run_local([*reviewer.command, "login", "status"], environment)
        if result is None or (result.returncode and "model_providers" in settings):
            return None  # A provider of the user's own may need no login.
        return result.returncode == 0

    def writable_outside(self, reviewer: Reviewer, environment: Environment) -> list[str]:
        written = []
        for shared in filter(os.path.isdir, ("/tmp", "/var/tmp")):
            with tempfile.TemporaryDirectory(dir=shared, prefix="xreview-probe-") as outside:
                _in_sandbox(reviewer, environment, f"echo > {shlex.quote(outside)}/written")
                written += [shared] if os.listdir(outside) else []
        return written

    def read_only_problem(self, reviewer: Reviewer, environment: Environment) -> str | None:
        """Try a read and a write in its sandbox, and return what is wrong, if anything."""
        script = 'read -r word < given; echo "$word"; echo > written'
        try:
            result, names = _in_sandbox(reviewer, environment, script)
        except XreviewError as refusal:
            return refusal.message
        if "written" in names:
            return "its sandbox let a command write"
        if result and "readable" in result.stdout:
            return None
        said = result.stderr.strip().rpartition("\n")[2] if result else "no answer"
        return f"its sandbox does not start ({said[:200]})"

    def aftermath(self, launch: Launch, session: str | None) -> Iterator[Event]:
        if not session or not re.fullmatch(r"[\w-]+", session):
            return
        sessions = _home(launch.environment) / "sessions"
        records = sorted(sessions.glob(f"*/*/*/rollout-*-{session}.jsonl"))
        if records:
            with records[-1].open("rb") as lines:
                yield from from_record(lines)


CLI = Codex()
