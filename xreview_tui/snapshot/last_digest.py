"""A large working tree's last digest, with all that it followed from.

While none of that has changed, the digest is known without a pass over every file in Python.
"""

import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from xreview_tui.core.settings import Limits
from xreview_tui.snapshot import bulk, caches
from xreview_tui.snapshot.conversion import causes_of
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.own_index import find_touched
from xreview_tui.snapshot.repository import git_dir


class Setup(msgspec.Struct):
    """What decides which files count."""

    users_index: bulk.Signature | None
    outputs: frozenset[bytes]
    limits: Limits


class LastDigest(msgspec.Struct):
    digest: str
    setup: Setup
    touched: list[bytes]  # as `find_touched` gave them
    untracked: list[bytes]
    looked_at: dict[bytes, bulk.Signature | None]  # each file that git did not answer for
    conversions: dict[bytes, str]  # as `causes_of` gave them


def _signature(path: bytes) -> bulk.Signature | None:
    try:
        return bulk.signature(os.lstat(path))
    except (FileNotFoundError, NotADirectoryError):
        return None


def setup_of(root: Path, outputs: frozenset[bytes], limits: Limits) -> Setup:
    folder = git_dir(root)
    return Setup(_signature(bytes(folder / "index")) if folder else None, outputs, limits)


Look = Callable[[], str | None]  # waits for git, and gives the last digest if it still holds


def _may_hold(last: LastDigest, root: Path, limits: Limits, outputs: frozenset[bytes]) -> bool:
    """Whether all that git does not answer for is as it was."""
    top = bytes(root) + b"/"
    try:
        return last.setup == setup_of(root, outputs, limits) and all(
            _signature(top + path) == then for path, then in last.looked_at.items()
        )
    except OSError:
        return False  # A survey finds the digest, or the fault.


def begin_look(root: Path, limits: Limits, cache: Path, outputs: frozenset[bytes]) -> Look:
    """Start git's look at whether the last digest still holds."""
    last = caches.load(cache.with_suffix(".digest"), LastDigest)
    if last is None or not _may_hold(last, root, limits, outputs):
        return lambda: None
    git = Git(root)
    untracked, touched = git.find_untracked(), find_touched(root, cache.with_suffix(".index"))

    def result() -> str | None:
        try:
            conversions = causes_of(git, [*last.conversions], {})
        finally:
            found = touched(), untracked()
        is_same = found == (last.touched, (last.untracked, [])) and conversions == last.conversions
        return last.digest if is_same else None

    return result
