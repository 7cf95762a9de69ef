"""`xreview --from-sandbox`, and pointing a confined agent to it."""

import shlex

from xreview_tui.api.quick import admit_from_sandbox, sandbox_launcher
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.dispatch import parser_for, run


def _vet(command: str, args: Args) -> None:
    default = parser_for(command).get_default if command else vars(args).get
    admit_from_sandbox(
        command, {k: value for k, value in vars(args).items() if value != default(k)}
    )


def run_restricted(argv: list[str]) -> int:
    return run(argv, _vet)


def advise_launcher() -> None:
    if launcher := sandbox_launcher():
        quoted = shlex.quote(launcher)
        output.note(f"From Codex's sandbox, write {quoted} for `xreview`, as a command by itself.")
