"""Backing up, restoring, repairing and pruning the ledger, which all projects share."""

import os
import re
import shutil
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from xreview_tui import clock
from xreview_tui.config.home import make_private_folder
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.ledger_results import Backup, Pruning, Repair, Restoration
from xreview_tui.core.text import well_formed
from xreview_tui.core.wording import short_list
from xreview_tui.ledger import material
from xreview_tui.ledger.copies import SUFFIXES, draft_beside, new_backup_path, write_copy
from xreview_tui.ledger.database import opening_lock
from xreview_tui.ledger.errors import LedgerDamaged
from xreview_tui.ledger.salvage import salvage
from xreview_tui.ledger.soundness import examine
from xreview_tui.ledger.store import FILE_NAME, Ledger
from xreview_tui.workflow.context import Context

_DAYS = {"": 1, "d": 1, "w": 7, "m": 30, "y": 365}


def _existing(ctx: Context) -> Ledger:
    ctx.require_unconfined()
    if not ctx.ledger.path.exists():
        raise XreviewError(
            "no_ledger", f"There is no ledger at {ctx.ledger.path}.", "The first review makes it."
        )
    return ctx.ledger


def backup(ctx: Context, file: Path | None = None) -> Backup:
    """Copy the ledger to a file. A damaged one is refused, so that a backup can be relied on."""
    ledger = _existing(ctx)
    if file and (os.path.lexists(file) or not file.parent.is_dir()):
        hint = "Name a new file in a folder that exists."
        raise XreviewError("bad_output", f"{file} exists already, or its folder does not.", hint)
    file = file or new_backup_path(ledger.path, "backup")
    with ledger.reading():
        examine(ledger)
        write_copy(ledger.connection, file)
        return Backup(well_formed(str(file)), file.stat().st_size, ledger.review_count())


def restore(ctx: Context, file: Path) -> Restoration:
    require_person(ctx.actor, "restore the ledger")
    ctx.require_unconfined()
    if not file.is_file():
        hint = f"Backups are in {ctx.home / 'backups'}."
        raise XreviewError("no_such_path", f"{file} is not a file.", hint)
    make_private_folder(ctx.home)
    # In a folder of its own, since opening an older ledger upgrades it.
    with _staging(ctx) as folder, closing(Ledger(Path(folder) / FILE_NAME)) as staged:
        for suffix in ("", "-wal"):
            if os.path.isfile(f"{file}{suffix}"):
                shutil.copyfile(f"{file}{suffix}", f"{staged.path}{suffix}")
        try:
            examine(staged)
        except LedgerDamaged as damage:
            cause = damage.what.replace(str(staged.path), "it")
            message = f"{file} is not a whole ledger: {cause}. Nothing was changed."
            raise XreviewError("bad_backup", message, "Choose another backup.") from damage
        return Restoration(staged.review_count(), _replace(ctx, staged))


def repair(ctx: Context) -> Repair:
    require_person(ctx.actor, "repair the ledger")
    with suppress(LedgerDamaged):
        examine(_existing(ctx))
        return Repair(damaged=False)
    ctx.ledger.close()
    _require_unused(ctx.ledger.path)
    with _staging(ctx) as folder, closing(Ledger(Path(folder) / FILE_NAME)) as staged:
        staged.path.touch(0o600)
        found = salvage(ctx.ledger.path, staged.path)
        material.mark_lost_as_pruned(staged)
        examine(staged)
        kept = _replace(ctx, staged)
    return Repair(True, dict(+found.saved), dict(+found.lost), found.uncounted, kept)


def _staging(ctx: Context) -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix=".staging-", dir=ctx.home)


def _require_unused(path: Path) -> None:
    """Refuse while another process has the ledger open, and would write to the old file."""
    real, users = os.path.realpath(path), []
    for process in psutil.process_iter():
        with suppress(psutil.Error):  # Another user's process cannot open a private file.
            if process.pid != os.getpid() and real in (f.path for f in process.open_files()):
                users.append(f"{process.name()} ({process.pid})")
    if users:
        raise XreviewError(
            "ledger_in_use",
            f"The ledger is open in {short_list(users)}.",
            "Quit the control room, and wait for running reviews or cancel them.",
        )


def _replace(ctx: Context, new: Ledger) -> str | None:
    """Put a new ledger in place, with no moment between. Return where the old file is kept."""
    path = ctx.ledger.path
    ctx.ledger.close()
    with draft_beside(path) as draft, opening_lock(path, exclusive=True):
        write_copy(new.connection, draft)
        _require_unused(path)
        kept = new_backup_path(path, "replaced") if path.exists() else None
        for suffix in SUFFIXES if kept else ():
            if os.path.exists(f"{path}{suffix}"):
                shutil.copy(f"{path}{suffix}", f"{kept}{suffix}")
        for suffix in filter(None, SUFFIXES):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        draft.replace(path)
    return well_formed(str(kept)) if kept else None


def prune(ctx: Context, older_than: str, dry_run: bool = False) -> Pruning:
    """Delete the prompts and diffs of old, closed reviews of ended tasks, in every project."""
    if not dry_run:
        require_person(ctx.actor, "prune the ledger")
    age = re.fullmatch(r"(\d{1,4}) ?([dwmy]?)", older_than.strip().lower())
    if not age:
        hint = "Give days, weeks, months or years, such as 90d, 12w, 6m or 1y."
        raise XreviewError("bad_arguments", f"{older_than[:40]!r} is not an age.", hint)
    ledger = _existing(ctx)
    before = clock.stamp(max(0, time.time() - int(age[1]) * _DAYS[age[2]] * 86400))
    with ledger.writing():
        reviews, size = material.prunable(ledger, before)
        if not dry_run:
            material.prune(ledger, before)
    if size and not dry_run:
        material.shrink(ledger)
    return Pruning(reviews, size, dry_run, ledger.path.stat().st_size)
