"""Splitting a change into the separate reviews that it calls for."""

import re

from msgspec import Struct

from xreview_tui.core.errors import XreviewError

PARTS = ("description", "code", "docs", "docs-vs-code", "decisions", "rules")

_DECISION = r"(?i)(^|/)(adrs?|decisions?|rfcs?)/|(^|/)adr-\d"
_PROSE = r"(?i)\.(md|mdx|rst|adoc)$|(^|/)docs?/.*\.txt$|(^|/)(readme|changelog)$"
CROSS_CUTTING = ("description", "docs-vs-code", "rules")


class ReviewPart(Struct, frozen=True):
    name: str
    kind: str
    files: tuple[str, ...]


def kind_of(path: str) -> str:
    """Return the part that a file belongs to: code, docs or decisions."""
    if not re.search(_PROSE, path):
        return "code"
    return "decisions" if re.search(_DECISION, path) else "docs"


def plan_parts(
    wanted: tuple[str, ...], sizes: dict[str, int], budget: int, described: bool, has_rules: bool
) -> list[ReviewPart]:
    """Split a change into parts that cover every file. `sizes` are the lengths of their diffs."""
    if unknown := [name for name in wanted if name not in ("auto", *PARTS)]:
        raise XreviewError(
            "unknown_part", f"Unknown part {unknown[0]!r}.", f"Use auto, or: {', '.join(PARTS)}."
        )
    files: dict[str, list[str]] = {"code": [], "docs": [], "decisions": []}
    for path in sizes:
        files[kind_of(path)].append(path)
    called_for = {
        "description": described,
        "docs-vs-code": bool(files["code"] and (files["docs"] or files["decisions"])),
        "rules": has_rules,
    }
    parts = []
    for kind, paths in files.items():
        batches = _batches(paths, sizes, budget)
        for number, batch in enumerate(batches, 1):
            parts.append(ReviewPart(f"{kind}-{number}" if len(batches) > 1 else kind, kind, batch))
    for kind in CROSS_CUTTING:
        if kind in wanted or ("auto" in wanted and called_for[kind]):
            parts.append(ReviewPart(kind, kind, tuple(sizes)))
    return parts


def _batches(paths: list[str], sizes: dict[str, int], budget: int) -> list[tuple[str, ...]]:
    """Group neighbouring files within the budget. A larger file gets a batch of its own."""
    batches: list[list[str]] = []
    used = 0
    for path in sorted(paths):
        if not batches or used + sizes[path] > budget:
            batches.append([])
            used = 0
        batches[-1].append(path)
        used += sizes[path]
    return [tuple(batch) for batch in batches]
