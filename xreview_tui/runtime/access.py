"""What a confined test or check may touch.

A model's test sees the masked copy, and neither git's objects nor another checkout. One of the
gate's own checks sees the real files and git. Both get the toolchains, without their secret files.
"""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from xreview_tui.core.settings import Settings
from xreview_tui.runtime.confinement import AccessPolicy
from xreview_tui.runtime.secret_files import secret_files
from xreview_tui.runtime.toolchains import (
    containing_none_of,
    poetry_environment,
    private_folders,
    toolchains,
)
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.policy import Policy
from xreview_tui.snapshot.repository import common_dir, git_dir


def git_folders(root: Path) -> list[Path]:
    """Where git keeps this checkout's history, which a worktree or a shared clone borrows."""
    own, common = git_dir(root), common_dir(root)
    if own is None or common is None:
        return []
    stores = [common / "objects"]
    for store in stores:
        listing = store / "info" / "alternates"
        lines = listing.read_bytes().splitlines() if listing.is_file() else []
        named = ((store / os.fsdecode(line)).resolve() for line in lines if line[:1] not in b"#")
        stores += [path for path in named if path not in stores]
    return list(dict.fromkeys([own.resolve(), common, *stores[1:]]))


def other_checkouts(root: Path) -> list[Path]:
    """The repository's other worktrees, which contain the same text."""
    if (common := common_dir(root)) is None:
        return []
    markers = [
        (link.parent / os.fsdecode(link.read_bytes().strip())).resolve()
        for link in common.glob("worktrees/*/gitdir")
    ]
    return [
        path.parent for path in (common, *markers) if path.name == ".git" if path.parent != root
    ]


def named_readable(root: Path, settings: Settings) -> list[Path]:
    paths = (root / os.path.expanduser(path) for path in settings.proof.readable)
    return [Path(os.path.normpath(path)) for path in paths]


def without_content(paths: Iterable[Path], checkouts: Iterable[Path]) -> list[Path]:
    """Drop each path that is or contains a checkout's own files, as opposed to ignored ones."""
    kept = {path: path.resolve() for path in paths}
    for top in checkouts:
        inside = {real.relative_to(top) for real in kept.values() if real.is_relative_to(top)}
        if not inside or git_dir(top) is None:
            continue
        names = [f"./{path}" for path in inside]
        listed = Git(top).run("ls-files", "-z", "-co", "--exclude-standard", "--", *names)
        files = [top / os.fsdecode(name) for name in listed.split(b"\0") if name]
        content = {path for file in files for path in (file, *file.parents)}
        kept = {path: real for path, real in kept.items() if real not in content}
    return list(kept)


def proof_access(
    root: Path,
    state: Path,
    settings: Settings,
    *,
    copy: Path,
    temporary: Path,
    wanted: Iterable[Path],
) -> AccessPolicy:
    """Return what a model's test may touch: of `wanted`, all that cannot lead to real text."""
    history, others = git_folders(root), other_checkouts(root)
    hidden = (*private_folders(state), *history, *others)
    readable = [
        path
        for path in containing_none_of(dict.fromkeys(wanted), (*hidden, root))
        if not any(path.resolve().is_relative_to(folder) for folder in history)
    ]
    readable = without_content(readable, (root, *others))
    secrets = secret_files(readable, root, Policy(settings))
    return AccessPolicy(copy, root, temporary, tuple(readable), (*hidden, *secrets))


def check_access(
    root: Path, state: Path, settings: Settings, *, folder: Path, search_path: str
) -> AccessPolicy:
    """Return what a gate's check may touch in `folder`, the project or a checkout of it."""
    on_path = [Path(name) for name in search_path.split(os.pathsep) if os.path.isabs(name)]
    environment = poetry_environment(root) or root / ".venv"
    wanted = [*toolchains([environment / "bin", *on_path], Path.home())]
    wanted += named_readable(root, settings)
    hidden = private_folders(state)
    outside = (path for path in wanted if not path.is_relative_to(folder))
    readable = containing_none_of(outside, (*hidden, root))
    secrets = secret_files(readable, root, Policy(settings))
    readable += [folder / ".git", *git_folders(folder)]
    temporary = Path(tempfile.gettempdir())
    return AccessPolicy(folder, folder, temporary, tuple(readable), (*hidden, *secrets))
