"""Whether one change has the code that a finding cites in another. Both are diffs, by file.

Lines are compared exactly, but for their indentation. A line that the base already has somewhere
could be anyone's, so it counts only in the same place of the same file.

A change has cited code if it adds the cited added lines under any path, or removes the same lines
of the same file. Where the citation identifies nothing, it must make the same change to the cited
file, or without a changed file all of the same change.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from xreview_tui.core import diffs
from xreview_tui.core.diffs import DiffLine
from xreview_tui.core.findings import Citation
from xreview_tui.core.grounding import locate, locate_removed

NewLines = Callable[[set[str]], set[str]]  # from some lines to those that the base has nowhere


class Edit(NamedTuple):
    """A line that is added or removed."""

    sign: str
    text: str
    after: str  # the line of the base that comes before it


class FileDiff:
    """The edits in one file's unified diff."""

    def __init__(self, path: str, section: str) -> None:
        header = section.partition("\n@@")[0]
        renamed = re.search(r"(?m)^rename from (.*)$", header)
        self.names = {path, renamed[1]} if renamed else {path}
        self.is_new, self.is_deleted = "\nnew file" in header, "\ndeleted file" in header
        self.lines = diffs.parse(section)
        self.by_line: dict[DiffLine, Edit] = {}
        after = ""
        for line in self.lines:
            if (text := line.text.strip()) and line.sign != " ":
                self.by_line[line] = Edit(line.sign, text, after)
            if text and line.sign != "+":
                after = text
        self.edits = set(self.by_line.values())
        self.added, self.removed = (
            {edit.text for edit in self.edits if edit.sign == sign} for sign in "+-"
        )

    def is_same_file(self, other: "FileDiff") -> bool:
        """Whether both change one file, and either both delete it or neither does."""
        return bool(self.names & other.names) and self.is_deleted == other.is_deleted


Change = dict[str, FileDiff]  # by path


def parse_change(diff: dict[str, str]) -> Change:
    return {path: FileDiff(path, section) for path, section in diff.items()}


def has_cited_code(change: Change, citation: Citation, known: Change, new: NewLines) -> bool:
    """Whether `change` has what the citation points at in the change `known`.

    That is the cited lines; or, if they identify nothing, all that `known` does to the cited file;
    or, if it does nothing to that, all of `known`.
    """
    cited = next((file for file in known.values() if citation.file in file.names), None)
    if cited is None or not cited.edits:
        files = [file for file in known.values() if file.edits]
        return bool(files) and all(_changes_alike(change, file, new) for file in files)
    if removed := _cited_removals(cited, citation):
        return _removes(change, cited, removed, known)
    added = _cited_additions(cited, citation)
    if added and not any(added & file.added for file in change.values()):
        return False
    if telling := new(added):
        return any(telling <= file.added for file in change.values())
    return _changes_alike(change, cited, new)


def _cited_removals(file: FileDiff, citation: Citation) -> set[Edit]:
    """Return the removed lines that the citation quotes."""
    if citation.anchor != "removed" or not citation.quote:
        return set()
    if (first := locate_removed(file.lines, citation.quote, citation.line)) is None:
        return set()
    lines = [line for line in file.lines[first:] if line.sign == "-"]
    quoted = lines[: citation.quote.strip().count("\n") + 1]
    return {file.by_line[line] for line in quoted if line in file.by_line}


def _cited_additions(file: FileDiff, citation: Citation) -> set[str]:
    """Return the added lines that the citation quotes, or else those within its range."""
    first, spans = citation.line, [(citation.end_line or 0) - (citation.line or 0)]
    if citation.quote:
        shown = {line.new: line.text for line in file.lines if line.sign != "-"}
        source = [shown.get(number + 1, "") for number in range(max(shown, default=0))]
        first = locate(citation.quote, source, citation.line)
        spans.insert(0, citation.quote.strip().count("\n"))
    for span in spans:
        added = {
            edit.text
            for line, edit in file.by_line.items()
            if edit.sign == "+" and first and first <= line.new <= first + max(span, 0)
        }
        if added:
            return added
    return set()


def _removes(change: Change, cited: FileDiff, removed: set[Edit], known: Change) -> bool:
    """Whether the change removes these very lines, other than to put them somewhere else."""
    moved = {text for file in change.values() for text in file.added}
    moved -= {text for file in known.values() for text in file.added}
    if {edit.text for edit in removed} <= moved:
        return False
    return any(file.is_same_file(cited) and removed <= file.edits for file in change.values())


def _changes_alike(change: Change, known: FileDiff, new: NewLines) -> bool:
    """Whether the change makes each edit of this file's. A new file may have another name."""
    for file in change.values():
        if file.is_same_file(known) and known.edits <= file.edits:
            return True
        has_lines = known.added <= file.added and known.removed <= file.removed
        if has_lines and (file.is_same_file(known) or known.is_new) and new(known.added):
            return True
    return False
