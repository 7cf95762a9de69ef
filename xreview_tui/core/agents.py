"""The coding agents that xreview knows, one row for each.

A row says how the agent is recognised, whose models it runs, where its skill, its hooks and its MCP
server are installed, and how its Stop hook answers.
"""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

InstallScope = Literal["user", "project"]
Json = dict[str, Any]

_HOOK_SEC = 120
# Codex gives a server next to no variables, unless its settings name them.
_CODEX_PASSES_ON = (
    "XREVIEW_HOME XDG_CONFIG_HOME XDG_STATE_HOME CODEX_HOME CLAUDE_CONFIG_DIR ANTHROPIC_API_KEY "
    "ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL CLAUDE_CODE_OAUTH_TOKEN GEMINI_API_KEY "
    "HTTPS_PROXY HTTP_PROXY NO_PROXY"
)


class Hooks(Struct, frozen=True):
    """Where an agent's hooks are configured, and how its Stop hook answers."""

    file: str
    events: dict[str, str]  # its own name for `hook stop` and for `hook prompt`
    entry: Callable[[str, str], Json]  # of its name for the event, and the command
    # How the Stop hook keeps the agent working: with a JSON `decision` of "block" or "deny", with
    # exit status 2, or with a JSON `followup_message`.
    reply: Literal["block", "deny", "exit_status", "followup"] = "block"
    shows_notes: bool = True  # to its user; if not, the agent has to pass them on
    takes_context: bool = False  # its model is given what the prompt hook answers
    marker: str = ""  # a variable that tells it apart when it runs the hooks of Claude Code
    command_key: str = "command"  # in an entry
    is_one_list: bool = False  # for all events
    is_versioned: bool = False
    scopes: tuple[InstallScope, ...] = ("user", "project")
    is_root_only: bool = False  # it reads the project's file only if it is started in the root
    local_file: str = ""  # beside that one: not for committing, and read from any folder
    needs_trust: tuple[InstallScope, ...] = ()  # the hooks that it skips in an untrusted folder

    def address(self, event: str) -> tuple[str, ...]:
        """Return the keys that lead to this event's list of hooks in the file."""
        return ("hooks",) if self.is_one_list else ("hooks", self.events[event])


class Servers(Struct, frozen=True):
    """Where an agent's MCP servers are configured, and the shape of an entry."""

    files: tuple[str, str]  # from the user's folder, and from the project's root
    entry: Callable[[list[str]], Json]  # of the command's words
    key: str = "mcpServers"
    unasked: Json = {}  # what an entry needs for its tools to run without a prompt
    in_project: tuple[str, ...] = ()  # more words for the command, in the project's file
    is_beside_home: bool = False  # the user's file, unless a variable has moved that folder
    prefers_jsonc: bool = False  # where a file with that suffix exists


class Install(Struct, frozen=True, kw_only=True):
    """Where `xreview install` puts things for an agent."""

    programs: tuple[str, ...]  # one of them on PATH shows that the agent is there
    is_found_by_home: bool = False  # so does its folder
    home: str  # the user's folder
    home_variable: str = ""  # moves that folder, or what stands in for its first part
    below_variable: str = ""  # the rest of the folder's path, in that second case
    project_folder: str
    hooks: Hooks | None
    servers: Servers
    has_comments: bool = False  # in its JSON
    rule: Literal["permissions", "launcher"] | None = None  # what spares the user its prompts
    limit: str = ""  # where it cannot be held


class Agent(Struct, frozen=True, kw_only=True):
    title: str
    # The variables that it sets for the commands that it runs. One that ends in _ID is the session.
    markers: tuple[str, ...] = ()
    family: str | None = None  # of its models; None if it can run any
    model_variable: str = ""  # names the model that it runs
    install: Install | None = None


def _grouped(timeout: int) -> Callable[[str, str], Json]:
    """Return a maker of hook entries in Claude Code's shape: a group with one command."""
    return lambda _, run: {"hooks": [{"type": "command", "command": run, "timeout": timeout}]}


def _server(**more: object) -> Callable[[list[str]], Json]:
    """Return a maker of MCP entries with `command`, `args` and these further keys."""
    return lambda words: {"command": words[0], "args": words[1:], **more}


_USUAL_EVENTS = {"stop": "Stop", "prompt": "UserPromptSubmit"}

