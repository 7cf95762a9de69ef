"""OpenCode as reviewer: any provider's model, local ones included."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from xreview_tui.config.home import make_private_folder
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.logins import Login
from xreview_tui.core.outcomes import Fault
from xreview_tui.core.receipts import Usage, total_usage
from xreview_tui.reviewers import events, user_files
from xreview_tui.reviewers.base import (
    RUN_SERVER,
    RUN_TOOL_MS,
    Environment,
    Invocation,
    JsonLinesParser,
    Launch,
    ReviewerAdapter,
    options,
    run_local,
)
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.events import Event
from xreview_tui.reviewers.failures import PROVIDER_SIGNS, Signs, classified
from xreview_tui.reviewers.json_values import (
    Record,
    amount,
    count,
    decoded,
    summed,
    table,
    target_of,
)

# The last rule that matches wins, and an agent's rules come after the user's own.
_PERMISSION = {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"}
_RUN_TOOL_NAME = "scratch_run"
_AGENT = "xreview-reviewer"
_CONFIG: Record = {
    "share": "disabled",
    "snapshot": False,
    "lsp": False,
    "formatter": False,
}
_DISABLED = ("AUTOUPDATE", "LSP_DOWNLOAD", "PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS")
_OWN = ("OPENCODE_CONFIG", "OPENCODE_DISABLE_", "OPENCODE_MODELS_", "OPENCODE_DB", "OPENCODE_AUTH")
# A provider's variables start with its name, except for these.
_PREFIXES = {
    "abliteration": ("ABLIT_KEY",),
    "alibaba": ("DASHSCOPE_",),
    "amazon": ("AWS_",),
    "commandcode": ("CMD_API_KEY",),
    "coralbricks": ("CORAL_API_KEY",),
    "google": ("GEMINI_",),
    "huggingface": ("HF_TOKEN",),
    "io": ("IOINTELLIGENCE_",),
    "moonshotai": ("MOONSHOT_",),
    "sap": ("AICORE_",),
    "the": ("THEGRID_",),
    "thinkingmachines": ("TINKER_",),
    "togetherai": ("TOGETHER_",),
    "vercel": ("AI_GATEWAY_",),
    "volcengine": ("ARK_",),
    "zai": ("ZHIPU_",),
    "zhipuai": ("ZHIPU_",),
}
_SIGNS: Signs = (("not_logged_in", r"ProviderAuthError"), ("bad_invocation", r"ModelNotFound"))
_REFUSED = re.compile(r"unavailable tool|specified a rule|rejected permission")
_MAX_UNFINISHED_STEPS = 3


class OpenCodeParser(JsonLinesParser):
    def __init__(self) -> None:
        self._session: str | None = None
        self._texts: list[str] = []
        self._reason: object = None
        self._unfinished = 0
        self._usage = Usage()

    def record(self, record: Record) -> Iterator[Event]:
        session, began = (
            record.get("sessionID"),
            table(record, "error").get("name") != "UnknownError",
        )
        if self._session is None and isinstance(session, str) and began:
            self._session = session
            yield events.Session(session)
        part = table(record, "part")
        match record.get("type"):
            case "step_start":
                self._texts, self._reason = [], None
            case "text":
                self._texts.append(str(part.get("text", "")))
                yield events.Said(self._texts[-1])
            case "tool_use":
                yield from _tool(part)
            case "step_finish":
                yield from self._step_finish(part)
            case "error":
                data = table(record, "error", "data")
                said = (data.get(key) for key in ("statusCode", "message", "responseBody"))
                words = filter(None, (table(record, "error").get("name"), *said))
                yield classified(" ".join(map(str, words)), _SIGNS, PROVIDER_SIGNS)

    def _step_finish(self, part: Record) -> Iterator[Event]:
        self._usage = total_usage([self._usage, _usage(part)])
        yield events.Spent(self._usage)
        self._reason = part.get("reason")
        self._unfinished = self._unfinished + 1 if self._reason == "unknown" else 0
        if self._reason == "stop":
            yield events.Finished("\n".join(self._texts))
        elif self._unfinished >= _MAX_UNFINISHED_STEPS and not self.gave_up:
            self.gave_up = True  # It would ask again at once, for ever.
            yield Fault("provider_error", "the model's answers keep ending without a finish reason")

    def finish(self, exit_code: int, stderr_tail: str) -> Iterator[Event]:
        if self._session is None and "Session not found" in stderr_tail:
            yield Fault("resume_failed", "Session not found")
        elif self._session is None and exit_code and "opencode run [message" in stderr_tail:
            yield Fault("bad_invocation", "OpenCode rejected its arguments")
        elif self._reason != "stop":
            yield Fault("stream_truncated", f"the last step ended with {self._reason or 'nothing'}")


def _tool(part: Record) -> Iterator[Event]:
    """Yield a finished call's events, under its part's id: some servers reuse their call ids."""
    call, name = str(part.get("id") or part.get("callID")), str(part.get("tool"))
    state = table(part, "state")
    target = target_of(state.get("input"))
    yield events.ToolCall(call, name, target, name in ("read", "grep"))
    if state.get("status") == "completed":
        shown = table(state, "metadata")
        empty = shown.get("matches") == 0 or table(shown, "display").get("type") == "directory"
        yield events.ToolResult(call, "nothing" if empty else "ok", str(state.get("output")))
        return
    if _REFUSED.search(str(state.get("error"))[:2000]):
        yield events.Denial(call)
    yield events.ToolResult(call, "failed")


def _usage(part: Record) -> Usage:
    tokens, cache = table(part, "tokens"), table(part, "tokens", "cache")
    cached, stored = count(cache.get("read")), count(cache.get("write"))
    if not (total := summed(tokens.get("input"), cached, stored)):
        return Usage()  # Zeros stand for "not reported", in cost too.
    thought = count(tokens.get("reasoning"))
    cost = amount(part.get("cost")) or None
    return Usage(total, summed(tokens.get("output"), thought), cost, cached, stored, thought)


def _inline_config(environment: Environment) -> Record:
    name = "OPENCODE_CONFIG_CONTENT"
    return user_files.json_settings(Path(f"${name}"), environment.get(name, ""))


def _configs(environment: Environment) -> list[Record]:
    """Return the user's own configs, the one that wins first."""
    home = user_files.folder(environment, "XDG_CONFIG_HOME", ".config") / "opencode"
    files = [home / name for name in ("opencode.jsonc", "opencode.json", "config.json")]
    files[:0] = map(Path, filter(None, [environment.get("OPENCODE_CONFIG")]))
    return [_inline_config(environment), *map(user_files.json_settings, files)]


