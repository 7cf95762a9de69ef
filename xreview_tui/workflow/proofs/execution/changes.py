"""From a model's edits to changes of whole files, and from those to a diff."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.answers import Edit
from xreview_tui.core.proofs import FileChange
from xreview_tui.core.reviews import SnapshotRecord
from xreview_tui.runtime.toolchains import DEPENDENCY_FOLDERS
from xreview_tui.snapshot.diff import unified
from xreview_tui.snapshot.git import FILE
from xreview_tui.snapshot.merge import merge
from xreview_tui.snapshot.policy import AGENT_CONFIG, AS_TEXT, Policy, is_output, workspace_name
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.proofs.rules.proposals import (
    RefusedEdit,
    adds_a_mask,
    checked_path,
    edited,
)


def read_plain(top: Path, path: str) -> bytes | None:
    """Return a regular file's bytes, or None if it could be created. Refuses to follow a link."""
    place = top
    for part in path.split("/"):
        if os.path.lexists(place) and not place.is_dir():
            raise RefusedEdit(f"{path} lies under a file")
        if os.path.islink(place := place / part):
            raise RefusedEdit(f"{path} follows a link")
    if not os.path.lexists(place):
        if any(len(part.encode()) > 200 for part in path.split("/")):
            raise RefusedEdit(f"{path[:200]} has too long a name")
        return None
    if not place.is_file():
        raise RefusedEdit(f"{path} is not a regular file")
    return place.read_bytes()


def _why_off_limits(ctx: Context, snapshot: SnapshotRecord, path: str) -> str | None:
    """Return why a model may not edit this path, or None if it may."""
    name = path.removesuffix(AS_TEXT).encode()
    if workspace_name(name) != name or path.lower() == PROJECT_CONFIG or is_output(name):
        return AGENT_CONFIG
    if set(path.split("/")[:-1]) & set(DEPENDENCY_FOLDERS):
        return "a dependency"
    for item in snapshot.withheld:
        if f"{path}/".lower().startswith(f"{item.path}/".lower()):
            return item.reason
    return Policy(ctx.settings).withholds(name)


def changes_from(
    ctx: Context,
    workspace: Path,
    snapshot: SnapshotRecord,
    edits: Iterable[Edit],
    replaceable: Collection[str] | None = None,
) -> tuple[FileChange, ...]:
    """Turn a model's edits into stored changes of whole files. Raises RefusedEdit.

    With `replaceable`, no other existing file may be rewritten whole.
    """
    before: dict[str, bytes | None] = {}
    after: dict[str, bytes] = {}
    for edit in edits:
        path = checked_path(edit.path)
        if why := _why_off_limits(ctx, snapshot, path):
            raise RefusedEdit(f"{path} may not be edited ({why})")
        if path not in before:
            before[path] = read_plain(workspace, path)
        after[path] = edited(after.get(path, before[path]), edit)
        overwrites = edit.old is None and before[path] not in (None, after[path])
        if overwrites and replaceable is not None and path not in replaceable:
            raise RefusedEdit(f"{path} exists; choose another name, or give `old`")
    for path in after:
        if adds_a_mask(before[path], after[path]):
            raise RefusedEdit(f"in {path}, a line with a masked secret is copied or changed")
        if any(other.startswith(f"{path}/") for other in after):
            raise RefusedEdit(f"{path} is both a file and a folder")
    with ctx.ledger.writing():
        return tuple(stored_change(ctx, path, before[path], after[path]) for path in after)


def stored_change(ctx: Context, path: str, before: bytes | None, after: bytes) -> FileChange:
    """Store both versions of a file in the ledger, and return the change that names them."""
    put = ctx.ledger.put_blob
    return FileChange(path, None if before is None else put(before), put(after))


def sides(ctx: Context, change: FileChange) -> tuple[bytes | None, bytes]:
    """Return a file's bytes before and after a change."""
    return ctx.ledger.blob(change.before) if change.before else None, ctx.ledger.blob(change.after)


def combined(
    ctx: Context, patch: Iterable[FileChange], more: Iterable[FileChange]
) -> tuple[FileChange, ...]:
    """Return the patch with further changes merged in, one for each file. Raises Conflict."""
    by_path = {change.path: change for change in patch}
    for change in more:
        if change.path not in by_path:
            by_path[change.path] = change
            continue
        original, so_far = sides(ctx, by_path[change.path])
        merged = merge(*sides(ctx, change), so_far)
        assert merged is not None
        by_path[change.path] = stored_change(ctx, change.path, original, merged)
    return tuple(by_path.values())


def diff_of(ctx: Context, changes: Collection[FileChange]) -> str:
    if not changes:
        return ""
    files = [(change.path.encode(), *sides(ctx, change)) for change in changes]
    old = [(path, FILE, before) for path, before, _ in files if before is not None]
    return "".join(unified(old, [(path, FILE, after) for path, _, after in files]).values())
