"""Remembering the whole digest while no file of the project has been touched."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from xreview_tui.config.files import write_atomically
from xreview_tui.snapshot import bulk
from xreview_tui.snapshot.beside import beside
from xreview_tui.snapshot.git import SUBMODULE, Git


def _signatures(root: int, paths: list[bytes]) -> list[bulk.Signature | None]:
    found: list[bulk.Signature | None] = []
    for path in paths:
        try:
            found.append(bulk.signature(os.lstat(path, dir_fd=root)))
        except (FileNotFoundError, NotADirectoryError):
            found.append(None)
    return found


def _fingerprint(git: Git, outputs: frozenset[bytes]) -> bytes | None:
    """All that the digest depends on. None where it cannot vouch for everything."""
    began, untracked = time.time_ns(), beside(git.untracked)
    settings = beside(lambda: git.maybe("config", "--list"))
    index = git.run("ls-files", "-z", "--stage", "-t")
    tab = index.find(b"\t") + 1
    root = os.open(git.root, os.O_RDONLY)
    try:
        signatures = _signatures(root, [row[tab:] for row in index.split(b"\0")[:-1]])
        others = untracked()
        signatures += _signatures(root, others)
    finally:
        os.close(root)
    newest = max((signature[2] for signature in signatures if signature), default=0)
    has_repositories = b" %o " % SUBMODULE in index or any(path.endswith(b"/") for path in others)
    if has_repositories or not bulk.has_settled(newest, began):
        return None
    state = (index, others, signatures, settings(), sorted(outputs))
    return sha256(msgspec.msgpack.encode(state)).digest()


def remembered(
    root: Path, memo: Path, outputs: frozenset[bytes], compute: Callable[[], str]
) -> str:
    git = Git(root)
    before = _fingerprint(git, outputs)
    with suppress(OSError):  # Without the memo the digest is computed, which is only slower.
        if before and (known := memo.read_bytes())[:32] == before and len(known) == 64:
            return known[32:].hex()
    digest = compute()
    if before and _fingerprint(git, outputs) == before:
        with suppress(OSError):
            write_atomically(memo, before + bytes.fromhex(digest))
    return digest
