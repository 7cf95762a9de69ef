"""`xreview --from-sandbox`, and pointing a confined agent to it."""

import shlex

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.dispatch import parser_for, run
from xreview_tui.runtime.caller import is_confined


def _vet(command: str, args: Args) -> None:
    from xreview_tui.integrations import from_sandbox

    from_sandbox.require_allowed(command)
    parser = parser_for(command)
    given = {name: value for name, value in vars(args).items() if value != parser.get_default(name)}
    from_sandbox.admit(given)


def run_restricted(argv: list[str]) -> int:
    return run(argv, _vet)


def advise_launcher() -> None:
    from xreview_tui.integrations.install import codex_rule

    if is_confined() and codex_rule.is_installed():
        launcher = shlex.quote(str(codex_rule.launcher_path()))
        output.note(
            f"From Codex's sandbox, write {launcher} for `xreview`, as a command by itself."
        )
