"""What is on disk: sandboxes with their cost, strays in subfolders, and the archive."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from xreview_tui import clock
from xreview_tui.config.roots import SANDBOXES
from xreview_tui.core.results import ArchiveEntry
from xreview_tui.core.text import path_text
from xreview_tui.core.views import ReviewView
from xreview_tui.snapshot.policy import BUILD_FOLDERS
from xreview_tui.snapshot.removal import disk_size, remove
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.records import archive_notes
from xreview_tui.workflow.reviews.closing import live_processes, target
from xreview_tui.workflow.tasks.workspaces import workspace_notices


class Footprint(Struct, frozen=True):
    """What closing a review would touch. None is a figure that could not be measured."""

    review_id: str
    age_sec: float | None
    size_bytes: int | None
    processes: list[tuple[int, str]]


def _size(path: Path) -> int | None:
    """Return the bytes on disk, or None if they cannot be measured."""
    try:
        return disk_size(path)
    except OSError:
        return None


def footprint(ctx: Context, view: ReviewView) -> Footprint:
    """Measure a review's age, size and processes. It walks the sandbox: keep it off event loops."""
    import psutil

    found, processes = target(ctx, view.review_id), []
    for process in live_processes(ctx, found):
        with suppress(psutil.NoSuchProcess):
            processes.append((process.pid, process.name()))
    age = clock.seconds_since(view.touched_at) if view.touched_at else None
    sandbox = ctx.sandbox(found.name)
    sizes = [_size(part) for part in sandbox.parts if os.path.lexists(part)]
    size = None if None in sizes else sum(filter(None, sizes))
    return Footprint(view.review_id, age, size, sorted(processes))


def stray_folders(ctx: Context) -> list[str]:
    """Return the sandbox folders that older tools left in subfolders. No checkpoint counts them."""
    top, strays = os.fsencode(ctx.root), []
    wanted = SANDBOXES.encode()
    for folder, names, files in os.walk(top):
        if folder != top and b".git" in (*names, *files):
            names.clear()  # Another project, with a checkpoint of its own.
        if folder != top and wanted in names:
            inside = os.path.join(folder, wanted)
            if _has_content(inside):
                strays.append(path_text(os.path.relpath(inside, top)))
        names[:] = [n for n in names if n not in BUILD_FOLDERS and n not in (wanted, b".git")]
    return sorted(strays)


def _has_content(folder: bytes) -> bool:
    try:
        return os.path.islink(folder) or any(not n.startswith(b".") for n in os.listdir(folder))
    except OSError:
        return True  # What cannot be listed is not known to be empty.


def stray_notices(ctx: Context) -> list[str]:
    return [
        f"An older tool left sandboxes in {folder}. The checkpoint does not count them; "
        "delete that folder when you no longer need it."
        for folder in stray_folders(ctx)
    ] + workspace_notices(ctx)


def archive(ctx: Context) -> list[ArchiveEntry]:
    """List this project's kept sandboxes."""
    notes = archive_notes(ctx)
    folder = ctx.home / "archive" / ctx.project_id
    return [
        ArchiveEntry(note.name, str(folder / label), note.at, note.reason, _size(folder / label))
        for label, note in notes.items()
        if os.path.lexists(folder / label)
    ]


def empty_archive(ctx: Context) -> list[ArchiveEntry]:
    """Delete this project's kept sandboxes, and return what they were."""
    ctx.require_unconfined()
    entries = archive(ctx)
    for entry in entries:
        remove(Path(entry.path))
    return entries
