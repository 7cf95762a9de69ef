"""Searching one file on disk for secrets. Worker processes run this, so it imports little."""

import os

from xreview_tui.core.secrets import search
from xreview_tui.core.secrets.rule import Span, Syntax
from xreview_tui.snapshot.bulk import Signature, hash_file, open_file, signature

# A file's secrets, as plain tuples that marshal can send, and its traits.
Found = tuple[list[tuple[str, tuple[Span, ...]]], frozenset[int]]

_FEW_VALUES = 6  # Up to here, a search for each is quicker than RE2's one for all.


def _read(path: bytes, expected: Signature) -> bytes | None:
    """Reads a file. Returns None if it is no longer the file that was hashed."""
    if (file := open_file(path)) is None:
        return None
    try:
        data = os.read(file, expected[0])
        return data if len(data) == expected[0] and signature(os.fstat(file)) == expected else None
    finally:
        os.close(file)


def secrets_in(data: bytes, syntax: Syntax) -> Found:
    secrets, traits = search.find_with_traits(search.narrowed(data)[0], syntax)
    return [(kind, spans) for kind, spans in secrets], traits


def holds_any(data: bytes, values: frozenset[bytes]) -> bool:
    text = search.narrowed(data)[0]
    if len(values) <= _FEW_VALUES:
        return any(value in text for value in values)
    return search.any_of(values).search(text) is not None


def hash_and_scan(path: bytes, algorithm: str, syntax: Syntax) -> tuple[object, ...] | None:
    """Hashes a file as `hash_file` does, and adds its secrets if it fitted into one read."""
    whole: list[bytes] = []
    hashed = hash_file(path, algorithm, whole.append)
    return hashed and (*hashed, secrets_in(whole[0], syntax) if whole else None)


def scan_file(path: bytes, expected: Signature, syntax: Syntax) -> Found | None:
    data = _read(path, expected)
    return None if data is None else secrets_in(data, syntax)


def search_file(path: bytes, expected: Signature, values: frozenset[bytes]) -> bool | None:
    data = _read(path, expected)
    return None if data is None else holds_any(data, values)
