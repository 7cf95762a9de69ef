"""Checking a cited place against a review's snapshot."""

import posixpath
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256

from msgspec.structs import replace

from xreview_tui.core.findings import GROUNDED, Citation, parse_place, place_text
from xreview_tui.core.grounding import cite
from xreview_tui.core.reviews import Review, SnapshotRecord
from xreview_tui.core.text import clip, path_text
from xreview_tui.prompts.compose import BASE_FOLDER, DIFF_FILE
from xreview_tui.snapshot.policy import AS_TEXT, MATERIAL
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.snapshots import workspace_of
from xreview_tui.workflow.queries.records import stored_diff

_MAX_MEANT = 200


class CitationChecker:
    """Checks the places that findings cite, and remembers the files that it read for that."""

    def __init__(self, ctx: Context, review: Review, snapshot: SnapshotRecord) -> None:
        self._ctx, self._snapshot, self._plan = ctx, snapshot, review.scope.plan
        self._workspace = workspace_of(ctx, review)
        self._sources: dict[str, bytes] = {}

    @cached_property
    def _diff(self) -> dict[str, str]:
        return stored_diff(self._ctx, self._snapshot)

    @cached_property
    def _names(self) -> list[str]:
        manifest = self._workspace.manifest()
        copied = (path_text(path) for path in (manifest.copies if manifest else ()))
        own = (name.replace(AS_TEXT, "") for name in copied if not name.startswith(f"{MATERIAL}/"))
        return sorted({*own, *self._diff})

    def cite(
        self, file: str | None, line: int | None, quote: str | None, end_line: int | None = None
    ) -> Citation:
        """Return a cited place with its file's real name, and whether its quote is there."""
        if file is None:
            name = PLAN_FILE if self._plan and quote else None
            return self._cite(name, self._diff.get(PLAN_FILE), line, quote, end_line)
        name, source = self.find(file)
        if source is None and name not in self._diff:  # A name that exists is taken as it is.
            file, first, last = parse_place(clip(file, 1000).strip("`'\" ").replace("\\", "/"))
            line, end_line = line or first, end_line or last
            name, source = self.find(file)
        if name == DIFF_FILE:
            meant, line, end_line = list(self._diff), None, None
        else:
            meant = self._meant_by(name) if source is None and name not in self._diff else []
        cited = [self._cite(*self.find(one), line, quote, end_line) for one in meant[:_MAX_MEANT]]
        fitting = [citation for citation in cited if GROUNDED[citation.anchor]] or cited
        if len(fitting) == 1:
            return fitting[0]
        if fitting and name != DIFF_FILE:
            candidates = tuple(citation.file or "" for citation in fitting)
            return Citation(name, line, quote, "file_ambiguous", candidates=candidates)
        return self._cite(name, source, line, quote, end_line)

    def _meant_by(self, name: str) -> list[str]:
        """Return the files that a partial name may mean. An absolute path may have another root."""
        if name.startswith("/"):
            return sorted((one for one in self._names if name.endswith(f"/{one}")), key=len)[-1:]
        return [one for one in self._names if f"/{one.lower()}".endswith(f"/{name.lower()}")]

    def place(self, text: str) -> str:
        """Return a related place under its name in the project, or as it was given."""
        cited = self.cite(text, None, None)
        is_found = cited.anchor == "unquoted"
        return place_text(cited.file, cited.line, cited.end_line) if is_found else clip(text, 300)

    def _cite(
        self,
        name: str | None,
        source: str | None,
        line: int | None,
        quote: str | None,
        end_line: int | None,
    ) -> Citation:
        cited = cite(name, line, quote, source, self._diff.get(name or "", ""), end_line)
        if not (name and source):
            return cited
        digest = sha256(data := source.encode()).hexdigest()
        self._sources[digest] = data
        return replace(cited, source_sha256=digest)

    def find(self, file: str) -> tuple[str, str | None]:
        """Return the file's name in the project, and its text if the snapshot has it."""
        name = posixpath.normpath(clip(file.strip(), 1000).removeprefix(f"{self._workspace.path}/"))
        name = name.removesuffix(AS_TEXT).removeprefix(f"{BASE_FOLDER}/")
        # Reviewers also cite a path as the diff's headings spell it.
        for spelling in (name, name[2:]) if name[:2] in ("a/", "b/") else (name,):
            source = self._workspace.read(spelling)
            if source is not None or spelling in self._diff:
                return spelling, source
        is_plan = self._plan and posixpath.basename(name) == posixpath.basename(self._plan)
        return name, self._diff[PLAN_FILE] if is_plan else None

    def source(self, digest: str) -> bytes | None:
        """Return the text of a file that has been cited."""
        return self._sources.get(digest)

    def keep_sources(self, citations: Iterable[Citation]) -> None:
        """Store the cited files, to follow their lines through edits. Call inside `writing()`."""
        for digest in self._sources.keys() & {cited.source_sha256 for cited in citations}:
            self._ctx.ledger.put_blob(self._sources[digest])
