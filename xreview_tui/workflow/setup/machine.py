"""Trying, on the user's own machine, what differs between systems and versions."""

import os
import re
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from xreview_tui import system
from xreview_tui.config.home import make_private_folder
from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.results import MachineCheck
from xreview_tui.reviewers.base import run_local
from xreview_tui.reviewers.profiles import cli_named, environment_for
from xreview_tui.runtime.identity import identify, is_alive
from xreview_tui.runtime.processes import ATTEMPT_MARKER, belonging_to
from xreview_tui.workflow.context import Context

OLDEST = {"git": (2, 33), "SQLite": (3, 34)}


def outdated_tools() -> list[str]:
    git = run_local(["git", "--version"], dict(os.environ))
    if git is None:
        return ["git is not installed."]
    problems = []
    for name, text in {"git": git.stdout, "SQLite": sqlite3.sqlite_version}.items():
        version = tuple(map(int, re.findall(r"\d+", text)[:2]))
        if version < OLDEST[name]:
            found, needed = (".".join(map(str, numbers)) for numbers in (version, OLDEST[name]))
            problems.append(f"{name} is version {found or 'unknown'}: install {needed} or newer.")
    return problems


def try_machine(ctx: Context, reviewers: list[Reviewer]) -> list[MachineCheck]:
    make_private_folder(ctx.home)
    with tempfile.TemporaryDirectory(prefix="probe-", dir=ctx.home) as folder:
        return [_processes(), _check_clones(Path(folder)), *_shared_folders(reviewers)]


def _processes() -> MachineCheck:
    """Check that a process outside its group is found, and then seen to end, as cleanup needs."""
    marker = os.urandom(8).hex()
    script, pipe = ["/bin/sh", "-c", "echo; read _"], subprocess.PIPE
    environment = {ATTEMPT_MARKER: marker}
    with subprocess.Popen(
        script, env=environment, stdin=pipe, stdout=pipe, start_new_session=True
    ) as child:
        assert child.stdout
        child.stdout.readline()
        known = identify(child.pid)
        steps = {
            "identified": known is not None and is_alive(known),
            "found as a child": child.pid in system.children_finder()(os.getpid()),
            "found by its marker": child.pid in [p.pid for p in belonging_to([], {marker})],
        }
    steps["seen to end"] = known is not None and not is_alive(known)
    failed = [step for step, worked in steps.items() if not worked]
    detail = f"a process was {'not ' if failed else ''}{', '.join(failed or steps)}"
    return MachineCheck("processes", not failed, detail)


def _check_clones(folder: Path) -> MachineCheck:
    """Test, with two files written in `folder`, that a clone ignores later edits."""
    source, target = folder / "source", folder / "clone"
    source.write_bytes(b"before")
    with source.open("rb") as file:
        if not system.clone_file(file.fileno(), bytes(target), 0o600):
            return MachineCheck("file clones", True, "this disk has none, so files are copied")
    source.write_bytes(b"after")
    frozen = target.read_bytes() == b"before"
    return MachineCheck("file clones", frozen, f"a clone {'stays' if frozen else 'is not'} frozen")


def _shared_folders(reviewers: list[Reviewer]) -> Iterator[MachineCheck]:
    for reviewer in reviewers:
        written = cli_named(reviewer.cli).writable_outside(reviewer, environment_for(reviewer))
        if written is not None:
            detail = f"its commands can write to {' and '.join(written) or 'no temporary folder'}"
            yield MachineCheck(f"{reviewer.name}'s sandbox", not written, detail)
