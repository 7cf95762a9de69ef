"""Reading what earlier releases kept of agent sessions in the project, to move it to `sessions.py`.

The ledger's migrations cannot do that: the Stop hook needs these before it opens any ledger.
"""

import json
import os
from contextlib import suppress

from xreview_tui.config.roots import SANDBOXES


def _gates_folder(root: str) -> str | None:
    """The folder with an empty file `AGENT.SESSION` for each gate. A link is not followed."""
    folder = os.path.join(root, SANDBOXES, ".gates")
    if not os.path.isdir(folder) or any(map(os.path.islink, (folder, os.path.dirname(folder)))):
        return None
    return folder


def _models_file(root: str) -> str:
    folder = os.path.join(root, ".git")
    if os.path.isfile(folder):
        with open(folder, "rb") as file:
            folder = os.path.join(root, os.fsdecode(file.read().removeprefix(b"gitdir:").strip()))
    return os.path.join(folder, "xreview-models")


def gates(root: str) -> list[tuple[str, str, float]]:
    """Returns who ran each gate, in which session or "", and when."""
    if (folder := _gates_folder(root)) is None:
        return []
    from urllib.parse import unquote

    found = []
    for name in os.listdir(folder):
        who, _, session_id = name.partition(".")
        with suppress(FileNotFoundError):  # Another hook is moving it.
            found.append((who, unquote(session_id), os.lstat(os.path.join(folder, name)).st_mtime))
    return found


def models(root: str) -> list[tuple[float, str, str]]:
    """Returns when each agent turn ended, in which session, and its model."""
    try:
        with open(_models_file(root), "rb") as file:
            return [(float(at), str(session), str(model)) for at, session, model in json.load(file)]
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return []


def remove(root: str) -> None:
    """Deletes the old files of gates and models. What cannot be deleted is only read again."""
    with suppress(OSError):
        os.unlink(_models_file(root))
    if folder := _gates_folder(root):
        with suppress(OSError):
            for name in os.listdir(folder):
                os.unlink(os.path.join(folder, name))
            os.rmdir(folder)
