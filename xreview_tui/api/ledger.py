"""`project.ledger.backup()` is `xreview ledger backup`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from xreview_tui.api.options import StrPath
from xreview_tui.core.ledger_results import Backup, Pruning, Repair, Restoration
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.setup import ledger_care


@dataclass(frozen=True)
class LedgerCare:
    _ctx: Context
    _path: Callable[[StrPath], str]

    def backup(self, file: StrPath | None = None) -> Backup:
        """Copy the ledger to `file`, by default into the `backups` folder beside it."""
        return ledger_care.backup(self._ctx, None if file is None else Path(self._path(file)))

    def restore(self, file: StrPath) -> Restoration:
        return ledger_care.restore(self._ctx, Path(self._path(file)))

    def repair(self) -> Repair:
        return ledger_care.repair(self._ctx)

    def prune(self, older_than: str, *, dry_run: bool = False) -> Pruning:
        """Drop the stored prompts and diffs of reviews older than an age such as "90d"."""
        return ledger_care.prune(self._ctx, older_than, dry_run)
