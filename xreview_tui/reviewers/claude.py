"""Claude Code as reviewer: how to launch it."""

import json
import re

from xreview_tui import system
from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.logins import Login
from xreview_tui.reviewers import user_files
from xreview_tui.reviewers.base import (
    RUN_TOOL_MS,
    Environment,
    Invocation,
    Launch,
    ReviewerAdapter,
    options,
    run_local,
)
from xreview_tui.reviewers.claude_stream import RUN_TOOL_NAME, ClaudeParser
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.json_values import Record, table

# Claude Code remembers none of these, so a resume repeats them all.
_ARGUMENTS = (
    *("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
    *("--restricted", "--strict-mcp-config", "--disable-slash-commands"),
    *("--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"),
)
# --safe-mode would turn the `run` tool off too. --restricted keeps out settings, hooks and plugins.
_WITHOUT_SAFE_MODE = {
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0",
}
_LOGIN_SETTINGS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("forceLoginMethod", "forceLoginOrgUUID"),
)
_GOOGLE = ("GOOGLE_", "CLOUDSDK_")
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ("AWS_",),
    "CLAUDE_CODE_USE_MANTLE": ("AWS_",),
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": ("AWS_",),
    "CLAUDE_CODE_USE_VERTEX": _GOOGLE,
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": _GOOGLE,
    "CLAUDE_CODE_USE_FOUNDRY": ("AZURE_",),
}
_KEYS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")  # Either wins over a subscription.


def _user_settings(environment: Environment) -> Record:
    home = user_files.folder(environment, "CLAUDE_CONFIG_DIR", ".claude")
    return user_files.json_settings(home / "settings.json")


def _handed_back(reviewer: Reviewer, environment: Environment) -> Record:
    """The user's login settings, which isolation would drop. Another provider gets none."""
    settings = _user_settings(environment)
    names = ["proxyAuthHelper", *(() if "ANTHROPIC_BASE_URL" in reviewer.env else _LOGIN_SETTINGS)]
    if reviewer.login == "subscription":
        names = [name for name in names if name != "apiKeyHelper"]
    return {name: settings[name] for name in names if name in settings}


def _clouds(environment: Environment) -> list[str]:
    return [name for name in _CLOUDS if environment.get(name, "").lower() not in ("", "0", "false")]


def _has_subscription(environment: Environment) -> bool | None:
    """Whether a subscription's login is stored. None where only the keychain could say."""
    home = user_files.folder(environment, "CLAUDE_CONFIG_DIR", ".claude")
    stored = user_files.text_of(home / ".credentials.json")
    if environment.get("CLAUDE_CODE_OAUTH_TOKEN") or '"claudeAiOauth"' in stored:
        return True
    if not system.IS_MAC:
        return False
    state = user_files.text_of(
        user_files.folder(environment, "CLAUDE_CONFIG_DIR", "") / ".claude.json"
    )
    return True if re.search(r'"billingType":\s*"\w*subscription', state) else None


def _environment(reviewer: Reviewer, inherited: Environment) -> Environment:
    configured = {key: str(value) for key, value in table(_user_settings(inherited), "env").items()}
    environment = {"CLAUDE_CODE_MAX_RETRIES": "2"} | inherited | configured | reviewer.env
    clouds = [prefix for switch in _clouds(environment) for prefix in _CLOUDS[switch]]
    unwanted: tuple[str, ...] = _KEYS if reviewer.login == "subscription" else ()
    if "ANTHROPIC_BASE_URL" in reviewer.env:  # Another provider must not get Anthropic's key.
        unwanted = (*_KEYS, "CLAUDE_CODE_OAUTH_TOKEN")
    for name in unwanted:
        environment.pop(name, None)
    # Without this, `@path` anywhere in a diff pulls that file into the prompt.
    fixed = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
    return filtered(environment, ("ANTHROPIC_", "CLAUDE", *clouds), reviewer.env) | fixed


class Claude(ReviewerAdapter):
    name = "claude"
    family = "anthropic"
    tested_version = "2.1.358"
    install_hint = "npm install -g @anthropic-ai/claude-code"
    login_hint = "claude auth login"
    enforced = "Only Read, Grep and Glob are granted, and the CLI confines them to the workspace."
    domains = ("anthropic.com",)
    run_tool = RUN_TOOL_NAME
    safety_flags = ("--restricted", "--safe-mode", "--strict-mcp-config", "--tools")

    def configured_model(self, environment: Environment) -> str | None:
        settings = _user_settings(environment)
        variables = environment | table(settings, "env")
        model = variables.get("ANTHROPIC_MODEL") or settings.get("model")
        # Gateways to other providers work by redefining the aliases.
        alias = f"ANTHROPIC_DEFAULT_{str(model or 'opus').upper()}_MODEL"
        return str(variables.get(alias) or model or "") or None

    def invocation(self, launch: Launch) -> Invocation:
        reviewer = launch.reviewer
        argv = [*reviewer.command, *_ARGUMENTS, "--json-schema", json.dumps(launch.schema)]
        if login := _handed_back(reviewer, launch.environment):
            (launch.scratch / "settings.json").write_text(json.dumps(login))
            argv += ["--settings", str(launch.scratch / "settings.json")]
        argv += options(model=reviewer.model, effort=reviewer.effort, resume=launch.session)
        environment = _environment(reviewer, launch.environment)
        if servers := launch.mcp_servers(alwaysLoad=True, timeout=RUN_TOOL_MS):
            argv += ["--mcp-config", json.dumps({"mcpServers": servers})]
            argv += ["--allowedTools", RUN_TOOL_NAME]
            environment = environment | _WITHOUT_SAFE_MODE
            environment.pop("CLAUDE_CODE_PLUGIN_DIRS", None)
        else:
            argv.append("--safe-mode")
        return Invocation(argv=argv, environment=environment, stdin=launch.prompt.encode())

    def parser(self, launch: Launch) -> ClaudeParser:
        return ClaudeParser()

    def login(self, reviewer: Reviewer, environment: Environment) -> Login:
        """Return how Claude would authenticate, and at which endpoint. Logs nobody in."""
        helper = "apiKeyHelper" in _handed_back(reviewer, environment)
        environment = _environment(reviewer, environment)
        if clouds := _clouds(environment):
            return Login("key", clouds[0])
        url, stored = environment.get("ANTHROPIC_BASE_URL") or None, _has_subscription(environment)
        if key := next(filter(environment.get, _KEYS), "apiKeyHelper" if helper else None):
            return Login("key", url, key if stored and key not in reviewer.env else None)
        # Whatever the keychain has would be sent to that address.
        return Login("subscription" if stored or (url and stored is None) else None, url)

    def logged_in(self, reviewer: Reviewer, environment: Environment) -> bool | None:
        result = run_local(
            [*reviewer.command, "auth", "status"], _environment(reviewer, environment)
        )
        found = result and re.search(r'"loggedIn":\s*(true|false)', result.stdout)
        return found[1] == "true" if found else None


CLI = Claude()
