"""`xreview --from-sandbox` and `--from-agent`, and pointing a confined agent to the first."""

import shlex

from xreview_tui.api.quick import admit_restricted, sandbox_launcher
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.dispatch import parser_for, run


def run_restricted(argv: list[str], by_codex: bool = True) -> int:
    def vet(command: str, args: Args) -> None:
        default = parser_for(command).get_default if command else vars(args).get
        given = {name: value for name, value in vars(args).items() if value != default(name)}
        admit_restricted(command, given, by_codex)

    return run(argv, vet)


def advise_launcher() -> None:
    if launcher := sandbox_launcher():
        quoted = shlex.quote(launcher)
        output.note(f"From Codex's sandbox, write {quoted} for `xreview`, as a command by itself.")
