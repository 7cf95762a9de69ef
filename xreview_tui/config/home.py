"""The user's own folders, and the files that ship with xreview."""

import os
from pathlib import Path

# The scratch projects in the state folder that share the user's ledger.
TURN_REVIEWS, ADJUDICATION = "turn-reviews", "adjudication"


def _moved_home() -> Path | None:
    moved = os.environ.get("XREVIEW_HOME")
    return Path(moved).expanduser().absolute() if moved else None


def state_dir() -> Path:
    if moved := _moved_home():
        return moved
    import platformdirs

    return platformdirs.user_state_path("xreview")


def config_dir() -> Path:
    if moved := _moved_home():
        return moved
    import platformdirs

    return platformdirs.user_config_path("xreview")


def make_private_folder(path: Path) -> None:
    """Makes a folder and any missing parents, each of mode 0700 whatever the umask."""
    if not path.is_dir():
        make_private_folder(path.parent)
        path.mkdir(0o700, exist_ok=True)
        path.chmod(0o700)


def bundled(name: str) -> Path:
    """The `themes` or `adapters` folder: inside a wheel's package, or beside it in a checkout."""
    package = Path(__file__).parent.parent
    inside = package / "_bundled" / name
    return inside if inside.is_dir() else package.parent / name
