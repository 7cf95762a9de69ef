"""Argument parsing that the commands share."""

import argparse
import math
import os
import sys
from typing import NoReturn

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import decode, well_formed

Args = argparse.Namespace

_MAX_TEXT_BYTES = 16_000_000


class CommandParser(argparse.ArgumentParser):
    """A parser that reports a mistake as a refusal, like any other bad input."""

    def error(self, message: str) -> NoReturn:
        from difflib import get_close_matches

        typed = message.partition("unrecognized arguments: ")[2].split(" ")[0].partition("=")[0]
        near = get_close_matches(typed, list(self._option_string_actions), 1, 0.7)
        hint = f"Did you mean {near[0]}?" if near else f"See `{self.prog} --help`."
        raise XreviewError("bad_arguments", f"{message[:1].upper()}{message[1:]}.", hint)


def add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("-C", dest="directory", metavar="DIR", default=".", help="run as if in DIR")
    parser.add_argument("--verbose", action="store_true", help="log each git and reviewer command")


def add_review(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    about = "a review's handle or id, a unique prefix of its id, or `last`"
    parser.add_argument("id", metavar="ID", nargs="?" if optional else None, help=about)


def add_findings(parser: argparse.ArgumentParser) -> None:
    add_review(parser)
    about = "by default each open BLOCK and WARN"
    parser.add_argument("findings", nargs="*", metavar="F-01", help=about)


def add_text(
    parser: argparse.ArgumentParser, name: str, about: str, required: bool = False
) -> None:
    """Add a free-text flag and its --NAME-file form. Read it with `text`."""
    group = parser.add_mutually_exclusive_group(required=required)
    group.add_argument(f"--{name}", metavar="TEXT", help=about)
    group.add_argument(f"--{name}-file", metavar="PATH", help="the same from a file; - is stdin")


def text(args: Args, name: str) -> str | None:
    """Return the value of a free-text flag, read from a file or stdin if it was given so."""
    field = name.replace("-", "_")
    given, path = getattr(args, field), getattr(args, f"{field}_file")
    if path is None:
        return None if given is None else well_formed(given)
    if path == "-" and vars(args).setdefault("stdin_for", name) != name:
        raise XreviewError("bad_arguments", "Two flags read stdin.", "Give one of them a file.")
    try:
        name_on_disk = os.path.join(args.directory, os.path.expanduser(path))
        with sys.stdin.buffer if path == "-" else open(name_on_disk, "rb") as file:
            data = file.read(_MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise XreviewError(
            "no_such_path", f"Cannot read {path}: {error.strerror}.", "Check the path."
        ) from error
    if len(data) > _MAX_TEXT_BYTES:
        raise XreviewError(
            "over_limit", f"{path} is far over limits.prompt_chars.", "Pass it as --evidence."
        )
    return decode(data)


def seconds(word: str) -> float:
    """Parse a finite number of seconds above 0."""
    value = float(word)
    if not (math.isfinite(value) and value > 0):
        raise ValueError(word)
    return value


def positive(word: str) -> int:
    """Parse a whole number above 0."""
    if not 0 < int(word) < 2**31:
        raise ValueError(word)
    return int(word)


def only_with(args: Args, allowed: bool, what: str, *names: str) -> None:
    """Refuse the named options unless `allowed`, since they would be ignored."""
    given = next((name for name in names if getattr(args, name) not in (None, False)), None)
    if given and not allowed:
        option = given.replace("_", "-")
        raise XreviewError(
            "bad_arguments", f"`{option}` has no effect here.", f"Use it with {what}."
        )
