"""Reading and writing the small files that people also edit."""

import os
from pathlib import Path
from typing import Any

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import decode

MAX_CONFIG_BYTES = 1_000_000


def toml_text(data: bytes) -> str:
    return decode(data).replace("\r", "\n")


def parse_toml(data: bytes, source: str) -> dict[str, Any]:
    import tomllib

    if len(data) > MAX_CONFIG_BYTES:
        raise XreviewError(
            "bad_config", f"{source} is over the limit of 1 MB.", "Shorten the file."
        )
    text = toml_text(data)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        last_line = text.rstrip().count("\n") + 1
        cause = str(error).replace("at end of document", f"at line {last_line}")
        raise XreviewError(
            "bad_config", f"{source} is not valid TOML: {cause}.", "Correct that line."
        ) from error


def read_toml(path: Path) -> dict[str, Any]:
    """Reads a TOML file. A missing one is empty, and any other failure is an error."""
    if not os.path.lexists(path):
        return {}
    if not path.is_file():
        raise XreviewError("bad_config", f"{path} is not a regular file.", "Replace or remove it.")
    try:
        with path.open("rb") as file:
            return parse_toml(file.read(MAX_CONFIG_BYTES + 1), str(path))
    except OSError as error:
        raise XreviewError(
            "bad_config", f"Cannot read {path}: {error.strerror}.", "Check its permissions."
        ) from error


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Writes a file so that readers see the old content or the new. It keeps an existing mode."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
        if path.is_file():
            draft.chmod(path.stat().st_mode & 0o777)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
