"""Holding a cited place against a review's snapshot."""

import posixpath
from functools import cached_property

from xreview_tui.core.findings import Citation
from xreview_tui.core.grounding import cite
from xreview_tui.core.reviews import Review, SnapshotRecord
from xreview_tui.core.text import clip
from xreview_tui.snapshot.diff import removed_lines
from xreview_tui.snapshot.policy import AS_TEXT
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.snapshots import workspace_of
from xreview_tui.workflow.queries.records import stored_diff


class CitationChecker:
    def __init__(self, ctx: Context, review: Review, snapshot: SnapshotRecord) -> None:
        self._ctx, self._snapshot, self._plan = ctx, snapshot, review.scope.plan
        self._workspace = workspace_of(ctx, review)

    @cached_property
    def _diff(self) -> dict[str, str]:
        return stored_diff(self._ctx, self._snapshot)

    def cite(self, file: str | None, line: int | None, quote: str | None) -> Citation:
        if file is None:
            return cite(
                PLAN_FILE if self._plan and quote else None, line, quote, self._diff.get(PLAN_FILE)
            )
        name = posixpath.normpath(clip(file.strip(), 1000).removeprefix(f"{self._workspace.path}/"))
        name = name.removesuffix(AS_TEXT)
        # Reviewers also cite a path as the diff's headings spell it.
        for spelling in (name, name[2:]) if name[:2] in ("a/", "b/") else (name,):
            source = self._workspace.read(spelling)
            if source is not None or spelling in self._diff:
                return cite(
                    spelling, line, quote, source, removed_lines(self._diff.get(spelling, ""))
                )
        is_plan = self._plan and posixpath.basename(name) == posixpath.basename(self._plan)
        return cite(name, line, quote, self._diff[PLAN_FILE] if is_plan else None)
