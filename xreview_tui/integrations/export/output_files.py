"""Writing a file that the user named on the command line."""

import os
from pathlib import Path

from xreview_tui.config.files import write_atomically
from xreview_tui.core.errors import XreviewError


def output_path(path: str) -> Path:
    """Resolve an output's path. Refuse a device, a pipe or a folder, which it would destroy."""
    if not os.path.basename(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise XreviewError("bad_output", f"{path} is not a regular file.", "Give a file's name.")
    return Path(os.path.realpath(path))


def write_output(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data, 0o644)
    except OSError as error:
        raise XreviewError(
            "bad_output", f"Cannot write {path}: {error.strerror}.", "Choose another place."
        ) from error
