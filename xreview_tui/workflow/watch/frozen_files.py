"""Reading any file as a turn's reviewers had it, for as long as it is stored somewhere."""

from functools import cached_property

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Change, Review, SnapshotRecord
from xreview_tui.core.text import decode, path_text
from xreview_tui.snapshot.git import SUBMODULE, Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.snapshots import StoredChanges, stored_changes, workspace_of
from xreview_tui.workflow.queries.records import stored_diff


class NotKept(XreviewError):
    def __init__(self) -> None:
        super().__init__(
            "not_kept",
            "This version of the file went with its sandbox.",
            "The ledger keeps only the diff of a large change.",
        )


class FrozenFiles:
    """Reads a snapshot's files: changed ones from the ledger, others from the copy or the base."""

    def __init__(
        self, ctx: Context, review: Review, snapshot: SnapshotRecord, is_latest: bool
    ) -> None:
        self._ctx, self._review, self._is_latest = ctx, review, is_latest
        self.snapshot = snapshot
        self.withheld = {item.path for item in snapshot.withheld}

    @cached_property
    def _stored(self) -> StoredChanges:
        return stored_changes(self._ctx, self.snapshot)

    @cached_property
    def _kept(self) -> dict[str, bytes]:
        return {path_text(path): data for path, _, data in self._stored.versions or ()}

    @cached_property
    def changes(self) -> dict[str, Change]:
        return {change.path: change for change in self._stored.changes}

    @property
    def base(self) -> str | None:
        return self._stored.base

    @cached_property
    def ids(self) -> dict[str, str]:
        """Each file's git blob id."""
        tree = Git(self._ctx.root).tree(self.base).items()
        ids = {path_text(path): oid for path, (mode, oid) in tree if mode != SUBMODULE}
        ids |= {path: change.oid for path, change in self.changes.items()}
        return {path: oid for path, oid in ids.items() if oid and path not in self.withheld}

    def read(self, path: str) -> str | None:
        """Returns a file's text, or None if the snapshot had no such file."""
        if path == PLAN_FILE and self._review.scope.plan:
            return stored_diff(self._ctx, self.snapshot).get(path)
        if path in self._kept:
            return decode(self._kept[path])
        workspace = workspace_of(self._ctx, self._review)
        if self._is_latest and workspace.path.is_dir():
            return workspace.read(path)
        if path not in self.ids:
            return None
        if path in self.changes:
            raise NotKept
        limit = self._ctx.settings.limits.file_bytes
        (data,) = Git(self._ctx.root).blobs([self.ids[path]], limit)
        return None if data is None else decode(data)
