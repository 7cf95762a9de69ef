"""Proofs and fixes for the stand-in reviewers to answer with, about calc.py's empty list."""

import os
import shutil

import pytest

from tests.rig.scripts import BUG, FAILS
from xreview_tui import system

_REAL_PATH = os.environ["PATH"]

TEST_FILE = "tests/test_empty.py"
TEST = "from calc import mean\n\nassert mean([]) == 0\n"
COMMAND = "python -S -m tests.test_empty"
WITNESS = f"{BUG} if values else 0"
PROPER = f"    if not values:\n        return 0\n{BUG}"


def install(project, *programs):
    if "bwrap" in programs and system.IS_MAC:
        pytest.skip("bubblewrap is for Linux")
    for name in programs:
        found = shutil.which(name, path=_REAL_PATH)
        assert found, f"this test needs {name}"
        (project.rig / "bin" / name).symlink_to(found)


def edit(path, new, old=None):
    return {"path": path, "old": old, "new": new}


def proves(test=TEST, command=COMMAND, path=TEST_FILE, fix=None):
    fix = [edit("calc.py", WITNESS, BUG)] if fix is None else fix
    answer = {"message": "It raises.", "command": command, "test": [edit(path, test)], "fix": fix}
    return [["answer", answer]]


def fixes(*edits):
    return [["answer", {"message": "Guarded.", "fix": [*edits] or [edit("calc.py", PROPER, BUG)]}]]


def reviewed(project, *scripts, mode="advisory"):
    """The review `r`, with F-01 open. The reviewer then plays `scripts`."""
    project.codex.plays(FAILS, *scripts)
    project.claude.plays(fixes())
    return project.start("r", "--mode", mode, code=int(mode == "gate"))
