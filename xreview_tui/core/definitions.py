"""Finding the definitions that a change touches, by indentation and a few common shapes.

It is a guess that needs no parser. A miss costs the reviewer a search of its own.
"""

import re
from collections.abc import Collection, Iterator, Sequence

_NAME = r"([A-Za-z_]\w*)"
_DECLARED = re.compile(
    r"(?:[a-z]+(?:\(\w+\))? +){0,4}?"
    r"(?:def|class|function\*?|fn|func|fun|struct|enum|trait|interface|type|module|#define) +"
    rf"(?:\([^)]*\) *|self\.)?{_NAME}"
)
_ASSIGNED = re.compile(rf"(?:(?:export|pub|const|let|var|static) +)*{_NAME} *(?::[^=]*)?=(?!=)")
_CALL_SHAPED = re.compile(rf"(?:[\w :<>\[\],*&?]*[ *&:])?{_NAME} *\(")
_STATEMENT = re.compile(r"(?:if|else|for|while|switch|catch|return|new|await|with|do|match)\b")
# Nobody calls these by name. What encloses them is looked for instead.
_UNCALLED = re.compile(r"__\w+__|constructor|main|new|init|.{1,2}")


def _defined(lines: Sequence[str], index: int) -> str | None:
    """Return the name that the line at `index` defines, if other code would call it by that."""
    line = lines[index][:300]
    text = line.strip()
    if _STATEMENT.match(text):
        return None
    found = _DECLARED.match(text) or _ASSIGNED.match(line)
    opens = text.endswith("{") or "".join(lines[index + 1 : index + 2]).strip() == "{"
    if not found and opens and "=>" not in text and "function" not in text:
        found = _CALL_SHAPED.match(text)
    return found[1] if found and not _UNCALLED.fullmatch(found[1]) else None


def enclosing(lines: Sequence[str], changed: Collection[int]) -> Iterator[tuple[str, int]]:
    """Yield the name and line of the innermost definition around each changed line, once each."""
    around: list[
        tuple[int, int]
    ] = []  # the indent and the index of each line that encloses this one
    given = set()
    for index, line in enumerate(lines[: max(changed, default=0)]):
        text = line.lstrip()
        # These continue the heading above them.
        if text and text != "{" and text[0] != ")":
            indent = len(line) - len(text)
            while around and around[-1][0] >= indent:
                around.pop()
            around.append((indent, index))
        if text and index + 1 in changed:
            for _, at in reversed(around):
                if at in given:
                    break
                if name := _defined(lines, at):
                    given.add(at)
                    yield name, at + 1
                    break
