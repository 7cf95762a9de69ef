"""Results on stdout and progress on stderr, with untrusted text disarmed on both."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from xreview_tui.cli.arguments import Args
from xreview_tui.core.errors import EXIT_NO, EXIT_OK
from xreview_tui.core.text import json_text, printable

if TYPE_CHECKING:
    from xreview_tui.api import Project


def say(*lines: str) -> None:
    """Print lines on stdout, with their control characters replaced."""
    if lines:
        print(printable("\n".join(lines)), flush=True)


def note(text: str) -> None:
    """Print a line on stderr, in place of any progress line."""
    erase = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(erase + printable(text), file=sys.stderr, flush=True)


def transient(text: str) -> None:
    """Show a progress line that the next one replaces. Only a terminal gets it."""
    if sys.stderr.isatty():
        from shutil import get_terminal_size

        line = printable(text)[: get_terminal_size().columns - 1]
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def result(args: Args, value: object, lines: Iterable[str], ok: bool = True) -> int:
    """Print `value` as JSON with --json, and else `lines`. Return the exit status."""
    if args.json:
        print_json(value)
    else:
        say(*lines)
    return EXIT_OK if ok else EXIT_NO


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json_text(value).encode() + b"\n")
    sys.stdout.buffer.flush()


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the rows as lines with aligned columns."""
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def indented(text: str, prefix: str = "    ") -> str:
    """Indent untrusted text, so that none of its lines can pass for one of xreview's own."""
    return "\n".join((prefix + line).rstrip() for line in printable(text).strip("\n").split("\n"))


def ask(question: str) -> str:
    print(question, end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def confirm(question: str) -> bool:
    return ask(f"{question} [y/N]").lower() in ("y", "yes")


def name_last(project: "Project", args: Args) -> None:
    """Say which review `last` is, for a command whose output may not name it."""
    if args.id == "last" and not args.json:
        view = project.status("last")
        args.id = view.review_id
        note(f"`last` is {view.name}.")
