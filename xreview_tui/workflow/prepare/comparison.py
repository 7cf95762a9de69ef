"""What has changed between an earlier round and the present snapshot."""

from functools import partial

from xreview_tui.core.reviews import SnapshotRecord
from xreview_tui.snapshot.diff import unified
from xreview_tui.snapshot.git import FILE
from xreview_tui.snapshot.interdiff import interdiff, masked_again
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.scopes import Snapshot
from xreview_tui.workflow.queries.records import stored_diff


class Comparison:
    """Compares earlier rounds with one snapshot, each only once."""

    def __init__(self, ctx: Context, snapshot: Snapshot) -> None:
        self._ctx, self._snapshot, self.digest = ctx, snapshot, snapshot.digest
        self._known: dict[str, dict[str, str]] = {}

    def since(self, earlier: SnapshotRecord) -> dict[str, str] | None:
        """Return what has changed in each file. None if the earlier diff has been pruned."""
        if not self._ctx.ledger.has_blob(name := earlier.diff_sha256):
            return None
        if name not in self._known:
            self._known[name] = self._compare(stored_diff(self._ctx, earlier))
        return self._known[name]

    def _compare(self, then: dict[str, str]) -> dict[str, str]:
        plan, now = self._snapshot.plan, self._snapshot.selection.diff
        if plan is not None:
            name = PLAN_FILE.encode()
            old = self._snapshot.masker.masked(name, then[PLAN_FILE].encode())
            return unified([(name, FILE, old)], [(name, FILE, plan.encode())])
        withheld = {item.path for item in self._snapshot.selection.withheld}
        then = {path: section for path, section in then.items() if path not in withheld}
        differing = [path for path in then if then[path] != now.get(path)]
        return interdiff(then | {path: self._safe(path, then[path]) for path in differing}, now)

    def _safe(self, path: str, section: str) -> str:
        """Return as much of a file's earlier diff as may be sent now.

        A secret may have become known since, or `secrets.allow` may have lost the file.
        """
        masker, name = self._snapshot.masker, path.encode()
        if masker.policy.withholds(name) or name in masker.memory.copies:
            return "withheld\n"
        return masked_again(section, partial(masker.masked, name)) or "withheld\n"
