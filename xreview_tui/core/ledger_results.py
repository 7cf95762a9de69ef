"""What the `ledger` command's actions return."""

from msgspec import Struct


class Backup(Struct, frozen=True):
    path: str
    size_bytes: int
    reviews: int


class Restoration(Struct, frozen=True):
    reviews: int
    replaced: str | None  # where the ledger that was there is kept


class Repair(Struct, frozen=True):
    """How many rows of each kind were saved and lost. Of those in `uncounted`, more may be lost."""

    damaged: bool
    saved: dict[str, int] = {}
    lost: dict[str, int] = {}
    uncounted: list[str] = []
    replaced: str | None = None


class Pruning(Struct, frozen=True):
    reviews: int
    dropped_bytes: int
    dry_run: bool
    ledger_bytes: int
