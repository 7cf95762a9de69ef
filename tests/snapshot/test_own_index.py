"""In a large project git looks at the files, and the last digest is kept. Neither hides an edit."""

import os
import time

import pytest

from tests.rig.project import until
from xreview_tui.api import Project
from xreview_tui.core.settings import Limits
from xreview_tui.snapshot import bulk, own_index
from xreview_tui.snapshot.last_digest import begin_look
from xreview_tui.snapshot.survey import survey
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.queries import content

pytestmark = pytest.mark.slow


def same_size_and_mtime(project):
    before = (project.root / "a/1.py").stat()
    project.git("update-index", "--assume-unchanged", "a/1.py")
    yield
    os.utime(project.write("a/1.py", "TWO\n"), ns=(before.st_atime_ns, before.st_mtime_ns))


def folders_swapped(project):
    yield
    for old, new in ("ac", "ba", "cb"):
        (project.root / old).rename(project.root / new)


def folder_behind_a_link(project):
    yield
    (project.root / "a").rename(project.base / "a")
    (project.root / "a").symlink_to(project.base / "a")


def deleted_file_is_back(project):
    (project.root / "a/1.py").unlink()
    yield
    project.write("a/1.py", "one\n")


def new_file(project):
    yield
    project.write("b/new.py", "")


def untracked_file_is_edited(project):
    project.write("b/new.py", "1")
    yield
    project.write("b/new.py", "2")


def ignored_file_is_added(project):
    project.write(".git/info/exclude", "local.py\n")
    project.write("local.py", "")
    yield
    project.git("add", "-f", "local.py")


def line_endings_are_converted(project):
    project.write("a/1.py", b"one\r\nmore\r\n")
    yield
    project.git("config", "core.autocrlf", "input")


CHANGES = [
    same_size_and_mtime,
    folders_swapped,
    folder_behind_a_link,
    deleted_file_is_back,
    new_file,
    untracked_file_is_edited,
    ignored_file_is_added,
    line_endings_are_converted,
]


@pytest.fixture
def large(project, monkeypatch):
    """A project that counts as large. Its value is the cache's path."""
    monkeypatch.setattr(own_index, "FROM_FILES", 0)
    monkeypatch.setattr(own_index, "AGE_NS", 1_100_000_000)
    project.write("a/1.py", "one\n")
    project.write("b/1.py", "two\n")
    project.commit()
    for setting in ("core.trustctime=false", "core.checkStat=minimal"):
        project.git("config", *setting.split("="))
    cache, written = project.base / "cache/project.hashes", time.time_ns()
    until(lambda: time.time_ns() > written + own_index.AGE_NS, "the files to age")
    return cache


def known(project, cache):
    return begin_look(project.root, Limits(), cache, frozenset())()


def settled(project, cache):
    """Survey until the digest is remembered."""
    until(lambda: survey(project.root, Limits(), cache) and known(project, cache), "a memory")
    return known(project, cache)


@pytest.mark.parametrize("change", CHANGES)
def test_every_change_is_seen(project, large, change):
    steps = change(project)
    settled(project, large)
    next(steps)
    before = settled(project, large)
    assert before == survey(project.root, Limits()).digest()

    next(steps, None)

    assert known(project, large) is None
    after = survey(project.root, Limits(), large).digest()
    assert before != after == survey(project.root, Limits()).digest()


def test_git_answers_for_unchanged_files_and_only_from_this_index(project, large, monkeypatch):
    settled(project, large)
    looked, real = [], bulk.signature
    monkeypatch.setattr(bulk, "signature", lambda found: looked.append(found.st_ino) or real(found))
    survey(project.root, Limits(), large)
    assert (project.root / "a/1.py").stat().st_ino not in looked

    project.write("a/1.py", "new\n")
    large.with_suffix(".index").write_bytes(b"")
    assert known(project, large) is None
    assert survey(project.root, Limits(), large).digest() == survey(project.root, Limits()).digest()


def test_finish_sees_an_edit_made_after_its_first_look(project, large):
    project.write("new.py", "A = 1\n")
    project.json("gate", "--author", "claude")
    ctx = project.context()
    until(lambda: content.present(ctx) and content.look(ctx)(), "a memory")

    class Editor(Observer):
        def step(self, step):
            if not steps:
                project.write("new.py", "A = 2\n")
            steps.append(step.action)

    steps = []
    assert Project(project.root).finish(observer=Editor()).completed
    assert steps == ["close", "gate", "close", "complete"]
