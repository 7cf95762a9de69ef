"""From a command line to a command, and from its errors to an exit status."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from itertools import starmap

from xreview_tui import __version__
from xreview_tui.api import Project
from xreview_tui.cli import control_room, output
from xreview_tui.cli.arguments import CommandParser, add_common
from xreview_tui.cli.commands import COMMANDS, DAILY, SECTIONS, configure_command
from xreview_tui.config.home import state_dir
from xreview_tui.core.errors import EXIT_FAILED, EXIT_INTERRUPTED, EXIT_OK, XreviewError

Vet = Callable[[str, argparse.Namespace], None]

_INTRODUCTION = """\
usage: xreview [-C DIR] [COMMAND] [--json] [--verbose]

One model family writes the code; another attacks a frozen, read-only copy.
Without a command, xreview opens the control room."""

_EXAMPLES = """\
Examples:
  xreview finish --author claude    Codex reviews the task; run it again after fixes
  xreview mark last F-01 resolved   settle a finding
  xreview start --plan PLAN.md      advice at any time, here on a plan

Exit status: 0 done, 1 the answer is no, 2 refused, 3 the attempt failed, 130 interrupted.
`xreview COMMAND --help` has each command's options."""
_FIRST_STEP = "New here? Run `xreview init` in your project, or try `xreview demo`."


def _section(title: str, names: Iterable[str]) -> str:
    return "\n".join([f"{title}:", *(f"  {name:<12}{COMMANDS[name][0]}" for name in names)])


def overview(whole: bool = False) -> str:
    """Return the program's help: the everyday commands, or with `whole` all of them."""
    if whole:
        return "\n\n".join([_INTRODUCTION, *starmap(_section, SECTIONS.items()), _EXAMPLES])
    from textwrap import fill

    rest = ", ".join(name for name in COMMANDS if name not in DAILY)
    more = "More, described by `xreview help all`:\n" + fill(
        rest, 80, initial_indent="  ", subsequent_indent="  "
    )
    return "\n\n".join([_INTRODUCTION, _FIRST_STEP, _section("Every day", DAILY), more, _EXAMPLES])


def parser_for(name: str) -> CommandParser:
    about, example = COMMANDS[name]
    parser = CommandParser(
        prog=f"xreview {name}",
        description=f"{about[0].upper()}{about[1:]}.",
        epilog=f"Example:\n  xreview {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # An abbreviation that works today would break with tomorrow's flag.
    )
    configure_command(parser, name)
    return parser


def _control_room_parser() -> CommandParser:
    parser = CommandParser(prog="xreview", allow_abbrev=False)
    add_common(parser)
    parser.set_defaults(run=control_room.run)
    return parser


def _unknown_command(name: str) -> XreviewError:
    from difflib import get_close_matches

    near = get_close_matches(name.lower(), COMMANDS, 1)
    hint = f"Did you mean `xreview {near[0]}`?" if near else "See `xreview --help`."
    return XreviewError("unknown_command", f"Unknown command {name!r}.", hint)


def _dispatch(argv: list[str], vet: Vet | None) -> int:
    position = 0
    while position < len(argv) and argv[position].startswith("-"):
        position += 2 if argv[position] == "-C" else 1
    options, name, rest = (
        argv[:position],
        "".join(argv[position : position + 1]),
        argv[position + 1 :],
    )
    if name == "help" and rest and rest[0] != "all":
        name, rest = rest[0], ["--help"]
    if "--version" in options:
        output.say(f"xreview {__version__}")
        return EXIT_OK
    if name == "help" or (not name and {"-h", "--help"} & set(options)):
        output.say(overview(whole=bool(rest)))
        return EXIT_OK
    if name and name not in COMMANDS:
        raise _unknown_command(name)
    parser, words = parser_for(name) if name else _control_room_parser(), [*options, *rest]
    args, unplaced = parser.parse_known_args(words)
    if unplaced:  # Positionals on both sides of a flag, or a mistake.
        args = parser.parse_intermixed_args(words)
    if vet:
        vet(name, args)
    with _logging(name) if args.verbose else nullcontext():
        status: int = args.run(Project.for_front(args.directory, "command line"), args)
    return status


def _logging(command: str) -> AbstractContextManager[None]:
    from xreview_tui.diagnostics import verbose

    if command not in ("", "demo"):
        return verbose()
    file = state_dir() / "verbose.log"  # The control room has the terminal.
    output.note(f"Commands are logged in {file}")
    return verbose(file)


def _report(refusal: XreviewError, as_json: bool) -> int:
    """Print a refusal, and return its exit status."""
    if as_json:
        error = {"code": refusal.code, "message": refusal.message, "hint": refusal.hint}
        output.print_json({"error": error, **refusal.details})
    else:
        output.note("xreview: " + " ".join(str(refusal).split("\n")))
    return refusal.exit_status


def run(argv: list[str], vet: Vet | None = None) -> int:
    """Run a command line, and turn any ending into an exit status.

    `vet` may refuse a command, given its name and its parsed arguments, before it runs.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    as_json = "--json" in argv
    try:
        return _dispatch(argv, vet)
    except XreviewError as refusal:
        return _report(refusal, as_json)
    except KeyboardInterrupt:
        output.note("xreview: interrupted.")
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        # The reader has gone. What the command would have said is unknown to it, so this is no 0.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except UnicodeEncodeError as error:
        cause = f"{error.object[:200]!r} has bytes that are not UTF-8."
        return _report(XreviewError("bad_arguments", cause, "Rename it, or retype it."), as_json)
    except OSError as error:
        where = (
            f" ({os.fsdecode(error.filename)})" if isinstance(error.filename, str | bytes) else ""
        )
        cause = f"{error.strerror or error}{where}."
        return _report(
            XreviewError("io_error", cause, "Check free space and permissions."), as_json
        )
    except Exception as error:  # noqa: BLE001 - Python's own status 1 would read as "the answer is no".
        from xreview_tui.diagnostics import report_crash

        _report(XreviewError("internal_error", report_crash(error), "Please report it."), as_json)
        return EXIT_FAILED
