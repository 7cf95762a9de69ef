"""Writing several of the user's files, all of them or none."""

import os
import signal
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xreview_tui.core.errors import XreviewError
from xreview_tui.runtime.sandbox import prepare_sandboxes
from xreview_tui.workflow.proofs.execution.working_tree import Rewrite

_ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}


def require_writable(root: Path, rewrites: list[Rewrite]) -> None:
    """Refuse to replace a file that its owner has made read-only."""
    for name in (rewrite.change.path for rewrite in rewrites if rewrite.present is not None):
        if not (root / name).stat().st_mode & stat.S_IWUSR:
            cause = f"{name} is read-only, so nothing was changed."
            raise XreviewError("apply_failed", cause, "Make it writable, and try again.")


@contextmanager
def staged(root: Path, rewrites: list[Rewrite]) -> Iterator[Callable[[], None]]:
    """Write each file's new and old content aside, and yield a function that moves the new in.

    An error within the block moves the old back, which needs no room on the disk. Signals wait.
    """
    require_writable(root, rewrites)
    drafts: list[Path] = []
    moved: list[tuple[str, Path | None]] = []

    def aside(name: str, data: bytes | None) -> Path | None:
        return _draft(root, name, data, drafts)

    def move_in() -> None:
        for name, new, old in files:
            moved.append((name, old))
            _move(root, name, new)

    before = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
    try:
        files = [
            (change.path, aside(change.path, merged), aside(change.path, present))
            for change, present, merged, _ in rewrites
        ]
        yield move_in
    except BaseException as error:
        for name, old in reversed(moved):
            if _read(root / name) != _read(old):
                _move(root, name, old)
        if isinstance(error, OSError):
            cause = f"Cannot write the patch, so nothing was changed: {error}."
            raise XreviewError("apply_failed", cause, "Fix that, and try again.") from error
        raise
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _read(path: Path | None) -> bytes | None:
    return path.read_bytes() if path and path.is_file() else None


def _draft(root: Path, name: str, data: bytes | None, drafts: list[Path]) -> Path | None:
    """Write a file's content to a new name on the same disk, where git does not see it."""
    if data is None:
        return None
    target, folder = root / name, prepare_sandboxes(root)
    nearest = next(parent for parent in target.parents if parent.exists())
    if nearest.stat().st_dev != folder.stat().st_dev:
        folder = nearest
    drafts.append(draft := folder / f".apply-{os.urandom(6).hex()}")
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())  # A full disk may show only now.
    if mode:
        draft.chmod(mode)
    return draft


def _move(root: Path, name: str, draft: Path | None) -> None:
    """Put a draft in a file's place. With None, delete it and the folders that this empties."""
    path = root / name
    if draft:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(path)
        return
    path.unlink(missing_ok=True)
    with suppress(OSError):  # The first folder that contains anything else stays.
        for folder in Path(name).parents[:-1]:
            (root / folder).rmdir()
