"""Seeing through the shims of mise and asdf.

A shim picks its program by the working directory, and a reviewer's is not the user's.
"""

import os
import shutil
from functools import cache
from pathlib import Path

from xreview_tui.reviewers.base import run_local


@cache
def path_behind_shim(program: str, path: str, cwd: str) -> str | None:
    """A PATH that finds what the shim would run in `cwd`. None if `program` is no such shim."""
    shim = Path(shutil.which(program, path=path) or "")
    if shim.parent.name != "shims" or not shim.is_absolute():
        return None
    is_mise = shim.resolve().name == "mise"
    argv = [str(shim.resolve()), "bin-paths"] if is_mise else ["asdf", "which", shim.name]
    result = run_local(argv, dict(os.environ), cwd)
    lines = result.stdout.splitlines() if result and result.returncode == 0 else []
    folders = [Path(os.path.normpath(line if is_mise else os.path.dirname(line))) for line in lines]
    # A project's version file can name a folder of the project, which must not supply a reviewer.
    installed = [str(folder) for folder in folders if folder.is_relative_to(shim.parent.parent)]
    return os.pathsep.join([*installed, path]) if installed else None
