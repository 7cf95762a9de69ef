"""What a confined test may read beside its copy: the project's dependencies, and the toolchains.

A toolchain is often under the home folder, next to what must stay unread. So a `bin` folder brings
only those of its neighbours that programs are known to need, never its whole parent.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from xreview_tui.config.home import config_dir
from xreview_tui.core.text import words

DEPENDENCY_FOLDERS = (".venv", "venv", "node_modules", "vendor")

_BESIDE_BIN = words(
    "bin lib lib64 libexec include pyvenv.cfg conda-meta "
    "versions version pyenv.d installs plugins registry pkg Cellar"
)
_OUTSIDE_HOME = ("share", "opt", "src", "conf")  # In a home, ~/.local/share holds logins.
_IN_HOME = (".rustup", "go/pkg/mod", ".m2/repository", ".tool-versions")
_SYSTEM = ("/usr/", "/bin/", "/sbin/", "/etc/")
_MAX_LINKS = 10


def private_folders(state: Path) -> tuple[Path, ...]:
    """Each by its name, and by where that leads."""
    named = (Path.home(), state, config_dir())
    return tuple(dict.fromkeys([*named, *(path.resolve() for path in named)]))


def holding_none_of(paths: Iterable[Path], guarded: tuple[Path, ...]) -> list[Path]:
    return [path for path in paths if not any(g.is_relative_to(path.resolve()) for g in guarded)]


def dependencies(root: Path, folders: Iterable[str], copy: Path) -> list[Path]:
    """Those in the project's `folders` that the copy lacks, since git ignores them."""
    names = [os.path.join(folder, name) for folder in folders for name in DEPENDENCY_FOLDERS]
    found = [root / name for name in names if os.path.isdir(f"{root}/{name}")]
    found += [config.parent for config in root.glob("*/pyvenv.cfg")]
    return [
        path
        for path in dict.fromkeys(found)
        if not os.path.lexists(copy / path.relative_to(root))
        # A repository could ship a link of such a name to anywhere.
        if not path.is_symlink()
        or path.resolve().name == "node_modules"
        or (path / "pyvenv.cfg").is_file()
    ]


def toolchains(bin_folders: Iterable[Path], home: Path) -> list[Path]:
    found = [home / name for name in _IN_HOME]
    pending, seen = [(folder, True) for folder in bin_folders], set()
    while pending:
        folder, on_path = pending.pop()
        if folder in seen or f"{folder}/".startswith(_SYSTEM) or not os.path.isdir(folder):
            continue
        seen.add(folder)
        found.append(folder)
        if folder.name in ("bin", "shims"):
            found += [folder.parent / name for name in _BESIDE_BIN]
            if not folder.is_relative_to(home):
                found += [folder.parent / name for name in _OUTSIDE_HOME]
        if on_path or os.path.isfile(folder.parent / "pyvenv.cfg"):
            for program in _linked_programs(folder):
                found.append(program)
                if program.parent.name == "bin":
                    pending.append((program.parent, False))
    return [path for path in dict.fromkeys(found) if os.path.exists(path)]


def _linked_programs(folder: Path) -> Iterator[Path]:
    """Each step from a link in this folder to the program behind it."""
    if not os.access(folder, os.R_OK):
        return
    for link in folder.iterdir():
        if link.is_symlink() and os.path.isfile(link) and os.access(link, os.X_OK):
            step = link
            for _ in range(_MAX_LINKS):
                step = Path(os.path.normpath(step.parent / step.readlink()))
                yield step
                if not step.is_symlink():
                    break
            yield link.resolve()
