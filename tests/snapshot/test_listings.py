"""Git's long listings, which are parsed while they are written."""

import os

import pytest

from xreview_tui.snapshot import git
from xreview_tui.snapshot.git import FILE, Git, GitError


@pytest.mark.parametrize("read_bytes", [1, 7, 100, 1 << 16])
def test_a_listing_is_the_same_wherever_the_pipe_cuts_it(project, monkeypatch, read_bytes):
    names = ["README.md", "calc.py", "a b/tab\there", "line\nbreak"]
    for name in names:
        project.write(name, name)
    project.commit()
    project.git("update-index", "--skip-worktree", "calc.py")
    expected = {name.encode(): (FILE, project.git("hash-object", name)) for name in names}
    monkeypatch.setattr(git, "_PIPE_BYTES", read_bytes)
    assert Git(project.root).tree("HEAD") == expected
    assert Git(project.root).index() == (expected, {b"calc.py"})


def test_a_listing_that_fails_part_of_the_way_is_no_smaller_tree(project):
    project.write("z/last.py", "x = 1\n")
    project.commit()
    lost = project.git("rev-parse", "HEAD:z")
    os.unlink(project.root / ".git/objects" / lost[:2] / lost[2:])
    with pytest.raises(GitError, match=lost):
        Git(project.root).tree("HEAD")
