"""The id by which the ledger knows a project.

It is random, and kept in a marker file in the git folder, or without git in the sandboxes' folder.
So a project that is moved keeps its records, and a copy starts its own.
"""

import os
import re
from pathlib import Path

from xreview_tui import clock
from xreview_tui.config.files import write_atomically
from xreview_tui.config.roots import SANDBOXES
from xreview_tui.ledger.store import Ledger
from xreview_tui.runtime.caller import is_confined
from xreview_tui.runtime.sandbox import prepare_sandboxes
from xreview_tui.snapshot.repository import common_dir, git_dir

_MARKER = ".xreview-project"
_WORKTREES = "xreview-worktrees"  # in the shared git folder: a file named for each one's id


def marked_id(root: Path) -> str | None:
    """The id in the project's marker file, if it has a valid one."""
    for folder in filter(None, (git_dir(root), root / SANDBOXES)):
        if (folder / _MARKER).is_file():
            text = (folder / _MARKER).read_bytes().strip()
            return text.decode() if re.fullmatch(rb"[0-9a-f]{16}", text) else None
    return None


def find(root: Path, ledger: Ledger) -> str | None:
    """Return the project's id, if the ledger knows it. Record its new place if it has moved."""
    known = ledger.projects()
    if (marked := marked_id(root)) is None:
        if git_dir(root):
            return None
        # Without git the marker goes when the sandboxes' folder is deleted; the path remains.
        return next((name for name, path in known.items() if path == root), None)
    if marked not in known:
        return None
    if known[marked] != root:
        if marked_id(known[marked]) == marked and not root.samefile(known[marked]):
            return None  # A copy. The records stay with the original.
        if not is_confined():
            from xreview_tui.config import sessions  # `status` should not pay for it.

            sessions.move(str(known[marked]), str(root))
            ledger.save_project(marked, root, clock.now())
    return marked


def make(root: Path, ledger: Ledger) -> str:
    """Give the project an id, in its marker file and in the ledger, and return it."""
    with ledger.writing():
        marked = marked_id(root)
        is_free = marked is not None and marked not in ledger.projects()
        project_id = find(root, ledger) or (marked if is_free else None) or os.urandom(8).hex()
        # In the git folder it moves with the project, and survives `git clean`.
        folder = git_dir(root) or prepare_sandboxes(root)
        write_atomically(folder / _MARKER, project_id.encode())
        ledger.save_project(project_id, root, clock.now())
    return project_id


def note_worktree(root: Path, project_id: str) -> None:
    """Record a linked worktree's id in the shared git folder, where it outlasts the worktree."""
    if (common := common_dir(root)) and (root / ".git").is_file():
        (common / _WORKTREES).mkdir(exist_ok=True)
        (common / _WORKTREES / project_id).touch()


def _known_to_git(common: Path) -> set[str]:
    markers = (common / _MARKER, *common.glob(f"worktrees/*/{_MARKER}"))
    return {marker.read_text("latin-1").strip() for marker in markers if marker.is_file()}


def of_removed_worktrees(root: Path, ledger: Ledger) -> list[str]:
    """The ids of the worktrees that git has forgotten. It still knows a moved or unmounted one."""
    ids, common = of_worktrees(root, ledger), common_dir(root)
    return sorted(set(ids) - _known_to_git(common)) if common else []


def of_worktrees(root: Path, ledger: Ledger) -> list[str]:
    """The ids of the repository's worktrees, removed ones too. Empty if it never had two."""
    common = common_dir(root)
    if common is None or not any((common / name).exists() for name in ("worktrees", _WORKTREES)):
        return []
    ids = _known_to_git(common) | {note.name for note in common.glob(f"{_WORKTREES}/*")}
    return [
        name
        for name, path in ledger.projects().items()
        if name in ids
        # A copy of the repository has the original's markers.
        if not path.is_dir() or marked_id(path) != name or common_dir(path) == common
    ]
