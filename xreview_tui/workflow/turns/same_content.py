"""Finding the earlier snapshots from which a turn's own differs in nothing that matters.

A reviewer may call a finding fixed only after an edit. A blank line changes the digest, so without
this it would buy a second opinion on the same code. So would a file with nothing in it, a withheld
file or a byte order mark. Each of those can be a real fix, so it counts if a finding speaks of it.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Collection
from functools import cached_property
from pathlib import PurePosixPath

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.reviews import Base, Review, SnapshotRecord
from xreview_tui.core.text import path_text
from xreview_tui.core.white_space import is_only_white_space
from xreview_tui.ledger.errors import Pruned
from xreview_tui.snapshot.git import SUBMODULE, Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.snapshots import stored_changes
from xreview_tui.workflow.queries.content import base_tree
from xreview_tui.workflow.queries.records import stored_diff
from xreview_tui.workflow.queries.selections import masker_for
from xreview_tui.workflow.tasks.lifecycle import known_to

# Tools look for these by name, so an empty one has an effect that a finding need not spell out.
_MARKER_FILE = re.compile(r"__init__\.pyi?|conftest\.py|py\.typed|\..*")
_ABOUT_ENCODING = re.compile(r"(?i)\bbom\b|byte.order|encod|utf|unicode|ascii|charset|code.?page")


class _Files:
    """The files of a stored snapshot, as its reviewer could see them."""

    def __init__(self, ctx: Context, review: Review, snapshot: SnapshotRecord) -> None:
        self._ctx, self._snapshot, self.scope = ctx, snapshot, review.scope
        self._stored = stored_changes(ctx, snapshot)
        self.hidden = {item.path for item in snapshot.withheld if item.changed}

    @cached_property
    def diff(self) -> dict[str, str]:
        return stored_diff(self._ctx, self._snapshot)

    @cached_property
    def tree(self) -> dict[str, tuple[int, str]]:
        base = Base(self._stored.base, self._stored.pinned, self.scope.pinned_at)
        tree = {path_text(path): item for path, item in base_tree(self._ctx, base).items()}
        for change in self._stored.changes:
            if change.status == "deleted":
                tree.pop(change.path, None)  # A submodule's file is not in the base's tree.
            else:
                tree[change.path] = change.mode, change.oid
        return tree

    @cached_property
    def _changed(self) -> dict[str, bytes]:
        return {path_text(path): data for path, _, data in self._stored.versions or ()}

    def has_lost_its_base(self) -> bool:
        base = self._stored.base
        return base is not None and not Git(self._ctx.root).commit(base)

    def data(self, path: str) -> bytes | None:
        """Return a file's masked bytes, or None if it was too large to keep."""
        data: bytes | None = self._changed.get(path)
        if path not in self.diff:
            (data,) = Git(self._ctx.root).blobs(
                [self.tree[path][1]], self._ctx.settings.limits.file_bytes
            )
        if data is None:
            return None
        return masker_for(self._ctx).masked(path.encode(), data)


def same_content(
    ctx: Context, review: Review, snapshot: SnapshotRecord, digests: Collection[str | None]
) -> frozenset[str]:
    """Return the digests whose content is the snapshot's, but for edits that fix nothing."""
    reviews = known_to(ctx, review)[0]
    earlier = {
        turn.snapshot.content_digest: (one, turn.snapshot)
        for one in sorted(reviews, key=lambda one: one.uid == review.uid)
        for turn in ctx.ledger.turns(one.uid)
        if turn.snapshot.content_digest in digests and not turn.carried_from
    }
    earlier.pop(snapshot.content_digest, None)
    if not earlier:
        return frozenset()
    now, same = _Files(ctx, review, snapshot), set()
    findings = [finding for one in reviews for finding in ctx.ledger.findings(one.uid)]
    for digest, (its_review, its_snapshot) in earlier.items():
        said = "\n".join(_words_of(one) for one in findings if one.content_digest == digest)
        try:
            if _is_same(_Files(ctx, its_review, its_snapshot), now, said):
                same.add(digest)
        except Pruned:
            continue  # It is of a task that ended long ago.
        except XreviewError:  # The answer must be recorded, but no fix is confirmed on a guess.
            same.add(digest)
    return frozenset(same)


def _words_of(finding: Finding) -> str:
    cited = finding.citation
    parts = (finding.title, finding.explanation, finding.suggestion, cited.file, cited.quote)
    return "\n".join(filter(None, (*parts, *finding.related)))


def _speaks_of(said: str, path: str) -> bool:
    """Whether the findings name the file, with or without its suffix."""
    stem = re.escape(PurePosixPath(path).stem)
    return re.search(rf"(?i)(?<!\w){stem}(?!\w)", said) is not None


def _is_same(then: _Files, now: _Files, said: str) -> bool:
    """Whether no edit between two snapshots could fix the findings, whose text is `said`."""
    if "plan" in (then.scope.kind, now.scope.kind):
        old, new = then.diff.get(PLAN_FILE, ""), now.diff.get(PLAN_FILE, "")
        return old != new and is_only_white_space(PLAN_FILE, old, new)
    if then.has_lost_its_base():  # Its history was rewritten, and git has since deleted that.
        return False
    if then.tree.keys() - now.tree.keys() or then.hidden - now.hidden:
        return False
    if any(_speaks_of(said, path) for path in now.hidden - then.hidden):
        return False
    differing = [path for path, item in now.tree.items() if item != then.tree.get(path)]
    if not differing:  # The edit is in a withheld file, or outside the part that is reviewed.
        return then.scope.whole and now.scope.whole and not now.scope.external
    return all(_is_same_file(path, then, now, said) for path in differing)


def _is_same_file(path: str, then: _Files, now: _Files, said: str) -> bool:
    """Whether a file only changed in white space or its byte order mark, or is new and empty."""
    mode = now.tree[path][0]
    if mode == SUBMODULE or (new := now.data(path)) is None:
        return False
    if path not in then.tree:
        may_be_wanted = _MARKER_FILE.fullmatch(PurePosixPath(path).name) or _speaks_of(said, path)
        return not (new.strip() or may_be_wanted)
    old = then.data(path)
    if mode != then.tree[path][0] or old is None or old == new:  # Or a masked value differs.
        return False
    if not old.startswith(BOM_UTF8) and not _ABOUT_ENCODING.search(said):
        new = new.removeprefix(BOM_UTF8)
    try:
        return old == new or is_only_white_space(path, old.decode(), new.decode())
    except UnicodeDecodeError:
        return False
