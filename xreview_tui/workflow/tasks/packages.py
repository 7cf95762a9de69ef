"""The installed packages that a clean checkout borrows from the project."""

import os
from collections.abc import Iterator
from pathlib import Path

from xreview_tui.core.text import path_text
from xreview_tui.runtime.secret_files import installed_from
from xreview_tui.snapshot.git import Git

_NAMES = ("node_modules", "vendor")
_REBUILT = (".tox", ".nox")  # Their tools make them again, with the project installed.
_MAX_DEPTH = 2  # inside an ignored folder, as in .pixi/envs/default
_ORIGINS = "lib/python*/site-packages/*.dist-info/direct_url.json"


def package_folders(root: Path) -> list[str]:
    """Return the ignored folders of installed packages, but not those of build output.

    That may come from uncommitted edits.
    """
    ignored = Git(root).run(
        "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    found: set[Path] = set()
    for path in (root / os.fsdecode(name) for name in ignored.split(b"\0") if name):
        is_named = path.name in _NAMES or path.parent.name == "vendor" or path.suffix == ".egg-info"
        if is_named and os.path.isdir(path):
            found.add(path)
        else:
            found.update(_environments_in(path, _MAX_DEPTH))
    return sorted(str(one.relative_to(root)) for one in found if found.isdisjoint(one.parents))


def _environments_in(folder: Path, depth: int) -> Iterator[Path]:
    """Yield the virtual and conda environments in a folder, down to this depth."""
    if not os.path.isdir(folder) or folder.name in _REBUILT:
        return
    if any(os.path.exists(folder / sign) for sign in ("pyvenv.cfg", "conda-meta")):
        yield folder
    elif depth and not folder.is_symlink():
        for inner in folder.glob("*/"):
            yield from _environments_in(inner, depth - 1)


def installed_edits(root: Path, packages: list[str], checkout: Path, dirty: list[str]) -> list[str]:
    """Return the dirty files of which pip has installed another version than the checkout's.

    It looks in the project's own environments, and in those on PATH.
    """
    on_path = (Path(name).parent for name in os.get_exec_path() if os.path.isabs(name))
    environments = {*(root / name for name in packages), *on_path}
    edited = {Path(path).name for path in dirty}
    found = set()
    for origin in (origin for one in environments for origin in one.glob(_ORIGINS)):
        for copy in installed_from(root, origin):
            if copy.name not in edited or not copy.is_file():
                continue
            ending = f"/{os.path.relpath(copy, origin.parent.parent)}"
            sources = [path for path in dirty if f"/{path}".endswith(ending)]
            if sources and copy.read_bytes() not in _versions(checkout, ending):
                found.update(sources)
    return sorted(found)


def _versions(checkout: Path, ending: str) -> list[bytes]:
    """Return the contents of the committed files whose paths end like this."""
    git = Git(checkout)
    tree = git.tree(git.commit("HEAD"))
    paths = [path for path in tree if f"/{path_text(path)}".endswith(ending)]
    files = (checkout / os.fsdecode(path) for path in paths)
    return [file.read_bytes() for file in files if file.is_file()]
