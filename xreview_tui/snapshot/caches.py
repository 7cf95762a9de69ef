"""Files that only save time. Without one the work is done again, so losing it is no error."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from xreview_tui.config.files import write_atomically
from xreview_tui.config.home import make_private_folder

T = TypeVar("T")


def load(path: Path | None, shape: type[T]) -> T | None:
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=shape) if path else None
    except (OSError, msgspec.DecodeError):
        return None


def save(path: Path, value: object) -> None:
    """Stores a value, or bytes as they are."""
    with suppress(OSError):  # `check` must work from a read-only home.
        make_private_folder(path.parent)
        write_atomically(path, value if isinstance(value, bytes) else msgspec.msgpack.encode(value))
