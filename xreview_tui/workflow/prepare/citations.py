"""Holding a cited place against a review's snapshot."""

import posixpath
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256

from msgspec.structs import replace

from xreview_tui.core.findings import Citation
from xreview_tui.core.grounding import cite
from xreview_tui.core.reviews import Review, SnapshotRecord
from xreview_tui.core.text import clip
from xreview_tui.snapshot.policy import AS_TEXT
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.snapshots import workspace_of
from xreview_tui.workflow.queries.records import stored_diff


class CitationChecker:
    def __init__(self, ctx: Context, review: Review, snapshot: SnapshotRecord) -> None:
        self._ctx, self._snapshot, self._plan = ctx, snapshot, review.scope.plan
        self._workspace = workspace_of(ctx, review)
        self._sources: dict[str, bytes] = {}

    @cached_property
    def _diff(self) -> dict[str, str]:
        return stored_diff(self._ctx, self._snapshot)

    def cite(
        self, file: str | None, line: int | None, quote: str | None, end_line: int | None = None
    ) -> Citation:
        if file is None:
            name, source = PLAN_FILE if self._plan and quote else None, self._diff.get(PLAN_FILE)
        else:
            name, source = self.find(file)
        cited = cite(name, line, quote, source, self._diff.get(name or "", ""), end_line)
        if not (name and source):
            return cited
        digest = sha256(data := source.encode()).hexdigest()
        self._sources[digest] = data
        return replace(cited, source_sha256=digest)

    def find(self, file: str) -> tuple[str, str | None]:
        """The file's name in the project, and its text if the snapshot has it."""
        name = posixpath.normpath(clip(file.strip(), 1000).removeprefix(f"{self._workspace.path}/"))
        name = name.removesuffix(AS_TEXT)
        # Reviewers also cite a path as the diff's headings spell it.
        for spelling in (name, name[2:]) if name[:2] in ("a/", "b/") else (name,):
            source = self._workspace.read(spelling)
            if source is not None or spelling in self._diff:
                return spelling, source
        is_plan = self._plan and posixpath.basename(name) == posixpath.basename(self._plan)
        return name, self._diff[PLAN_FILE] if is_plan else None

    def keep_sources(self, citations: Iterable[Citation]) -> None:
        """So that a cited line can be followed through later edits. Call inside `writing()`."""
        for digest in self._sources.keys() & {cited.source_sha256 for cited in citations}:
            self._ctx.ledger.put_blob(self._sources[digest])
