"""The difference between two diffs of one piece of work.

It never compares two trees, so what a rebase has brought in is no part of it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from xreview_tui.core.diffs import split_lines
from xreview_tui.core.text import path_text, quoted
from xreview_tui.snapshot.diff import unified
from xreview_tui.snapshot.git import FILE

_POSITION = re.compile(r"(?m)^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@")
_INDEX = re.compile(r"(?m)^index (\w{7})\w*\.\.\w+")
_SIMILARITY = re.compile(r"(?m)^similarity index .*\n")
_MOVED_OR_MODE = re.compile(r"(?m)^(?:rename from|new mode|deleted file mode) .*\n")
_OPPOSITE = {"+": "-", "-": "+"}


class _Section(NamedTuple):
    """One file's diff. A binary file's, or one that became a link, is all heading."""

    heading: str
    hunks: list[str]

    @property
    def base(self) -> str | None:
        """The id of the file's version at the base."""
        found = _INDEX.search(self.heading)
        return found[1] if found else None

    @property
    def facts(self) -> str:
        """What the heading says that the hunks do not: names, modes, creation and deletion."""
        if not self.hunks:
            return self.heading
        return _SIMILARITY.sub("", _INDEX.sub("", self.heading))


def _split(section: str) -> _Section:
    if "\ndiff --git " in section:
        return _Section(section, [])
    heading, *hunks = re.split(r"(?m)^(?=@@ -)", section)
    return _Section(heading, hunks)


def interdiff(then: Mapping[str, str], now: Mapping[str, str]) -> dict[str, str]:
    """Return, for each file whose diff differs, what one who knows `then` must be shown."""
    found, versions = {}, {}
    for path in sorted(then.keys() | now.keys()):
        if then.get(path) == now.get(path):
            continue
        old, new = _split(then.get(path, "")), _split(now.get(path, ""))
        is_alike = bool(new.hunks) and old.facts == new.facts
        if is_alike and old.base == new.base and (pair := _versions(old, new)):
            versions[path] = pair
        elif text := _by_hunk(path, old, new, is_alike):
            found[path] = text
    for path, section in _compared(versions).items():
        # Git may take for binary the part of a file that its diffs show.
        found[path] = section or now[path]
    return dict(sorted(found.items()))


def _rows(hunk: str) -> Iterable[tuple[int, str, str]]:
    """Yield each line of a hunk: its number at the base, its sign, and its text with its end."""
    header, *lines = split_lines(hunk)
    position = _POSITION.match(header)
    assert position
    number = int(position[1]) + (position[2] == ",0")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if not line.startswith("\\"):
            yield number, line[:1], line[1:] + "\n" * (not following.startswith("\\"))
            number += line[:1] != "+"


def _versions(old: _Section, new: _Section) -> tuple[str, str] | None:
    """Rebuild the file after each of two diffs from one base, as far as either shows it.

    None if they disagree about that base.
    """
    sides = [[row for hunk in side.hunks for row in _rows(hunk)] for side in (old, new)]
    base: dict[int, str] = {}
    for number, sign, text in (*sides[0], *sides[1]):
        if sign != "+" and base.setdefault(number, text) != text:
            return None

    def applied(rows: list[tuple[int, str, str]]) -> str:
        lines = [[base.get(n, f" (line {n})\n")] for n in range(max(base, default=0) + 1)] + [[""]]
        for number, sign, text in rows:
            if sign == "+":
                lines[number].insert(-1, text)
            elif sign == "-":
                lines[number][-1] = ""
        return "".join(text for group in lines[1:] for text in group)

    return applied(sides[0]), applied(sides[1])


def _compared(versions: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """Return the diff of each pair of versions that differ, or "" where git shows no lines."""
    paths = {b"%d" % n: path for n, (path, (old, new)) in enumerate(versions.items()) if old != new}
    if not paths:
        return {}
    old, new = (
        [(name, FILE, versions[path][side].encode()) for name, path in paths.items()]
        for side in (0, 1)
    )
    sections, found = unified(old, new), {}
    for name, path in paths.items():
        hunks = "".join(_split(sections.get(path_text(name), "")).hunks)
        # Git names a hunk after the nearest definition, which a rebuilt file may lack.
        hunks = re.sub(r"(?m)^(@@ [^@]* @@).*", r"\1", hunks)
        found[path] = hunks and f"=== {quoted(path)}, since the earlier round\n{hunks}"
    return found


def _by_hunk(path: str, old: _Section, new: _Section, is_alike: bool) -> str:
    """Return the hunks that are new, and the reverse of those that are gone.

    Unless the two headings are alike, the file's whole diff is new.
    """
    added, gone = _lacking(new.hunks, old.hunks), _lacking(old.hunks, new.hunks)
    text = new.heading + "".join(new.hunks)
    if is_alike:
        text = new.heading + "".join(added) if added else ""
    if gone or (old.heading and not new.heading):
        text += f"=== {quoted(path)}, edits that have left the change\n"
        undone = (line for line in _MOVED_OR_MODE.findall(old.heading) if line not in new.heading)
        text += "".join(f"no longer: {line}" for line in undone)
        text += "".join(map(_reversed, gone))
    return text


def _lacking(hunks: list[str], others: list[str]) -> list[str]:
    """Return the hunks that are not among the others, wherever in the file they lie."""
    left, lacking = Counter(_POSITION.sub("", hunk) for hunk in others), []
    for hunk in hunks:
        left[key := _POSITION.sub("", hunk)] -= 1
        if left[key] < 0:
            lacking.append(hunk)
    return lacking


def _reversed(hunk: str) -> str:
    hunk = _POSITION.sub(r"@@ -\3\4 +\1\2 @@", hunk)
    return re.sub(r"(?m)^[+-]", lambda sign: _OPPOSITE[sign[0]], hunk)


def masked_again(section: str, mask: Callable[[bytes], bytes]) -> str | None:
    """Return a stored diff with `mask` applied to its lines. None if they no longer line up."""
    heading, hunks = _split(section)
    lines = split_lines("".join(hunks))
    texts = mask("\n".join(line[1:] for line in lines).encode()).decode().split("\n")
    if not hunks:
        return heading
    if len(texts) != len(lines):
        return None
    return heading + "".join(f"{line[:1]}{text}\n" for line, text in zip(lines, texts, strict=True))
