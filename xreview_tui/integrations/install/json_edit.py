"""Changing one value in a JSON text, and leaving every other character as its author wrote it."""

import json
import re
from typing import NamedTuple

from xreview_tui.core.jsonc import COMMENT, STRING, plain

Address = tuple[str | int, ...]

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")


class _Item(NamedTuple):
    key: str | int
    begin: int  # of its key, in an object
    value: int
    end: int


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _items(text: str, opening: int) -> list[_Item]:
    items: list[_Item] = []
    position = _skip(text, opening + 1)
    while text[position] not in "]}":
        begin, key = position, len(items)
        if text[opening] == "{":
            key, position = _DECODER.raw_decode(text, position)
            position = _skip(text, _skip(text, position) + 1)
        end = _DECODER.raw_decode(text, position)[1]
        items.append(_Item(key, begin, position, end))
        position = _skip(text, end)
        position = _skip(text, position + 1) if text[position] == "," else position
    return items


def _locate(text: str, address: Address) -> tuple[int, list[_Item], int | None]:
    """The container's opening bracket, its items, and which of them the address names."""
    text = plain(text)
    opening = _skip(text, 0)
    for depth, key in enumerate(address, 1):
        items = _items(text, opening)
        # Of a key that is there twice, JSON readers take the last.
        index = max((n for n, item in enumerate(items) if item.key == key), default=None)
        if depth == len(address):
            return opening, items, index
        if index is None:
            break
        opening = items[index].value
    raise KeyError(address)


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 :]
    return line[: len(line) - len(line.lstrip(" \t"))]


def put(text: str, address: Address, value: object) -> str:
    """Replace the value at `address`, or add it at the end of its container."""
    opening, items, index = _locate(text, address)
    indented = re.search(r"\n([ \t]+)\S", text)
    step = indented[1] if indented else "  "
    margin = _margin(text, items[-1].begin) if items else _margin(text, opening) + step
    one_line = bool(items) and "\n" not in text[opening : items[0].begin]
    written = json.dumps(value, indent=None if one_line else step).replace("\n", "\n" + margin)
    if index is not None:
        return text[: items[index].value] + written + text[items[index].end :]
    if text[opening] == "{":
        written = f"{json.dumps(address[-1])}: {written}"
    if items:
        gap = " " if one_line else "\n" + margin
        return f"{text[: items[-1].end]},{gap}{written}{text[items[-1].end :]}"
    rest = text[_skip(text, opening + 1) :]
    return f"{text[: opening + 1]}\n{margin}{written}\n{_margin(text, opening)}{rest}"


def _comments(text: str) -> list[str]:
    """Returns the comments in a text, each with the space before it."""
    return [found[0] for found in re.finditer(rf"{STRING}|\s*({COMMENT})", text) if found[2]]


def remove(text: str, address: Address) -> str:
    """Removes the value at `address`. Comments stay, since xreview writes none."""
    opening, items, index = _locate(text, address)
    if index is None:
        raise KeyError(address)
    if index + 1 < len(items):
        begin, end = items[index].begin, items[index + 1].begin
        kept = "".join(f"{c.lstrip()}\n{_margin(text, end)}" for c in _comments(text[begin:end]))
        return text[:begin] + kept + text[end:]
    if index:
        begin, end = items[index - 1].end, items[index].end
    else:  # Up to the closing bracket, so that no trailing comma is left alone.
        begin, end = opening + 1, _skip(plain(text), items[0].end)
    kept = "".join(_comments(text[begin:end]))
    line_end = f"\n{_margin(text, opening)}" if kept and text[end] != "\n" else ""
    return text[:begin] + kept + line_end + text[end:]
