"""Results on stdout and progress on stderr, with untrusted text disarmed on both."""

import re
import sys
from collections.abc import Iterable, Sequence

from xreview_tui.core.text import printable, well_formed

_UNSAFE_IN_JSON = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"


def say(*lines: str) -> None:
    if lines:
        print(printable("\n".join(lines)), flush=True)


def note(text: str) -> None:
    erase = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(erase + printable(text), file=sys.stderr, flush=True)


def transient(text: str) -> None:
    """A progress line that the next one replaces. Only a terminal gets it."""
    if sys.stderr.isatty():
        from shutil import get_terminal_size

        line = printable(text)[: get_terminal_size().columns - 1]
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def json_text(value: object) -> str:
    import msgspec

    try:
        data = msgspec.json.encode(value)
    except UnicodeEncodeError:  # A path with undecodable bytes.
        import json

        data = well_formed(json.dumps(msgspec.to_builtins(value), ensure_ascii=False)).encode()
    text = msgspec.json.format(data, indent=2).decode()
    return (
        text if text.isascii() else re.sub(_UNSAFE_IN_JSON, lambda c: f"\\u{ord(c[0]):04x}", text)
    )


def result(as_json: bool, value: object, lines: Iterable[str]) -> None:
    """Pass `lines` as a generator where making them costs anything."""
    if as_json:
        sys.stdout.flush()
        sys.stdout.buffer.write(json_text(value).encode() + b"\n")
        sys.stdout.buffer.flush()
    else:
        say(*lines)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def indented(text: str, prefix: str = "    ") -> str:
    """So that a reviewer's line can never pass for one of xreview's own."""
    return "\n".join((prefix + line).rstrip() for line in printable(text).strip("\n").split("\n"))


def ask(question: str) -> str:
    print(question, end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def confirm(question: str) -> bool:
    return ask(f"{question} [y/N]").lower() in ("y", "yes")
