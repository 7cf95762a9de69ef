"""Which files of a change a reviewer has been shown.

A changed line counts as shown when a read names its file, and the line is in what that read
printed, beside its neighbours. So one rule covers ranges, pipes and output that was cut short.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property

from xreview_tui.core.coverage import Coverage, FileKind

_WINDOW = 3
# The signs of the lines that the old file has; then those of the new file, and of the diff.
_OLD_FILE = "- "
_READINGS = (_OLD_FILE, "+ ", "+- ")
# Line numbers and a diff's signs. Both sides lose them, so code that starts alike still matches.
_MARGIN = re.compile(r"(?:[\s+\ufeff|-]|\d+[\t:→| ])*+")

Row = tuple[tuple[int, int], str]  # a hunk's number and the line's within it; the line's text


def _key(line: str) -> str:
    """Return a line's start without its margin, since tools add numbers and cut long lines."""
    return _MARGIN.sub("", line[:1000], 1)[:200].rstrip()


class _Section:
    """One file's diff, as it reads in the diff itself, in the new file and in the old one."""

    def __init__(self, text: str) -> None:
        self.unseen: set[tuple[int, int]] = set()
        self._runs: dict[str, list[list[Row]]] = {signs: [] for signs in _READINGS}
        for number, hunk in enumerate(text.split("\n@@")[1:]):
            lines = enumerate(hunk.split("\n")[1:])
            rows = [(line[0], ((number, at), key)) for at, line in lines if (key := _key(line))]
            # New lines stand for those that they replace. Nothing stands for a bare removal.
            wanted = "+" if any(sign == "+" for sign, _ in rows) else "-"
            self.unseen |= {row[0] for sign, row in rows if sign == wanted}
            for signs, runs in self._runs.items():
                runs.append([row for sign, row in rows if sign in signs])

    def match(self, shown: set[tuple[str, ...]], widest: int, at_base: bool) -> None:
        """Mark as seen each run of lines that is among `shown`."""
        readings = [_OLD_FILE] if at_base else _READINGS
        for run in (run for signs in readings for run in self._runs[signs] if run):
            width, keys = min(widest, len(run)), [key for _, key in run]
            for at in range(len(run) - width + 1):
                if tuple(keys[at : at + width]) in shown:
                    self.unseen.difference_update(place for place, _ in run[at : at + width])


class ReadTracker:
    """Tracks which changed files a conversation has yet to see. `diff` is called only on a read."""

    def __init__(
        self, files: int, unseen: Mapping[str, FileKind], diff: Callable[[], Mapping[str, str]]
    ) -> None:
        self._files, self._unseen, self._read_diff = files, dict(unseen), diff
        self._sections: dict[str, _Section] = {}

    @cached_property
    def _diff(self) -> Mapping[str, str]:
        return self._read_diff()

    @property
    def is_complete(self) -> bool:
        return not self._unseen

    def coverage(self) -> Coverage:
        return Coverage(self._files, dict(self._unseen))

    def read(self, names: Iterable[str], printed: str, at_base: bool = False) -> None:
        """Count what a tool printed as seen. `names` are its paths or patterns, from any folder."""
        paths = {path for name in names for path in self._named(name)}
        if not paths or not (keys := [key for line in printed.split("\n") if (key := _key(line))]):
            return
        widest = min(_WINDOW, len(keys))
        shown = {
            tuple(keys[at : at + width])
            for width in range(1, widest + 1)
            for at in range(len(keys) - width + 1)
        }
        for path in paths:
            if path not in self._sections:
                self._sections[path] = _Section(self._diff[path])
            self._sections[path].match(shown, widest, at_base)
            if not self._sections[path].unseen:
                del self._unseen[path], self._sections[path]

    def _named(self, name: str) -> Iterator[str]:
        """Yield the unseen files that a path or a pattern may mean."""
        name = re.sub(r"^(\.\./)+", "", posixpath.normpath(name))
        if name in self._unseen:
            yield name
            return
        patterns = (name, f"*/{name}") if re.search(r"[*?[]", name) else ()
        for path in self._unseen:
            is_same = path.endswith(f"/{name}") or (name[0] == "/" and name.endswith(f"/{path}"))
            if is_same or any(fnmatchcase(path, pattern) for pattern in patterns):
                yield path
