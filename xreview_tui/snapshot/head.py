"""Which branch is checked out. The hooks ask on every turn, so it imports next to nothing."""

import os

from xreview_tui.config.roots import has_git
from xreview_tui.core.errors import XreviewError

NO_BRANCH = "(no git)"
DETACHED = "(detached)"
# A rebase detaches HEAD, but the work is still that branch's.
_HEAD_FILES = ("rebase-merge/head-name", "rebase-apply/head-name")


def git_folder(root: str) -> str | None:
    """Return this worktree's own git folder."""
    if not has_git(root):
        return None
    if os.path.isdir(marker := os.path.join(root, ".git")):
        return marker
    with open(marker, "rb") as file:
        return os.path.join(root, os.fsdecode(file.read().removeprefix(b"gitdir:").strip()))


def branch(root: str) -> str:
    if (folder := git_folder(root)) is None:
        return NO_BRANCH
    places = (os.path.join(folder, name) for name in _HEAD_FILES)
    try:
        with open(next(filter(os.path.exists, places), os.path.join(folder, "HEAD")), "rb") as file:
            head = file.read().strip()
    except OSError as error:
        raise XreviewError(
            "git_failed", f"Cannot read git's HEAD: {error}.", "Make `git status` work here."
        ) from error
    if head.endswith(b"/.invalid"):  # The reftable format keeps HEAD elsewhere.
        from pathlib import Path

        from xreview_tui.snapshot.git import Git

        head = (Git(Path(root)).maybe("symbolic-ref", "-q", "HEAD") or b"").strip()
    _, is_branch, name = head.partition(b"refs/heads/")
    return name.decode("utf-8", "backslashreplace") if is_branch else DETACHED
