"""Putting xreview's part into final-report.md, and leaving the rest of it byte for byte."""

import codecs
import os
from contextlib import suppress
from pathlib import Path

from xreview_tui.config.files import write_atomically
from xreview_tui.config.roots import REPORT
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task
from xreview_tui.core.text import path_text
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.repository import common_dir, exclude
from xreview_tui.workflow.context import Context

BEGIN, END = "<!-- xreview:begin -->", "<!-- xreview:end -->"

_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def report_path(ctx: Context, task: Task) -> Path | None:
    """Return where the task's report goes. None if gate.report is `off`."""
    name = task.settings.report
    if name.strip().lower() in ("", "off"):
        return None
    path = Path(os.path.abspath(ctx.root / name))
    path = path.parent.resolve() / path.name
    if not path.is_relative_to(ctx.root) or path.suffix.lower() != ".md":
        cause = f"gate.report must name a .md file in the project, not {name!r}."
        raise XreviewError("bad_config", cause, "A person can set another, or `off`.")
    return path


def reserve_report(ctx: Context, task: Task) -> bool:
    """Keep a report at another path than the usual out of the content. True if that is new."""
    if (path := report_path(ctx, task)) is None or path == ctx.root / REPORT:
        return False
    name = path_text(os.fsencode(path.relative_to(ctx.root)))
    if ctx.ledger.fact(ctx.project_id, "report", name, str) is not None:
        return False
    ctx.ledger.save_fact(ctx.register(), "report", name, "")
    return True


def splice(existing: bytes, report: str) -> bytes:
    """Put the report between xreview's markers in a file, in that file's encoding and line ends."""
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
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, splice(path.read_bytes() if path.exists() else b"", report), 0o644)
    except (OSError, UnicodeError) as error:
        raise XreviewError(
            "report_unwritable",
            f"Cannot write {path}: {error}.",
            "Move it aside, then complete again.",
        ) from error


def keep_out_of_git_status(ctx: Context, path: Path) -> None:
    """List the report in the repository's info/exclude, unless git tracks or ignores it already."""
    name = path.relative_to(ctx.root).as_posix()
    if not (folder := common_dir(ctx.root)):
        return
    if Git(ctx.root).run("ls-files", "--others", "--exclude-standard", "--", f":(literal){name}"):
        with suppress(OSError):  # With a read-only .git the report shows, and is no less complete.
            exclude(folder, [name])
