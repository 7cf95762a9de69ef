"""`apply` is all or nothing, and `--undo` takes back exactly what it wrote."""

import errno
import os
import signal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rig.proofs import edit, fixes, reviewed
from xreview_tui.api import Project
from xreview_tui.core.errors import XreviewError
from xreview_tui.ledger.store import Ledger
from xreview_tui.snapshot.merge import merge, merge_in_detail

TEXT = "one = 1\n\n\n\ntwo = 2\n"
NAMES = ("a.py", "b.py", "c.py")


@pytest.fixture
def fixed(project):
    """A project with a fix that changes two lines in each of three files."""
    for name in NAMES:
        project.write(name, TEXT)
    reviewed(project)
    changes = (("one = 10", "one = 1"), ("two = 20", "two = 2"))
    project.claude.plays(fixes(*(edit(name, *pair) for name in NAMES for pair in changes)))
    project.json("fix", "r")
    return project


def state(project):
    """How many of the files are changed, and whether the ledger says so."""
    assert not list(project.root.rglob(".apply-*"))
    changed = sum((project.root / name).read_text() != TEXT for name in NAMES)
    return changed, bool(project.json("findings", "r")[0]["applied"])


def test_undo_leaves_a_hunk_that_was_made_by_hand_and_each_lines_ending(fixed):
    by_hand = b"one = 10\r\n\n\r\n\ntwo = 2\r\n"
    path = fixed.write("a.py", by_hand)
    path.chmod(0o750)
    fixed.json("apply", "r", "F-01")
    assert path.read_bytes() == by_hand.replace(b"= 2", b"= 20")
    fixed.json("apply", "r", "F-01", "--undo")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (by_hand, 0o750)
    assert state(fixed) == (1, False)


@pytest.mark.slow
def test_nothing_leaves_a_part_of_it_unknown_to_undo(fixed, monkeypatch):
    xreview, real = Project(fixed.root), Path.replace

    def fails(error, undo=False, **patches):
        with monkeypatch.context() as patched, pytest.raises(error):
            for name, value in patches.items():
                patched.setattr({"replace": Path, "fsync": os}.get(name, Ledger), name, value)
            xreview.apply("r", "F-01", undo=undo)
        return state(fixed)

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def at_the_third(happens):
        return lambda draft, to: (to.name == "c.py" and happens(), real(draft, to))

    for fault in ({"fsync": full}, {"save_finding": full}, {"replace": at_the_third(full)}):
        assert fails(XreviewError, **fault) == (0, False)
    (fixed.root / "c.py").chmod(0o444)
    assert fails(XreviewError) == (0, False)
    (fixed.root / "c.py").chmod(0o644)

    interrupt = at_the_third(lambda: signal.raise_signal(signal.SIGINT))
    assert fails(KeyboardInterrupt, replace=interrupt) == (3, True)
    for fault in ({"save_finding": full}, {"replace": at_the_third(full)}):
        assert fails(XreviewError, undo=True, **fault) == (3, True)
    fixed.write("c.py", TEXT)  # As after a kill at the third file.
    xreview.apply("r", "F-01", undo=True)
    assert state(fixed) == (0, False)


@pytest.mark.slow
@given(st.lists(st.sampled_from(["same", "ours", "theirs", "both"]), max_size=8), st.booleans())
def test_merging_back_from_where_it_began_gives_the_users_file(owners, is_crlf):
    def version(*made):
        lines = (f"{'new' if by in made else 'old'} {n}\nkept {n}\n" for n, by in enumerate(owners))
        return "".join(lines).encode()

    def saved(data):
        return data.replace(b"\n", b"\r\n") if is_crlf else data

    after, present = version("theirs", "both"), saved(version("ours", "both"))
    result, start = merge_in_detail(version(), after, present)
    assert result == saved(version("ours", "theirs", "both"))
    assert merge(after, start, result) == present
