"""What a confined command may read beside its copy: the project's dependencies, and the toolchains.

A toolchain is often under the home folder, next to what must stay unread. So a `bin` folder brings
only those of its neighbours that programs are known to need, never its whole parent. In the home
folder it must also look installed. Any other, such as ~/bin or a project's, brings only its
programs and the libraries that an installer has put beside it.
"""

import base64
import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from platformdirs import user_cache_path

from xreview_tui.config.home import config_dir
from xreview_tui.core.text import words
from xreview_tui.runtime.confinement import is_system

DEPENDENCY_FOLDERS = (".venv", "venv", "node_modules", "vendor")

_BESIDE_BIN = words(
    "bin lib lib64 libexec include pyvenv.cfg conda-meta "
    "versions version pyenv.d installs plugins registry pkg Cellar"
)
# What `pip install --user`, `npm --prefix` or `make install` puts among the user's own files.
_BESIDE_USERS_BIN = words(
    "lib*/python[0-9]* lib*/*.so lib*/*.so.* lib/*.dylib lib/node_modules lib/perl5 lib*/gcc "
    "lib/*.jar lib/*/*.jar"
)
# What lies beside the `bin` of an environment, a version manager, a runtime or a compiler.
_SIGNS_OF_A_TOOLCHAIN = words(
    "pyvenv.cfg conda-meta shims Cellar lib/python[0-9]*/os.py include/node lib/ruby/[0-9]* "
    "lib/jvm.cfg pkg/tool lib/rustlib libexec/gcc lib/clang lib/erlang"
)
_OUTSIDE_HOME = ("share", "opt", "src", "conf")  # In a home, ~/.local/share has logins.
_IN_HOME = words(
    ".rustup go/pkg/mod .m2/repository .tool-versions .cargo/git .cargo/registry "
    ".cache/node/corepack"
)
_MAX_LINKS = 10


def private_folders(state: Path) -> tuple[Path, ...]:
    """Return the home, state and config folders, each by its name and by its real path."""
    named = (Path.home(), state, config_dir())
    return tuple(dict.fromkeys([*named, *(path.resolve() for path in named)]))


def containing_none_of(paths: Iterable[Path], guarded: tuple[Path, ...]) -> list[Path]:
    """Return the paths that neither are nor contain one of `guarded`."""
    return [path for path in paths if not any(g.is_relative_to(path.resolve()) for g in guarded)]


def dependencies(root: Path, folders: Iterable[str], copy: Path) -> list[Path]:
    """Return the dependency folders in the project's `folders` that the copy lacks."""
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
    """Return the paths that the programs in these folders need in order to run."""
    found = [home / name for name in _IN_HOME]
    pending, seen = [(folder, True) for folder in bin_folders], set()
    while pending:
        folder, on_path = pending.pop()
        if folder in seen or is_system(folder) or not os.access(folder, os.R_OK | os.X_OK):
            continue
        if not folder.is_dir():
            continue
        seen.add(folder)
        found += neighbours(folder, home)
        if not _is_users_own(folder, home):
            found.append(folder)
        elif on_path:
            found += filter(_is_program, folder.iterdir())
        if on_path or os.path.isfile(folder.parent / "pyvenv.cfg"):
            for program in (step for link in folder.iterdir() for step in link_steps(link)):
                found += [program, *(up for up in program.parents if up.name == "node_modules")]
                if program.parent.name == "bin":
                    pending.append((program.parent, False))
    return [path for path in dict.fromkeys(found) if os.path.exists(path)]


def _is_users_own(folder: Path, home: Path) -> bool:
    """Whether a folder of programs is in the home folder, and belongs to no one toolchain."""
    if not _is_in_home(folder, home):
        return False
    if folder.name not in ("bin", "shims", ".bin"):
        return True
    prefix = folder.parent.resolve()
    if prefix in (home.resolve(), (home / ".local").resolve()):
        return True
    return not _looks_installed(prefix, home.resolve())


def _looks_installed(prefix: Path, home: Path) -> bool:
    """Whether an installer made the parent of a `bin` folder, by what it contains or where it lies.

    Installers write deep inside a hidden folder. So do users, but in ~/.config or a repository.
    """
    if "node_modules" in prefix.parts or any(any(prefix.glob(s)) for s in _SIGNS_OF_A_TOOLCHAIN):
        return True
    if not prefix.parent.is_relative_to(home) or prefix.parent == home:
        return False
    inside = prefix.relative_to(home)
    top = inside.parts[0]
    is_tracked = any(os.path.exists(home / up / ".git") for up in (inside, *inside.parents[:-1]))
    return top.startswith(".") and top != ".config" and not is_tracked


def _is_in_home(folder: Path, home: Path) -> bool:
    return folder.is_relative_to(home) or folder.resolve().is_relative_to(home.resolve())


def neighbours(folder: Path, home: Path) -> list[Path]:
    """What the programs in this folder may need from beside it."""
    if folder.name not in ("bin", "shims") or is_system(folder):
        return []
    if _is_users_own(folder, home):
        return [path for pattern in _BESIDE_USERS_BIN for path in folder.parent.glob(pattern)]
    found = [folder.parent / name for name in _BESIDE_BIN]
    if not _is_in_home(folder, home):
        found += [folder.parent / name for name in _OUTSIDE_HOME]
    return found


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def link_steps(link: Path) -> Iterator[Path]:
    """Yield each step from a link to the program behind it. Nothing for anything else."""
    if not (link.is_symlink() and _is_program(link)):
        return
    step = link
    for _ in range(_MAX_LINKS):
        step = Path(os.path.normpath(step.parent / step.readlink()))
        yield step
        if not step.is_symlink():
            break
    yield link.resolve()


def poetry_environment(root: Path) -> Path | None:
    """Return the environment that Poetry keeps for this project outside it, if there is one."""
    if not (root / "poetry.lock").is_file() or (root / ".venv").is_dir():
        return None
    key = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(root)).digest()).decode()[:8]
    cache = os.environ.get("POETRY_CACHE_DIR") or user_cache_path("pypoetry")
    folder = Path(os.environ.get("POETRY_VIRTUALENVS_PATH") or Path(cache, "virtualenvs"))
    found = [config.parent for config in folder.glob(f"*-{key}-py*/pyvenv.cfg")]
    return max(found, key=os.path.getmtime, default=None)


def runner_variables(root: Path) -> dict[str, str]:
    """Return the variables that let a package manager run the tests with no network.

    Each would otherwise first try to bring its environment up to date.
    """
    variables = {
        "UV_NO_SYNC": "1",
        "UV_OFFLINE": "1",
        "npm_config_update_notifier": "false",
        "npm_config_verify_deps_before_run": "false",
        "pnpm_config_verify_deps_before_run": "false",
        # In capitals, since pnpm empties the other spelling for a script that calls pnpm again.
        "NPM_CONFIG_MANAGE_PACKAGE_MANAGER_VERSIONS": "false",
        "pnpm_config_pm_on_fail": "ignore",
    }
    if environment := poetry_environment(root):
        variables["VIRTUAL_ENV"] = str(environment)
    return variables
