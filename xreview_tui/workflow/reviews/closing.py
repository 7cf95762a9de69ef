"""Closing: processes stopped, directory gone, record kept."""

import errno
import os
import shutil
import time
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.config.home import make_private_folder
from xreview_tui.config.roots import sandbox_names
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import Closed, Closing
from xreview_tui.core.reviews import Archived, Closure, Review
from xreview_tui.core.text import path_text, well_formed
from xreview_tui.ledger.errors import LedgerError
from xreview_tui.runtime.sandbox import WORKSPACE, Sandbox, sandboxes_folder
from xreview_tui.snapshot.removal import remove
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.lookup import (
    find_review,
    handle_of,
    review_of_sandbox,
    review_running_error,
    unknown_review_error,
)
from xreview_tui.workflow.queries.records import archive_notes, read_record
from xreview_tui.workflow.queries.staleness import NOT_READ
from xreview_tui.workflow.queries.status import overview
from xreview_tui.workflow.tasks.workspaces import remove_stray_workspaces
from xreview_tui.workflow.turns import without_ledger
from xreview_tui.workflow.turns.recovery import processes_of, take_lock

if TYPE_CHECKING:
    import psutil


class Target(Struct, frozen=True):
    """A sandbox to close, with its review if the ledger knows one."""

    name: str  # as on disk
    review: Review | None


def target(ctx: Context, name: str) -> Target:
    """Find the sandbox that a name means. A whole name on disk wins over a prefix of an id.

    The name is only matched against the listing, and never used as a path.
    """
    on_disk = {path_text(os.fsencode(entry)): entry for entry in sandbox_names(str(ctx.root))}
    entry = on_disk.get(path_text(os.fsencode(name)))
    if entry is not None:
        return Target(entry, review_of_sandbox(ctx, entry))
    if review := find_review(ctx, name, "end"):
        return Target(review.review_id, review)
    if ctx.ledger.fact(ctx.project_id, "closed_foreign", well_formed(name), str):
        return Target(name, None)
    raise unknown_review_error(name)


def live_processes(ctx: Context, found: Target) -> "list[psutil.Process]":
    if found.review:
        return processes_of(ctx, found.review)
    return without_ledger.processes(ctx, found.name)


def _is_running(ctx: Context, found: Target) -> bool:
    if found.review is None:
        return bool(live_processes(ctx, found))
    return read_record(ctx, found.review.uid).unfinished and ctx.run_files(found.review).is_locked()


def close(
    ctx: Context, names: list[str], force: bool = False, keep_reason: str | None = None
) -> Closing:
    """Close the named reviews, once every name is checked. With `keep_reason`, archive them."""
    _require_closable(ctx, keep_reason)
    on_disk = sandbox_names(str(ctx.root))
    try:
        return _close_named(ctx, names, force, keep_reason)
    except Exception as failure:
        if keep_reason is not None or not (trouble := without_ledger.ledger_to_blame(ctx, failure)):
            raise
    found = dict.fromkeys(without_ledger.sandbox_named(name, on_disk, trouble) for name in names)
    return _close_unrecorded(ctx, [*found], force, trouble)


def _close_named(ctx: Context, names: list[str], force: bool, keep_reason: str | None) -> Closing:
    targets = list({found.name: found for found in (target(ctx, name) for name in names)}.values())
    for found in targets:
        if not force and _is_running(ctx, found):
            raise review_running_error(handle_of(ctx, well_formed(found.name)))
    closed, refusals = [], []
    for found in targets:
        try:
            closed.append(_close(ctx, found, force, keep_reason))
        except LedgerError:
            raise
        except XreviewError as refusal:  # One that will not go must not keep the others on disk.
            refusals.append(refusal)
    return _outcome(ctx, closed, refusals)


def _outcome(ctx: Context, closed: list[Closed], refusals: list[XreviewError]) -> Closing:
    """Return what was closed, or raise one error for all the refusals."""
    if refusals:
        first, causes = refusals[0], " ".join(dict.fromkeys(r.message for r in refusals))
        raise XreviewError(first.code, causes, first.hint, closed=closed)
    return Closing(closed, [], len(sandbox_names(str(ctx.root))))


def close_many(
    ctx: Context, only_orphans: bool, force: bool = False, keep_reason: str | None = None
) -> Closing:
    """Close every sandbox, or only the orphans. Running ones stay, unless forced."""
    _require_closable(ctx, keep_reason)
    on_disk = sandbox_names(str(ctx.root))
    try:
        return _close_listed(ctx, only_orphans, force, keep_reason)
    except Exception as failure:
        if keep_reason is not None or not (trouble := without_ledger.ledger_to_blame(ctx, failure)):
            raise
    if only_orphans:
        hint = "Without it nobody is known to be an orphan: use `xreview close --all`."
        raise XreviewError(trouble.code, trouble.message, hint)
    return _close_unrecorded(ctx, on_disk, force, trouble)


def _close_unrecorded(ctx: Context, names: list[str], force: bool, trouble: LedgerError) -> Closing:
    """Remove sandboxes without the ledger, which cannot be used."""
    closed, running, refusals = [], [], []
    for name in names:
        shown = path_text(os.fsencode(name))
        if not force and without_ledger.processes(ctx, name):
            running.append(shown)
            continue
        stopped = without_ledger.stop_processes(ctx, name)
        try:
            _dispose(ctx, name, None)
            closed.append(Closed(shown, processes_stopped=stopped))
        except XreviewError as refusal:
            refusals.append(refusal)
    notices = [without_ledger.notice(trouble)]
    return replace(_outcome(ctx, closed, refusals), still_running=running, notices=notices)


