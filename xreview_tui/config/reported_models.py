"""The model that each agent session last told its Stop hook of, kept in the git folder.

The hook writes this on every stop, so it imports next to nothing.
"""

import json
import os
import time

_NAME = "xreview-models"
_KEPT = 50

Report = tuple[float, str, str]  # when, the session and the model


def _path(root: str) -> str | None:
    folder = os.path.join(root, ".git")
    if os.path.isfile(folder):
        with open(folder, "rb") as file:
            folder = os.path.join(root, os.fsdecode(file.read().removeprefix(b"gitdir:").strip()))
    return os.path.join(folder, _NAME) if os.path.isdir(folder) else None


def reports(root: str) -> list[Report]:
    """Oldest first."""
    if (path := _path(root)) is None:
        return []
    try:
        with open(path, "rb") as file:
            return [(float(at), str(session), str(model)) for at, session, model in json.load(file)]
    except (FileNotFoundError, ValueError, TypeError):
        return []  # They only ever add authors, and the next stop writes the file anew.


def remember(root: str, session: str, model: str) -> None:
    if path := _path(root):
        rows = [*reports(root), (time.time(), session[:200], model[:200])]
        with open(draft := f"{path}.{os.getpid()}", "w") as file:
            json.dump(rows[-_KEPT:], file)
        os.replace(draft, path)
