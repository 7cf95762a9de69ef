"""completion: a shell's completion script."""

from argparse import ArgumentParser

import shtab

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_common
from xreview_tui.cli.commands import COMMANDS, configure_command


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "shell", choices=["bash", "zsh", "fish"], help="the shell that will read it"
    )


def run(project: Project, args: Args) -> int:
    parser = ArgumentParser(prog="xreview")
    add_common(parser)
    commands = parser.add_subparsers()
    for name, (about, _) in COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about)
        configure_command(command, name)
        for action in command._actions:
            if action.metavar in ("PATH", "FILE", "DIR"):
                action.complete = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE  # type: ignore[attr-defined]
    script = shtab.complete(parser, args.shell)
    return output.result(args, {"shell": args.shell, "script": script}, [script])
