"""Changes that were made against a workspace, merged into the user's own files.

They are merged line by line into what is on disk. The workspace's bytes never replace a file, since
the user may have edited it, and its secrets are masked there.
"""

import os
from collections.abc import Iterable
from typing import NamedTuple

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.proofs import FileChange
from xreview_tui.core.reviews import Overlaid
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot.git import EXECUTABLE, FILE, Git
from xreview_tui.snapshot.merge import Conflict, merge_in_detail
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.proofs.execution.changes import read_plain, sides
from xreview_tui.workflow.proofs.rules.proposals import RefusedEdit, adds_a_mask


class Rewrite(NamedTuple):
    """A change, with the user's file as it is and as it would become."""

    change: FileChange
    present: bytes | None
    merged: bytes | None
    start: bytes | None  # the change's old side, with what the user's file already had of it


def rewrites(
    ctx: Context, changes: Iterable[FileChange], undo: bool = False, hint: str = ""
) -> list[Rewrite]:
    """Merge the changes in memory, and return the files that would differ.

    On a conflict it raises an error with `hint`.
    """
    found, conflicts = [], []
    for change in changes:
        try:
            present = read_plain(ctx.root, change.path)
            new: bytes | None
            old, new = sides(ctx, change)
            _require_no_mask(change.path, old, new)
            if undo:
                old, new = new, old
            merged, start = merge_in_detail(old, new, present)
        except (Conflict, RefusedEdit):
            conflicts.append(change.path)
            continue
        if adds_a_mask(present, merged):
            conflicts.append(change.path)
        elif merged != present:
            found.append(Rewrite(change, present, merged, start))
    if conflicts:
        raise XreviewError(
            "conflict",
            f"The patch no longer fits {short_list(conflicts)}, so nothing was changed.",
            hint,
            files=conflicts,
        )
    return found


def _require_no_mask(path: str, old: bytes | None, new: bytes | None) -> None:
    if adds_a_mask(old, new):
        raise XreviewError(
            "masked_line",
            f"The patch would write a masked secret into {path}, so nothing was changed.",
            "Make that change by hand.",
        )


def overlay_of(ctx: Context, patch: Iterable[FileChange]) -> tuple[Overlaid, ...]:
    """Write the patched files as loose git objects, which no ref or index names, and list them."""
    git, files = Git(ctx.root), []
    for change, _, merged, _ in rewrites(ctx, patch, hint="Run `xreview refine` again."):
        assert merged is not None
        path, name = ctx.root / change.path, f"--path={change.path}"
        if git.maybe("check-ignore", "-z", "--stdin", feed=os.fsencode(f"./{change.path}\0")):
            continue  # Once applied it is no part of the content either.
        oid = git.run("hash-object", "-w", "--stdin", name, feed=merged).decode().strip()
        is_executable = path.exists() and path.stat().st_mode & 0o100
        files.append(Overlaid(change.path, EXECUTABLE if is_executable else FILE, oid))
    return tuple(files)
