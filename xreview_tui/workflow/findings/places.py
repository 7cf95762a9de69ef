"""Following a finding from the text that its reviewer read to any later text of that file.

A line is mapped through the diff between the two. Searching for the quote would find its twin in
another function as soon as the cited line itself is fixed.
"""

import os
from functools import lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core import diffs
from xreview_tui.core.diffs import DiffLine, Place
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.grounding import cite
from xreview_tui.core.text import decode
from xreview_tui.core.views import FindingView
from xreview_tui.runtime.live import read_small
from xreview_tui.snapshot.diff import unified
from xreview_tui.snapshot.git import FILE
from xreview_tui.snapshot.masks import Masker
from xreview_tui.snapshot.policy import MATERIAL
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.selections import masker_for

NEAR_LINES = 5
_SHOWN_LINES = 50


class Surroundings(Struct, frozen=True):
    """The file that a finding cites, and what has become of the place in the live tree."""

    key: str
    source: str = ""  # all of the cited text; empty if it is no longer kept
    drift: str | None = None  # in words; None if the cited lines read as they did
    line: int | None = None  # in the live file
    edit: tuple[DiffLine, ...] = ()  # before and after, around the cited lines
    is_pruned: bool = False


def masked(masker: Masker, name: str, text: str) -> str:
    """Mask a file's text as a snapshot does. Otherwise a masked secret would look like an edit."""
    return masker.masked(name.encode(), text.encode()).decode()


@lru_cache(maxsize=32)
def between(old: str, new: str) -> list[DiffLine]:
    """Return the diff from one text of a file to another."""
    if old == new:
        return []
    before, after = ([(b"file", FILE, text.encode())] for text in (old, new))
    return diffs.parse(unified(before, after).get("file", ""))


def live_file(ctx: Context, name: str) -> Path | None:
    """Return the real path of a cited file, only if it is a file inside the project."""
    try:
        path = Path(os.path.realpath(ctx.root / name))
        return path if path.is_relative_to(ctx.root) and path.is_file() else None
    except (OSError, ValueError):
        return None


def live_text(ctx: Context, name: str) -> str | None:
    """Return a file's masked text as it is in the working tree now."""
    if (path := live_file(ctx, name)) is None:
        return None
    data = read_small(path, limit=ctx.settings.limits.file_bytes)
    return masked(masker_for(ctx), name, decode(data))


def cited_text(ctx: Context, finding: FindingView) -> str | None:
    """Return the cited file's text as it was reviewed. None if it was never kept, or is pruned."""
    if finding.source_sha256 and ctx.ledger.has_blob(finding.source_sha256):
        text = ctx.ledger.blob(finding.source_sha256).decode()
        return masked(masker_for(ctx), finding.file or "", text)  # Older rules masked less.
    return None


def _reads_the_same(finding: FindingView, text: str) -> bool:
    """Whether the text still has the finding's excerpt at the same lines."""
    return cite(finding.file, finding.line, None, text).excerpt == finding.excerpt


def place_in(
    finding: FindingView, cited: str | None, text: str, line: int | None = None
) -> Place | None:
    """Return where the finding's line, or another line of `cited`, is in `text`, if known."""
    if (line := line or finding.line) is None:
        return None
    if cited is not None:
        return diffs.follow(between(cited, text), line)
    if not finding.excerpt or _reads_the_same(finding, text):
        return Place(line)
    # Only the excerpt is left. It places the line if it still stands, whole and only once.
    before, found, after = f"\n{text}\n".partition(f"\n{finding.excerpt}\n")
    if not found or found in f"\n{after}":
        return None
    return Place(before.count("\n") + 1 + line - finding.excerpt_start)


def _edit_near(cited: str, live: str, first: int, last: int) -> tuple[DiffLine, ...]:
    """Return the diff around lines `first` to `last`, if anything near them has changed."""

    def within(lines: list[DiffLine], reach: int) -> list[DiffLine]:
        return [line for line in lines if first - reach <= line.old <= last + reach]

    hunks = between(cited, live)
    if all(line.sign == " " for line in within(hunks, NEAR_LINES)):
        return ()
    return tuple(within(diffs.with_context(hunks, diffs.split_lines(live)), _SHOWN_LINES))


def surroundings(ctx: Context, finding: FindingView) -> Surroundings:
    """Return the file that a finding cites, and what has become of its place since."""
    cited = cited_text(ctx, finding)
    is_pruned = cited is None and bool(finding.source_sha256)
    return replace(_beside_the_live_file(ctx, finding, cited), is_pruned=is_pruned)


def _beside_the_live_file(ctx: Context, finding: FindingView, cited: str | None) -> Surroundings:
    """Compare the cited lines with the working tree's file, and word how they differ."""
    key, source = finding.key, cited or ""
    if not finding.excerpt or not finding.file or finding.file.startswith(MATERIAL):
        return Surroundings(key, source)
    try:
        live = live_text(ctx, finding.file)
        place = None if live is None else place_in(finding, cited, live)
    except (OSError, XreviewError) as error:
        why = getattr(error, "strerror", None) or error
        return Surroundings(key, source, f"The live file cannot be read: {why}.")
    if live is None:
        return Surroundings(key, source, "The live file is gone.")
    if place is None or finding.line is None:
        is_same = _reads_the_same(finding, live)
        return Surroundings(key, source, None if is_same else "The live file has moved on.")
    last = finding.end_line or finding.line
    edit = _edit_near(cited, live, finding.line, last) if cited is not None else ()
    drift = None
    if place.changed:
        drift = f"The live file has moved on: the cited line was edited, now at {place.line}."
    elif place.line != finding.line:
        drift = f"The live file has moved on: now line {place.line}."
    elif edit:
        drift = "The live file has moved on: these lines have changed."
    return Surroundings(key, source, drift, place.line, edit)
