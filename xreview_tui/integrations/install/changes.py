"""What an installation would do to the user's files, and doing it without losing any."""

import difflib
import os
import shlex
import sys
import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from xreview_tui.config.files import write_atomically
from xreview_tui.config.home import make_private_folder
from xreview_tui.core.agents import INSTALLS
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.redaction import redact
from xreview_tui.core.text import decode

SET_ASIDE = ".before-xreview"  # ends the name of a file that one of xreview's took the place of


class Write(Struct, frozen=True):
    path: Path
    old: bytes | None
    new: bytes | None  # None removes the file
    executable: bool = False
    bundled: bool = False  # a copy of a file that ships with xreview, and too long to show
    private: bool = False  # the agent may come to keep a login in it

    @property
    def action(self) -> str:
        return "create" if self.old is None else "remove" if self.new is None else "change"

    def diff(self) -> str:
        if self.bundled:
            return ""
        old, new = (decode(data or b"").splitlines() for data in (self.old, self.new))
        return redact("\n".join(list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:]))


class Move(Struct, frozen=True):
    path: Path
    to: Path


class InstallPlan(Struct):
    steps: list[Write | Move] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    copies: set[Path] = field(default_factory=set)  # with the links in their folders resolved

    def write(
        self,
        path: Path,
        new: bytes | None,
        executable: bool = False,
        bundled: bool = False,
        private: bool = False,
    ) -> None:
        """Plans to write a file, or with None to remove it, unless it is so already."""
        old = None if self.moves(path) else read(path)
        lost_its_mode = executable and old is not None and not os.access(path, os.X_OK)
        if old != new or lost_its_mode:
            self.steps.append(Write(path, old, new, executable, bundled, private))

    def moves(self, path: Path) -> bool:
        return any(isinstance(step, Move) and step.path == path for step in self.steps)

    def _is_first_copy(self, path: Path) -> bool:
        """Whether the plan has not yet touched this file. Agents may share it through a link."""
        real = Path(os.path.realpath(path.parent), path.name)
        is_first = real not in self.copies
        self.copies.add(real)
        return is_first

    def set_aside(self, path: Path) -> None:
        if os.path.lexists(aside(path)):
            raise XreviewError(
                "install_blocked",
                f"{path} is not xreview's, and {aside(path).name} beside it is taken.",
                "Rename or remove one of the two.",
            )
        self.steps.append(Move(path, aside(path)))

    def copy(self, path: Path, new: bytes, stamp: bytes, executable: bool = False) -> None:
        """Install a bundled file. One without the stamp is someone else's, and moves aside."""
        if not self._is_first_copy(path):
            return
        if os.path.lexists(path) and not (path.exists() and stamp in (read(path) or b"")):
            self.set_aside(path)
        self.write(path, new, executable, bundled=True)

    def remove_copy(self, path: Path, stamp: bytes) -> None:
        if self._is_first_copy(path) and path.exists() and stamp in (read(path) or b""):
            self.write(path, None, bundled=True)
            self.put_back(path)

    def put_back(self, path: Path) -> None:
        if os.path.lexists(aside(path)):
            self.steps.append(Move(aside(path), path))


def aside(path: Path) -> Path:
    return path.with_name(path.name + SET_ASIDE)


def read(path: Path) -> bytes | None:
    """Reads a file. Returns None if it is not there, and raises for any other failure."""
    try:
        if path.exists() and not path.is_file():
            raise XreviewError(
                "install_blocked", f"{path} is not a regular file.", "Move it aside."
            )
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise XreviewError(
            "install_blocked", f"Cannot read {path}: {error.strerror}.", "Check its permissions."
        ) from error


def apply(plan: InstallPlan, home: Path) -> Path | None:
    """Makes the plan's changes, and returns the folder with the backups of the old files."""
    writes = [step for step in plan.steps if isinstance(step, Write)]
    for step in plan.steps:
        _require_ready(plan, step)
    backup = home / "backups" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    for number, write in enumerate(writes, 1):
        if write.old is not None:
            make_private_folder(home)
            make_private_folder(backup)
            write_atomically(backup / f"{number}-{write.path.name}", write.old)
    for step in plan.steps:
        if isinstance(step, Move):
            step.path.rename(step.to)
        else:
            _write(step)
    return backup if backup.exists() else None


def _require_ready(plan: InstallPlan, step: Write | Move) -> None:
    """Raises if a step could not be taken, so that a plan is applied whole or not at all."""
    target = step.path if isinstance(step, Move) else Path(os.path.realpath(step.path))
    folder = next(parent for parent in target.parents if parent.exists())
    is_protected = isinstance(step, Write) and step.old and not os.access(target, os.W_OK)
    if is_protected or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise XreviewError(
            "install_blocked",
            f"Cannot write {target}, so nothing was changed.",
            "Check its permissions, or add by hand what --dry-run shows.",
        )
    if isinstance(step, Write) and not plan.moves(step.path) and read(step.path) != step.old:
        raise XreviewError(
            "install_blocked", f"{step.path} has just changed.", "Run the command again."
        )


def _write(step: Write) -> None:
    if step.new is None:
        step.path.unlink()
        if step.path.parent.name == "xreview":
            with suppress(OSError):  # The user keeps files of their own in it.
                step.path.parent.rmdir()
        return
    target = Path(os.path.realpath(step.path))  # A link into a dotfiles folder stays a link.
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(
        target, step.new, 0o755 if step.executable else 0o600 if step.private else 0o644
    )
    if step.executable:
        target.chmod(target.stat().st_mode | 0o100)


def stable_link() -> Path | None:
    """Return a link or shim that starts this xreview, and stays when an upgrade moves it."""
    script = Path(sys.executable).with_name("xreview")
    for folder in (*os.get_exec_path(), os.path.expanduser("~/.local/bin")):
        link = Path(folder, "xreview")
        if link.is_absolute() and link.is_file() and script.exists():
            is_link = link.resolve() == script.resolve() != link
            if is_link or link.parent.name == "shims":
                return link
    return None


def program(shared: bool) -> str:
    """How a hook calls xreview. A file that may be committed names no path of this machine."""
    if shared:
        return "xreview"
    script = stable_link() or Path(sys.executable).with_name("xreview")
    words = [str(script)] if script.exists() else [sys.executable, "-P", "-m", "xreview_tui"]
    return shlex.join(words)


def user_folder(name: str) -> Path:
    """The folder of an agent's settings for this user."""
    install = INSTALLS[name]
    if not (moved := os.environ.get(install.home_variable)):
        return Path(install.home).expanduser()
    return Path(moved).expanduser().absolute() / install.below_variable
