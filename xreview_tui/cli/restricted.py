"""`xreview --from-sandbox` and `--from-agent`, and pointing a confined agent to the first."""

import os
import shlex

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.dispatch import parser_for, run
from xreview_tui.integrations.install import codex_rule


def run_restricted(argv: list[str], by_codex: bool = True) -> int:
    """Run a command line, if an agent may run it unasked."""
    from xreview_tui.integrations.restricted.admission import admit

    def vet(command: str, args: Args) -> None:
        default = parser_for(command).get_default if command else vars(args).get
        given = {name: value for name, value in vars(args).items() if value != default(name)}
        admit(command, given, by_codex, None if by_codex else os.getcwd())

    return run(argv, vet)


def advise_launcher() -> None:
    """Tell a confined Codex what to run in place of `xreview`."""
    if launcher := codex_rule.launcher_if_confined():
        quoted = shlex.quote(launcher)
        output.note(f"From Codex's sandbox, write {quoted} for `xreview`, as a command by itself.")
