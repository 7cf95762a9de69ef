"""Putting xreview's part into final-report.md, and leaving the rest of it byte for byte."""

import codecs
from pathlib import Path

from xreview_tui.config.files import write_atomically
from xreview_tui.core.errors import XreviewError

BEGIN, END = "<!-- xreview:begin -->", "<!-- xreview:end -->"

_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def splice(existing: bytes, report: str) -> bytes:
    encoding = _WIDE.get(existing[:2], "utf-8")
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    text = existing.decode(encoding, errors)
    newline = "\r\n" if "\r\n" in text else "\n"
    part = f"{BEGIN}\n{report}{END}".replace("\n", newline)
    # From the last end back to the nearest beginning: a stray marker must not swallow other text.
    end = text.rfind(END)
    begin = text.rfind(BEGIN, 0, max(end, 0))
    if begin >= 0:
        text = text[:begin] + part + text[text.index(END, begin) + len(END) :]
    else:
        gap = "" if not text else newline if text.endswith("\n") else newline * 2
        text += gap + part + newline
    return text.encode(encoding, errors)


def write_report(path: Path, report: str) -> None:
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise OSError("it is not a regular file")
        write_atomically(path, splice(path.read_bytes() if path.exists() else b"", report), 0o644)
    except (OSError, UnicodeError) as error:
        raise XreviewError(
            "report_unwritable",
            f"Cannot write {path}: {error}.",
            "Move it aside, then complete again.",
        ) from error
