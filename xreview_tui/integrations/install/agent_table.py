"""What each coding agent needs: where its skill, its hooks and its MCP server go."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from xreview_tui.integrations.install.changes import InstallScope
from xreview_tui.integrations.install.json_edit import Address

Json = dict[str, Any]

_HOOK_SEC = 120
# Codex gives a server next to no variables, unless its settings name them.
_CODEX_PASSES_ON = (
    "XREVIEW_HOME XDG_CONFIG_HOME XDG_STATE_HOME CODEX_HOME CLAUDE_CONFIG_DIR ANTHROPIC_API_KEY "
    "ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL CLAUDE_CODE_OAUTH_TOKEN GEMINI_API_KEY "
    "HTTPS_PROXY HTTP_PROXY NO_PROXY"
)


class Hooks(Struct, frozen=True):
    file: str
    events: dict[str, str]  # its own name for `hook stop` and for `hook prompt`
    entry: Callable[[str, str], Json]  # of its name for the event, and the command
    command_key: str = "command"  # in an entry
    is_one_list: bool = False  # for all events
    is_versioned: bool = False
    scopes: tuple[InstallScope, ...] = ("user", "project")
    is_root_only: bool = False  # it reads the project's file only if it is started in the root
    local_file: str = ""  # beside that one: not for committing, and read from any folder
    needs_trust: tuple[InstallScope, ...] = ()  # the hooks that it skips in an untrusted folder

    def address(self, event: str) -> Address:
        return ("hooks",) if self.is_one_list else ("hooks", self.events[event])


class Servers(Struct, frozen=True):
    files: tuple[str, str]  # from the user's folder, and from the project's root
    entry: Callable[[list[str]], Json]  # of the command's words
    key: str = "mcpServers"
    unasked: Json = {}  # what an entry needs for its tools to run without a prompt
    in_project: tuple[str, ...] = ()  # more words for the command, in the project's file
    is_beside_home: bool = False  # the user's file, unless a variable has moved that folder
    prefers_jsonc: bool = False  # where a file with that suffix exists


class Agent(Struct, frozen=True, kw_only=True):
    title: str
    programs: tuple[str, ...]
    home: str  # the user's folder
    home_variable: str = ""  # moves that folder, or what stands in for its first part
    below_variable: str = ""  # the rest of the folder's path, in that second case
    project_folder: str
    hooks: Hooks | None
    servers: Servers
    has_comments: bool = False  # in its JSON
    rule: Literal["permissions", "launcher"] | None = None  # what spares the user its prompts
    limit: str = ""  # where it cannot be held


def _grouped(timeout: int) -> Callable[[str, str], Json]:
    return lambda _, run: {"hooks": [{"type": "command", "command": run, "timeout": timeout}]}


def _server(**more: object) -> Callable[[list[str]], Json]:
    return lambda words: {"command": words[0], "args": words[1:], **more}


_USUAL_EVENTS = {"stop": "Stop", "prompt": "UserPromptSubmit"}

AGENTS = {
    "claude": Agent(
        title="Claude Code",
        programs=("claude",),
        home="~/.claude",
        home_variable="CLAUDE_CONFIG_DIR",
        project_folder=".claude",
        hooks=Hooks(
            "settings.json",
            _USUAL_EVENTS,
            _grouped(_HOOK_SEC),
            is_root_only=True,
            local_file="settings.local.json",
        ),
        servers=Servers((".claude.json", ".mcp.json"), _server(type="stdio"), is_beside_home=True),
        rule="permissions",
    ),
    "codex": Agent(
        title="Codex",
        programs=("codex",),
        home="~/.codex",
        home_variable="CODEX_HOME",
        project_folder=".codex",
        hooks=Hooks("hooks.json", _USUAL_EVENTS, _grouped(_HOOK_SEC)),
        servers=Servers(
            ("config.toml", ".codex/config.toml"),
            _server(tool_timeout_sec=60, env_vars=_CODEX_PASSES_ON.split()),
            "mcp_servers",
            unasked={"default_tools_approval_mode": "approve"},
        ),
        rule="launcher",
    ),
    "gemini": Agent(
        title="Gemini CLI",
        programs=("gemini",),
        home="~/.gemini",
        home_variable="GEMINI_CLI_HOME",
        below_variable=".gemini",
        project_folder=".gemini",
        hooks=Hooks(
            "settings.json",
            {"stop": "AfterAgent", "prompt": "BeforeAgent"},
            _grouped(_HOOK_SEC * 1000),
            is_root_only=True,
            needs_trust=("user", "project"),
        ),
        servers=Servers(("settings.json", ".gemini/settings.json"), _server()),
        has_comments=True,
    ),
    "kimi": Agent(
        title="Kimi Code",
        programs=("kimi",),
        home="~/.kimi-code",
        home_variable="KIMI_CODE_HOME",
        project_folder=".kimi-code",
        hooks=Hooks(
            "config.toml",
            _USUAL_EVENTS,
            lambda event, run: {"event": event, "command": run, "timeout": _HOOK_SEC},
            is_one_list=True,
            scopes=("user",),
        ),
        servers=Servers(("mcp.json", ".kimi-code/mcp.json"), _server()),
        limit="Kimi can be held only once a turn, and only by a hook in your own settings.",
    ),
    "opencode": Agent(
        title="OpenCode",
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
        limit="OpenCode has no stop hook, and cannot be held. `xreview install git` guards a push.",
    ),
    "copilot": Agent(
        title="Copilot CLI",
        programs=("copilot",),
        home="~/.copilot",
        home_variable="COPILOT_HOME",
        project_folder=".github",
        hooks=Hooks(
            "hooks/xreview.json",
            {"stop": "agentStop", "prompt": "userPromptSubmitted"},
            lambda _, run: {"type": "command", "bash": run, "timeoutSec": _HOOK_SEC},
            command_key="bash",
            needs_trust=("project",),
            is_versioned=True,
        ),
        servers=Servers(
            ("mcp-config.json", ".github/mcp.json"), _server(type="local", tools=["*"])
        ),
        has_comments=True,
    ),
    "cursor": Agent(
        title="Cursor",
        programs=("cursor-agent", "cursor"),
        home="~/.cursor",
        project_folder=".cursor",
        hooks=Hooks(
            "hooks.json",
            {"stop": "stop", "prompt": "beforeSubmitPrompt"},
            lambda _, run: {"command": run},
            is_versioned=True,
        ),
        servers=Servers(
            ("mcp.json", ".cursor/mcp.json"), _server(), in_project=("-C", "${workspaceFolder}")
        ),
        has_comments=True,
        limit="Cursor cannot be held, and gets a follow-up message instead. This is untested.",
    ),
}


def user_folder(name: str) -> Path:
    agent = AGENTS[name]
    if not (moved := os.environ.get(agent.home_variable)):
        return Path(agent.home).expanduser()
    return Path(moved).expanduser().absolute() / agent.below_variable
