"""What a reviewer module provides."""

import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

import msgspec

from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.logins import Login
from xreview_tui.diagnostics import log_command
from xreview_tui.reviewers.environment import Environment as Environment
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.events import Event
from xreview_tui.reviewers.json_values import Record as Record  # The manual shows it here.
from xreview_tui.reviewers.json_values import decoded

NOT_JSON = "not_json"
RUN_SERVER, RUN_TOOL = "scratch", "run"
RUN_TOOL_MS = 86_400_000  # how long a CLI is to wait for a call. xreview keeps the deadlines


class Launch(msgspec.Struct, frozen=True, kw_only=True):
    """One run, before it is put in a CLI's own terms."""

    reviewer: Reviewer
    workspace: Path
    scratch: Path  # a private folder outside the workspace, deleted after the run
    prompt: str
    schema: Record  # with optional fields
    strict_schema: Record  # every field required, as OpenAI's servers demand
    session: str | None  # the conversation to resume
    environment: Environment  # the caller's, with the profile's on top; not yet filtered
    private: tuple[Path, ...] = ()  # the real project, the state folder and the home folder
    conversations: Path | None = None
    run_server: tuple[str, ...] = ()  # the command of the MCP server `scratch`, if it gets that

    @property
    def kept(self) -> Path:
        """The folder for what a resume needs. In a review, it lasts until that is closed."""
        return self.conversations or self.scratch

    def mcp_servers(self, **more: object) -> Record:
        """Return the usual table of MCP servers, with `more` in the entry of the only one."""
        if not self.run_server:
            return {}
        return {RUN_SERVER: {"command": self.run_server[0], "args": self.run_server[1:], **more}}


class Invocation(msgspec.Struct, frozen=True, kw_only=True):
    argv: list[str]
    environment: Environment
    stdin: bytes | None  # None: the prompt goes another way, and PromptReceived must prove it
    stdout_to_file: bool = False  # for a CLI that drops output when a pipe is slow
    notices: tuple[str, ...] = ()
    # For a CLI that `needs_confinement`, beside its install, the copy and the scratch folder:
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()


class Parser(ABC):
    """Turns a CLI's lines into events, without I/O. No line, however odd, may raise."""

    gave_up = False  # It has reported a fault, and the CLI would not stop by itself.

    @abstractmethod
    def line(self, line: bytes) -> tuple[str, Iterable[Event]]:
        """Return the name under which to count a line of stdout, and its events."""

    def stderr(self, text: str) -> Iterable[Event]:
        """Return the events in whole lines of stderr, possibly many at once."""
        return ()

    def finish(self, exit_code: int, stderr_tail: str) -> Iterable[Event]:
        """Return the events that only the exit status and the end of stderr show."""
        return ()


class JsonLinesParser(Parser):
    @abstractmethod
    def record(self, record: Record) -> Iterable[Event]: ...

    def name(self, record: Record) -> str:
        return str(record.get("type"))

    def line(self, line: bytes) -> tuple[str, Iterable[Event]]:
        if (record := decoded(line)) is None:
            return NOT_JSON, ()
        return self.name(record), self.record(record)


class ReviewerAdapter(ABC):
    """How to run one reviewer CLI. Its module has one instance, named CLI."""

    name: str
    family: str | None  # of the models that it runs unless told otherwise
    tested_version: str | None
    install_hint: str
    login_hint: str
    enforced: str  # what keeps it read-only, and what does not
    aliases: tuple[str, ...] = ("default", "best", "auto")  # names for its own family's models
    domains: tuple[str, ...] = ()  # its maker's, where it runs no other family's models
    can_resume = True
    needs_confinement = False  # It cannot limit its own reads, so it runs in xreview's sandbox.
    denials_lower_bound = False
    run_tool: str | None = None  # its stream's name for a call of that tool, if it can take it
    safety_flags: tuple[str, ...] = ()  # those that keep it read-only, as its --help lists them

    @abstractmethod
    def invocation(self, launch: Launch) -> Invocation:
        """Return the command for a run. The code of an XreviewError may be the outcome."""

    @abstractmethod
    def parser(self, launch: Launch) -> Parser: ...

    def configured_model(self, environment: Environment) -> str | None:
        """The model that the user's own settings choose, which isolation would drop."""
        return None

    def model_id(self, model: str, environment: Environment) -> str:
        """The model behind a name that the user's own settings define."""
        return model

    def offered_models(self, reviewer: Reviewer, environment: Environment) -> list[str]:
        """Return the models of a CLI whose login reaches several families, the best first."""
        return []

    def login(self, reviewer: Reviewer, environment: Environment) -> Login:
        """Return who pays and where requests go. It starts no process, so that it is quick."""
        return Login()

    def writable_outside(self, reviewer: Reviewer, environment: Environment) -> list[str] | None:
        """Return the shared folders that its commands can write. None if it runs none."""
        return None

    def logged_in(self, reviewer: Reviewer, environment: Environment) -> bool | None:
        """Whether a credential exists, valid or not. None where the CLI cannot tell."""
        return None

    def read_only_problem(self, reviewer: Reviewer, environment: Environment) -> str | None:
        """Why its read-only mode cannot work on this machine, found without calling a model."""
        if not self.safety_flags:
            return None
        result = run_local([*reviewer.command, "--help"], filtered(environment, (), reviewer.env))
        if result is None or result.returncode:
            return "it does not answer --help"
        listed = re.findall(r"--[\w-]+", result.stdout + result.stderr)
        missing = [flag for flag in self.safety_flags if flag not in listed]
        return f"this version has no {', '.join(missing)}" if missing else None

    def version(self, reviewer: Reviewer, environment: Environment) -> str | None:
        result = run_local([*reviewer.command, "--version"], environment)
        lines = result.stdout.strip().splitlines() if result and result.returncode == 0 else []
        return lines[0][:100] if lines else None

    def aftermath(self, launch: Launch, session: str | None) -> Iterable[Event]:
        """Yield the events that the CLI records only outside its stream, after its exit."""
        return ()


def run_local(
    argv: list[str], environment: Environment, cwd: str | Path = "/"
) -> subprocess.CompletedProcess[str] | None:
    """Run a CLI's quick local command. None if it could not run or did not return."""
    log_command(argv, cwd, environment)
    try:
        return subprocess.run(
            argv,
            env=environment,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=60,  # Gemini needs half of that just to start on a busy machine.
        )
    except (OSError, subprocess.TimeoutExpired):
        return None


def options(**values: str | None) -> list[str]:
    """Return `--name value` for each value that is set."""
    return [word for name, value in values.items() if value for word in (f"--{name}", value)]
