"""Claude Code as reviewer: how to launch it."""

import json
import re

from xreview_tui.core.family_rule import Reviewer
from xreview_tui.reviewers import user_files
from xreview_tui.reviewers.base import (
    Environment,
    Invocation,
    Launch,
    Record,
    ReviewerAdapter,
    options,
    run_local,
    table,
)
from xreview_tui.reviewers.claude_stream import ClaudeParser
from xreview_tui.reviewers.environment import filtered

# Claude Code remembers none of these, so a resume repeats them all.
_ARGUMENTS = (
    *("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
    *("--restricted", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands"),
    *("--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"),
)
_LOGIN_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "forceLoginMethod")
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_",
    "CLAUDE_CODE_USE_VERTEX": "GOOGLE_",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_",
}


def _user_settings(environment: Environment) -> Record:
    home = user_files.folder(environment, "CLAUDE_CONFIG_DIR", ".claude")
    return user_files.json_settings(home / "settings.json")


def _environment(reviewer: Reviewer, inherited: Environment) -> Environment:
    configured = {key: str(value) for key, value in table(_user_settings(inherited), "env").items()}
    environment = {"CLAUDE_CODE_MAX_RETRIES": "2"} | inherited | configured | reviewer.env
    clouds = [prefix for switch, prefix in _CLOUDS.items() if environment.get(switch)]
    if "ANTHROPIC_BASE_URL" in reviewer.env:  # Another provider must not get Anthropic's key.
        for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"):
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
        settings = _user_settings(launch.environment)
        login = {key: settings[key] for key in _LOGIN_SETTINGS if key in settings}
        if login and "ANTHROPIC_BASE_URL" not in reviewer.env:
            (launch.scratch / "settings.json").write_text(json.dumps(login))
            argv += ["--settings", str(launch.scratch / "settings.json")]
        argv += options(model=reviewer.model, effort=reviewer.effort, resume=launch.session)
        environment = _environment(reviewer, launch.environment)
        return Invocation(argv=argv, environment=environment, stdin=launch.prompt.encode())

    def parser(self, launch: Launch) -> ClaudeParser:
        return ClaudeParser()

    def logged_in(self, reviewer: Reviewer, environment: Environment) -> bool | None:
        result = run_local(
            [*reviewer.command, "auth", "status"], _environment(reviewer, environment)
        )
        found = result and re.search(r'"loggedIn":\s*(true|false)', result.stdout)
        return found[1] == "true" if found else None


CLI = Claude()
