"""The environment that a reviewer inherits: its own login, and nobody else's secrets."""

from xreview_tui.core.redaction import is_secret_variable

Environment = dict[str, str]

ACTIVE_MARKER = "XREVIEW_ACTIVE"  # tells xreview's own hooks that they run inside a reviewer

_PROVIDERS = (
    "ANTHROPIC_",
    "CLAUDE",
    "OPENAI_",
    "AZURE_",
    "CODEX_",
    "GEMINI_",
    "GOOGLE_",
    "KIMI_",
    "MOONSHOT_",
    "OPENCODE",
    "COPILOT_",
    "AWS_",
)
# The calling agent's session, and whatever would point a tool out of the workspace.
_NEVER = (
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
    "CODEX_THREAD_ID",
    "CODEX_SESSION_ID",
    "CODEX_VERSION",
    "CODEX_CI",
    "CODEX_SANDBOX",
    "GEMINI_CLI_TRUST_WORKSPACE",
    "OPENCODE_PID",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "RIPGREP_CONFIG_PATH",
)
_NEVER_EXACTLY = frozenset({"AI_AGENT", "AGENT", "GEMINI_CLI", "OPENCODE", "PWD", "OLDPWD"})


def filtered(environment: Environment, own: tuple[str, ...], granted: Environment) -> Environment:
    """Return the environment without other providers' variables, secrets or an agent's session.

    `own` are the prefixes of this CLI's variables, which stay. `granted` is its profile's `env`.
    """

    def passes(name: str, value: str) -> bool:
        if name in _NEVER_EXACTLY or name.startswith(_NEVER):
            return False
        if name.startswith(own) or name.lower().endswith("_proxy"):
            return True
        return not (name.startswith(_PROVIDERS) or is_secret_variable(name, value))

    kept = {name: value for name, value in environment.items() if passes(name, value)}
    return kept | granted | {ACTIVE_MARKER: "1"}