AGENTS = {
    "claude": Agent(
        title="Claude Code",
        markers=("CLAUDE_CODE_SESSION_ID", "CLAUDECODE"),
        family="anthropic",
        model_variable="ANTHROPIC_MODEL",
        install=Install(
            programs=("claude",),
            home="~/.claude",
            home_variable="CLAUDE_CONFIG_DIR",
            project_folder=".claude",
            hooks=Hooks(
                "settings.json",
                _USUAL_EVENTS,
                _grouped(_HOOK_SEC),
                takes_context=True,
                is_root_only=True,
                local_file="settings.local.json",
            ),
            servers=Servers(
                (".claude.json", ".mcp.json"), _server(type="stdio"), is_beside_home=True
            ),
            rule="permissions",
        ),
    ),
    "codex": Agent(
        title="Codex",
        markers=("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX"),
        family="openai",
        install=Install(
            programs=("codex",),
            home="~/.codex",
            home_variable="CODEX_HOME",
            project_folder=".codex",
            hooks=Hooks("hooks.json", _USUAL_EVENTS, _grouped(_HOOK_SEC), takes_context=True),
            servers=Servers(
                ("config.toml", ".codex/config.toml"),
                _server(tool_timeout_sec=60, env_vars=_CODEX_PASSES_ON.split()),
                "mcp_servers",
                unasked={"default_tools_approval_mode": "approve"},
            ),
            rule="launcher",
        ),
    ),
    "kimi": Agent(
        title="Kimi Code",
        family="moonshot",
        install=Install(
            programs=("kimi",),
            home="~/.kimi-code",
            home_variable="KIMI_CODE_HOME",
            project_folder=".kimi-code",
            hooks=Hooks(
                "config.toml",
                _USUAL_EVENTS,
                lambda event, run: {"event": event, "command": run, "timeout": _HOOK_SEC},
                reply="exit_status",
                shows_notes=False,
                is_one_list=True,
                scopes=("user",),
            ),
            servers=Servers(("mcp.json", ".kimi-code/mcp.json"), _server()),
            limit="Kimi can be held only once a turn, and only by a hook in your own settings.",
        ),
    ),
    "gemini": Agent(
        title="Gemini CLI",
        markers=("GEMINI_CLI",),
        family="google",
        install=Install(
            programs=("gemini",),
            home="~/.gemini",
            home_variable="GEMINI_CLI_HOME",
            below_variable=".gemini",
            project_folder=".gemini",
            hooks=Hooks(
                "settings.json",
                {"stop": "AfterAgent", "prompt": "BeforeAgent"},
                _grouped(_HOOK_SEC * 1000),
                reply="deny",
                takes_context=True,
                is_root_only=True,
                needs_trust=("user", "project"),
            ),
            servers=Servers(("settings.json", ".gemini/settings.json"), _server()),
            has_comments=True,
            limit=(
                "Gemini turns git's hooks off for its commands, so its own pushes and commits "
                "are not guarded. Push from your own terminal, or have CI run the gate."
            ),
        ),
    ),
    "opencode": Agent(
        title="OpenCode",
        markers=("OPENCODE",),
        install=Install(
            programs=("opencode",),
            home="~/.config/opencode",
            home_variable="XDG_CONFIG_HOME",
            below_variable="opencode",
            project_folder=".opencode",
            hooks=None,
            servers=Servers(
                ("opencode.json", "opencode.json"),
                lambda words: {"type": "local", "command": words},
                "mcp",
                prefers_jsonc=True,
            ),
            has_comments=True,
            limit=(
                "OpenCode has no stop hook, and cannot be held. "
                "`xreview install git` guards a push."
            ),
        ),
    ),
    "copilot": Agent(
        title="Copilot CLI",
        markers=("COPILOT_AGENT_SESSION_ID", "COPILOT_CLI"),
        install=Install(
            programs=("copilot",),
            home="~/.copilot",
            home_variable="COPILOT_HOME",
            project_folder=".github",
            hooks=Hooks(
                "hooks/xreview.json",
                {"stop": "agentStop", "prompt": "userPromptSubmitted"},
                lambda _, run: {"type": "command", "bash": run, "timeoutSec": _HOOK_SEC},
                shows_notes=False,
                marker="COPILOT_PROJECT_DIR",
                command_key="bash",
                needs_trust=("project",),
                is_versioned=True,
            ),
            servers=Servers(
                ("mcp-config.json", ".github/mcp.json"), _server(type="local", tools=["*"])
            ),
            has_comments=True,
        ),
    ),
    "cursor": Agent(
        title="Cursor",
        markers=("CURSOR_AGENT",),
        install=Install(
            programs=("cursor-agent", "cursor"),
            is_found_by_home=True,
            home="~/.cursor",
            project_folder=".cursor",
            hooks=Hooks(
                "hooks.json",
                {"stop": "stop", "prompt": "beforeSubmitPrompt"},
                lambda _, run: {"command": run},
                reply="followup",
                shows_notes=False,
                is_versioned=True,
            ),
            servers=Servers(
                ("mcp.json", ".cursor/mcp.json"), _server(), in_project=("-C", "${workspaceFolder}")
            ),
            has_comments=True,
            limit="Cursor cannot be held, and gets a follow-up message instead. This is untested.",
        ),
    ),
    "qwen": Agent(
        title="Qwen Code",
        markers=("QWEN_CODE_SESSION_ID", "QWEN_CODE"),
        model_variable="QWEN_CODE_MODEL",
    ),
}
AGENT_FAMILIES = {name: agent.family for name, agent in AGENTS.items() if agent.family}
INSTALLS = {name: agent.install for name, agent in AGENTS.items() if agent.install}
HOOKS = {name: install.hooks for name, install in INSTALLS.items() if install.hooks}