def _provider(reviewer: Reviewer) -> str:
    provider, slash, _ = (reviewer.model or "").partition("/")
    if not slash:  # Left to choose, OpenCode sends the code to a hosted model that needs no login.
        raise XreviewError(
            "bad_cli_config",
            f"{reviewer.name} needs a model, as PROVIDER/MODEL.",
            f"Name one: xreview config set profiles.{reviewer.name}.model PROVIDER/MODEL",
        )
    return provider


def _environment(
    reviewer: Reviewer, inherited: Environment, run_server: tuple[str, ...] = ()
) -> Environment:
    """Return the read-only environment, with the keys of the chosen provider and no other."""
    provider, configs = _provider(reviewer), _configs(inherited)
    maker = re.split(r"\W", provider)[0]
    keys = [f"{maker.upper()}_", *_PREFIXES.get(maker, ())]
    for own in (table(config, "provider", provider) for config in configs):
        keys += re.findall(r"\{env:(\w+)\}", json.dumps(own))
        keys += map(str, named) if isinstance(named := own.get("env"), list) else ()
    providers = {provider: own} if (own := table(configs[0], "provider", provider)) else {}
    servers: Record = {
        name: {"enabled": False} for config in configs[1:] for name in table(config, "mcp")
    }
    permission = _PERMISSION
    if run_server:
        servers[RUN_SERVER] = {
            "type": "local",
            "command": run_server,
            "enabled": True,
            "timeout": RUN_TOOL_MS,
        }
        permission = permission | {_RUN_TOOL_NAME: "allow"}
    config = _CONFIG | {"enabled_providers": [provider], "provider": providers, "mcp": servers}
    config["permission"] = permission
    config["agent"] = {_AGENT: {"mode": "primary", "permission": permission}}
    environment = filtered(inherited, (*_OWN, *keys), reviewer.env)
    environment.pop("OPENCODE_PERMISSION", None)
    switches = {f"OPENCODE_DISABLE_{name}": "1" for name in _DISABLED}
    return environment | switches | {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}


