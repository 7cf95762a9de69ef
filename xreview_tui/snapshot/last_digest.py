"""A large working tree's last digest, with all that it followed from.

While none of that has changed, the digest is known without a pass over every file in Python.
"""

import os
from pathlib import Path

import msgspec

from xreview_tui.core.settings import Limits
from xreview_tui.snapshot import bulk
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


def remembered(root: Path, limits: Limits, cache: Path, outputs: frozenset[bytes]) -> str | None:
    """Return the last digest if it still holds, and else None."""
    top = bytes(root) + b"/"
    try:
        last = msgspec.msgpack.decode(cache.with_suffix(".digest").read_bytes(), type=LastDigest)
        if last.setup != setup_of(root, outputs, limits):
            return None
        if any(_signature(top + path) != then for path, then in last.looked_at.items()):
            return None
    except (OSError, msgspec.DecodeError):
        return None  # A survey finds the digest, or the fault.
    git = Git(root)
    touched, untracked = find_touched(root, cache.with_suffix(".index")), git.find_untracked()
    try:
        conversions = causes_of(git, [*last.conversions], {})
    finally:
        found = touched(), untracked()
    is_same = found == (last.touched, (last.untracked, [])) and conversions == last.conversions
    return last.digest if is_same else None
