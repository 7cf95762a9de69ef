"""The permission rules that spare Claude Code's user a prompt for each of xreview's commands.

A rule sees only how a command begins, and `xreview gate` could go on with `--check ANYTHING`. So
the rules name only the two entries that judge the rest themselves: `--from-agent` and the MCP
server.
"""

from xreview_tui.integrations.install.settings_files import SettingsFile

CONSENT = """\
Claude Code asks you before each xreview command. Two permission rules can spare you that. With
them, it can start reviews of the project that it works in, which spends your reviewers' allowance,
and can triage, close and complete them. It cannot name a command to run, choose a file to write, or
change a setting, and the project's checks run confined."""

SKILL_NOTE = """
Write `{} --from-agent` for `xreview`, as a command by itself, and the user is not asked each time.
For what that refuses, or a check that needs the network, run plain `xreview`.
"""

_ALLOWED = ("permissions", "allow")
_SERVER_RULE = "mcp__xreview"
_ENDING = " --from-agent:*)"


def _is_ours(rule: object) -> bool:
    return rule == _SERVER_RULE or (str(rule).endswith(_ENDING) and "xreview" in str(rule))


def entry_in(file: SettingsFile) -> str | None:
    """Return the command that the file's rule allows, if it has the rule."""
    rules = (str(file.get(address)) for address in file.find(_ALLOWED, _is_ours))
    allowed = (rule for rule in rules if rule != _SERVER_RULE)
    return next((rule.removeprefix("Bash(").removesuffix(":*)") for rule in allowed), None)


def add(file: SettingsFile, program: str) -> None:
    wanted = [f"Bash({program}{_ENDING}", _SERVER_RULE]
    if [file.get(address) for address in file.find(_ALLOWED, _is_ours)] != wanted:
        remove(file)
        for rule in wanted:
            file.append(_ALLOWED, rule)


def remove(file: SettingsFile) -> None:
    while found := file.find(_ALLOWED, _is_ours):
        file.remove(found[-1])