def _close_listed(
    ctx: Context, only_orphans: bool, force: bool, keep_reason: str | None
) -> Closing:
    views = [
        v
        for v in overview(ctx, now=NOT_READ)
        if v.orphan or not (only_orphans or v.state == "proposed")
    ]
    running = [] if force else [view.review_id for view in views if view.running]
    names = [view.review_id for view in views if view.review_id not in running]
    closing = _close_named(ctx, names, force, keep_reason)
    if keep_reason is None:
        remove_stray_workspaces(ctx)
    return replace(closing, still_running=running)


def _require_closable(ctx: Context, keep_reason: str | None) -> None:
    ctx.require_unconfined()
    sandboxes_folder(ctx.root)
    if keep_reason is not None and not keep_reason.strip():
        raise XreviewError(
            "reason_required", "Keeping a sandbox needs a reason.", "Add --reason TEXT."
        )


def _close(ctx: Context, found: Target, force: bool, keep_reason: str | None) -> Closed:
    if found.review:
        lock, stopped = take_lock(ctx, found.review, force)
        with lock:
            return close_locked(ctx, found.review, keep_reason, stopped)
    sandbox, name = ctx.sandbox(found.name), path_text(os.fsencode(found.name))
    if not sandbox.has_remains():
        return Closed(name, already=True)
    stopped = without_ledger.stop_processes(ctx, found.name)
    ctx.ledger.save_fact(ctx.register(), "closed_foreign", name, clock.now())
    return Closed(name, processes_stopped=stopped, archive=_dispose(ctx, found.name, keep_reason))


def close_locked(
    ctx: Context, review: Review, keep_reason: str | None = None, stopped: int = 0
) -> Closed:
    """Close a review whose lock the caller owns. The record changes last, so a rerun finishes."""
    if (
        ctx.ledger.review(review.uid).status == "closed"
        and not ctx.sandbox(review.review_id).has_remains()
    ):
        return Closed(review.review_id, already=True, processes_stopped=stopped)
    archive = _dispose(ctx, review.review_id, keep_reason)
    if archive is None and (note := _archived_since(ctx, review)):
        archive, keep_reason = note.path, note.reason
    ctx.run_files(review).tidy()
    closure = Closure(clock.now(), ctx.actor, archive, keep_reason, stopped > 0, stopped)
    ctx.ledger.update_review(review.uid, status="closed", closure=closure)
    return Closed(review.review_id, processes_stopped=stopped, archive=archive)


def _archived_since(ctx: Context, review: Review) -> Archived | None:
    """Return where a `close` that was killed before its last step had moved the sandbox."""
    notes = archive_notes(ctx).values()
    own = (n for n in notes if n.name == review.review_id and n.at >= review.touched_at)
    return next((note for note in own if os.path.lexists(note.path)), None)


def _dispose(ctx: Context, name: str, keep_reason: str | None) -> str | None:
    """Delete a sandbox, or move it to the archive and return where."""
    path, sandbox = sandboxes_folder(ctx.root) / name, ctx.sandbox(name)
    try:
        if keep_reason is None or not sandbox.has_remains():
            for part in sandbox.parts:
                remove(part)
            return None
        shown = path_text(os.fsencode(name))
        label = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}-{shown[:50]}"
        kept = ctx.home / "archive" / ctx.register() / label
        make_private_folder(kept.parent)
        note = Archived(shown, well_formed(str(kept)), clock.now(), keep_reason)
        ctx.ledger.save_fact(ctx.project_id, "archive", label, note)
        _archive(sandbox, kept)
    except OSError as error:
        raise XreviewError(
            "close_failed",
            f"Cannot remove {path}: {error}.",
            "It still counts. Fix that, and close it again.",
        ) from error
    return note.path


def _archive(sandbox: Sandbox, kept: Path) -> None:
    """Move the sandbox and its workspace into the folder `kept`. An interruption loses nothing."""
    if not sandbox.inside and sandbox.workspace.is_dir() and not os.path.lexists(sandbox.path):
        _move(sandbox.outside_folder, kept)
        return
    if not sandbox.inside and sandbox.workspace.is_dir() and sandbox.is_own_folder():
        remove(sandbox.path / WORKSPACE)
        _move(sandbox.workspace, sandbox.path / WORKSPACE)
    remove(sandbox.outside_folder)
    if sandbox.exists():
        _move(sandbox.path, kept)


def _move(source: Path, target: Path) -> None:
    try:
        source.rename(target)
    except OSError as error:
        if error.errno not in (errno.EXDEV, errno.EACCES):
            raise
        _copy(source, target)
        remove(source)


def _copy(source: Path, target: Path) -> None:
    """Copy a file or a folder. Links stay links, and pipes and sockets are left out."""

    def copy_file(old: str | Path, new: str | Path) -> None:
        if os.path.islink(old) or os.path.isfile(old):
            shutil.copy2(old, new, follow_symlinks=False)

    try:
        if source.is_dir() and not source.is_symlink():
            shutil.copytree(source, target, symlinks=True, copy_function=copy_file)
        else:
            copy_file(source, target)
    except BaseException:
        remove(target)
        raise