def _folder_of(session: str, launch: Launch) -> bytes | None:
    """Where a conversation began, as `aftermath` noted it."""
    note = launch.kept / f"{session}.folder"
    return note.read_bytes() if note.is_file() else None


class OpenCode(ReviewerAdapter):
    name = "opencode"
    family = None
    tested_version = "1.19.5"
    install_hint = "npm install -g opencode-ai"
    login_hint = "opencode auth login"
    enforced = "Only read, grep and glob are permitted, and the CLI confines them to the workspace."
    run_tool = _RUN_TOOL_NAME

    def configured_model(self, environment: Environment) -> str | None:
        return next((str(c["model"]) for c in _configs(environment) if c.get("model")), None)

    def invocation(self, launch: Launch) -> Invocation:
        reviewer = launch.reviewer
        if launch.session and _folder_of(launch.session, launch) != os.fsencode(launch.workspace):
            # From any other folder it would call the model, print nothing and hang.
            raise XreviewError(
                "resume_failed", "The copy has moved since this conversation began.", "Ask again."
            )
        # A resume without the agent falls back to one that writes. A title saves a model call.
        argv = [*reviewer.command, "run", "--format", "json", "--pure", "--title", "xreview"]
        argv += options(agent=_AGENT, dir=str(launch.workspace), model=reviewer.model)
        argv += options(variant=reviewer.effort, session=launch.session)
        environment = _environment(reviewer, launch.environment, launch.run_server)
        return Invocation(argv=argv, environment=environment, stdin=launch.prompt.encode())

    def parser(self, launch: Launch) -> OpenCodeParser:
        return OpenCodeParser()

    def login(self, reviewer: Reviewer, environment: Environment) -> Login:
        provider = (reviewer.model or "").partition("/")[0]
        data = user_files.folder(environment, "XDG_DATA_HOME", ".local/share") / "opencode"
        kind = table(user_files.json_settings(data / "auth.json"), provider).get("type")
        return Login("subscription" if kind == "oauth" else "key" if kind == "api" else None)

    def logged_in(self, reviewer: Reviewer, environment: Environment) -> bool | None:
        """Whether OpenCode lists the provider, which it does only with credentials."""
        argv = [*reviewer.command, "models", _provider(reviewer), "--pure"]
        result = run_local(argv, _environment(reviewer, environment))
        if result is None or (result.returncode and "Provider not found" not in result.stderr):
            return None
        return result.returncode == 0

    def read_only_problem(self, reviewer: Reviewer, environment: Environment) -> str | None:
        """Say if the agent has more than reading tools, with the user's settings merged in."""
        argv = [*reviewer.command, "debug", "agent", _AGENT, "--pure"]
        with tempfile.TemporaryDirectory() as folder:
            result = run_local(argv, _environment(reviewer, environment), folder)
        tools = table(result and decoded(result.stdout.encode()), "tools")
        if not tools:
            return "it does not say which tools its agent has"
        extra = [name for name, given in tools.items() if given and name not in _PERMISSION]
        return f"its settings grant {', '.join(extra)}" if extra else None

    def aftermath(self, launch: Launch, session: str | None) -> Iterator[Event]:
        if session:
            make_private_folder(launch.kept)
            (launch.kept / f"{session}.folder").write_bytes(os.fsencode(launch.workspace))
        # Without a login it ends at once, with an error that names no cause.
        if session is None and self.logged_in(launch.reviewer, launch.environment) is False:
            yield Fault("not_logged_in", f"OpenCode has no login for {_provider(launch.reviewer)}")


CLI = OpenCode()
