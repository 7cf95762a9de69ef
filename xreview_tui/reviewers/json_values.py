"""Reading a CLI's JSON, in which any value may be missing or of another type."""

import json
from typing import Any

import msgspec

from xreview_tui.core.text import well_formed

Record = dict[str, Any]

_decode = msgspec.json.Decoder().decode


def decoded(line: bytes) -> Record | None:
    """Return the JSON object on a line, or None."""
    try:
        record = _decode(line)
    except (ValueError, RecursionError):
        record = _repaired(line)
    return record if isinstance(record, dict) else None


def _repaired(line: bytes) -> object:
    """Decode JSON that has a stray byte or half an emoji, which must not cost the event."""
    try:
        loose = json.loads(line.decode("utf-8-sig", "replace"), strict=False)
        return json.loads(well_formed(json.dumps(loose, ensure_ascii=False)))
    except (ValueError, RecursionError):
        return None


def table(record: object, *keys: str) -> Record:
    """The object under these keys, or an empty one if anything else is there."""
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record if isinstance(record, dict) else {}


def tables(value: object) -> list[Record]:
    """Return the objects in a list, or none if it is no list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def target_of(arguments: object) -> str:
    """What a tool call is aimed at, under any CLI's names for its arguments."""
    keys = ("file_path", "filePath", "command", "pattern", "path", "dir_path", "url")
    given = table(arguments)
    return " ".join([value for key in keys if isinstance(value := given.get(key), str)])


def count(value: object) -> int | None:
    """A number from a stream, or None if it is anything else."""
    return value if type(value) is int and 0 <= value < 2**62 else None


def summed(*values: object) -> int | None:
    """The sum of those that are numbers, or None if none is."""
    counts = [number for number in map(count, values) if number is not None]
    return sum(counts) if counts else None


def amount(value: object) -> float | None:
    """Return a plausible number, whole or not, or None for anything else."""
    if isinstance(value, float):
        return value if 0 <= value < 2**62 else None
    return count(value)
