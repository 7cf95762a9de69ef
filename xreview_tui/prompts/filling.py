"""Choosing which files' diffs go into the prompt, and summarising the others."""

import re
from collections.abc import Iterable, Mapping

from xreview_tui.core import diffs
from xreview_tui.core.coverage import FileKind
from xreview_tui.core.file_kinds import SUMMARISED, is_test
from xreview_tui.core.text import quoted
from xreview_tui.core.wording import short_list

_SMALL = 2000  # A few lines changed in vendored code are cheap to show, and worth a look.
_HOST = re.compile(r"://([\w.-]{1,100})")


def _is_deletion(section: str) -> bool:
    heading = section.partition("\n@@")[0]
    return "\ndeleted file mode" in heading and "\nnew file mode" not in section


def needs_reading(section: str) -> bool:
    """Whether a file's diff says more than its summary. A rename or a deletion does not."""
    return "\n@@" in section and not _is_deletion(section)


def fitting(sections: Mapping[str, str], kinds: Mapping[str, FileKind], budget: int) -> set[str]:
    """Choose the files whose diffs fit the budget: source, tests, docs, deletions, then the rest.

    Small ones come first, which leaves the fewest to read.
    """

    def rank(path: str) -> tuple[bool, bool, bool, bool, int]:
        kind, section = kinds[path], sections[path]
        return (
            kind in SUMMARISED,
            _is_deletion(section),
            kind == "docs",
            is_test(path),
            len(section),
        )

    chosen = set()
    for path in sorted(sections, key=rank):
        size = len(sections[path])
        if size <= (min(budget, _SMALL) if kinds[path] in SUMMARISED else budget):
            chosen.add(path)
            budget -= size
    return chosen


def summaries(diff: Mapping[str, str], kinds: Mapping[str, FileKind]) -> dict[str, str]:
    """Return a line about each file, with the place of its section in the whole diff."""
    lines, first = {}, 1
    for path, section in diff.items():
        after = first + section.count("\n")
        facts = [kinds[path], *_facts(section, kinds[path]), f"diff lines {first}-{after - 1}"]
        lines[path], first = f"{quoted(path)}: {', '.join(facts)}", after
    return lines


def _facts(section: str, kind: FileKind) -> Iterable[str]:
    """Yield short notes on a file's diff: status, line counts, a lock's new hosts."""
    heading = section.partition("\n@@")[0]
    if _is_deletion(section):
        yield "deleted"
    yield from re.findall(r"(?m)^(?:rename from|new mode) .*|^Binary", heading)
    yield "+{} -{}".format(*diffs.counts(section))
    if kind == "lock":  # Where packages come from is what an attack on a lock file changes.
        added, others = (
            set(_HOST.findall("\n".join(re.findall(rf"(?m)^{signs}.*", section))))
            for signs in (r"\+", "[- ]")
        )
        if hosts := sorted(added - others):
            yield f"new hosts: {short_list(hosts, 5)}"
