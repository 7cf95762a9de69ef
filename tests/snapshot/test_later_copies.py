"""Whatever happens to a project and to its copy, a later snapshot equals a first one."""

import os
import subprocess
import time
from random import Random

import pytest

from tests.rig.project import until
from xreview_tui.core.secrets.memory import SecretMemory
from xreview_tui.core.settings import SecretSettings, Settings
from xreview_tui.snapshot import bulk, own_index
from xreview_tui.snapshot.content import no_progress
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.removal import remove
from xreview_tui.snapshot.selection import select
from xreview_tui.snapshot.survey import survey
from xreview_tui.snapshot.workspace import Workspace

VALUE = "q7Zp2LxV9kRt4WmB8nYc"  # no secret, until a file says that it is one
# A name may be a file or a folder, and `a.py` and `a-b` sort between `a` and `a/`.
NAMES = ["a", "a/b", "a/b/c.py", "a/d.py", "a.py", "a-b/AGENTS.md", "e/f/g.txt", "z", "e/.env"]
TEXTS = ["one\n", "two\n", "", f"see {VALUE}\n", f"API_SECRET={VALUE}\n", f"ghp_{'aB3dE5' * 6}\n"]
SECRETS = [SecretSettings(), SecretSettings(patterns=("*.txt",)), SecretSettings(allow=("a*",))]


def make_room(top, name):
    path = top / name
    for above in reversed(path.relative_to(top).parents[:-1]):
        if (top / above).is_symlink() or (top / above).is_file():
            (top / above).unlink()
    remove(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def disturb(top, chance, names):
    """Do one thing to the files under `top`."""
    files = [top / name for name in names if os.path.realpath(top / name) == str(top / name)]
    file = chance.choice([path for path in files if path.is_file()] or [None])
    deed = chance.choice(["write", "write", "hide", "chmod", "touch", "delete", "move", "link"])
    name = chance.choice(names)
    if deed == "link":
        make_room(top, name).symlink_to(chance.choice(["a.py", "e", "../z"]))
    elif deed == "write" or file is None:
        make_room(top, name).write_text(chance.choice(TEXTS))
    elif deed == "hide":
        before = file.stat()
        file.write_bytes(file.read_bytes().swapcase())
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif deed == "chmod":
        file.chmod(file.stat().st_mode ^ 0o111)
    elif deed == "touch":
        os.utime(file, (1e9, 1e9))
    else:
        data = file.read_bytes()
        file.unlink()
        if deed == "move":
            make_room(top, name).write_bytes(data)


def on_disk(top):
    """What lies there: a link's target, a file's mode and bytes, or False for a folder."""

    def read(path):
        if path.is_symlink():
            return os.readlink(path)
        return path.is_file() and (path.stat().st_mode & 0o100, path.read_bytes())

    return {str(path.relative_to(top)): read(path) for path in top.rglob("*")}


def as_git_sees_it(top):
    # `diff-files` names each file whose timestamps the index has wrong.
    commands = ("ls-files --stage", "diff-files", "diff HEAD", "ls-files --others")
    return [subprocess.check_output(["git", *one.split()], cwd=top) for one in commands]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_later_copy_equals_a_first_one(project, monkeypatch, seed):
    chance, root, memory = Random(seed), project.root, SecretMemory(b"key")
    monkeypatch.setattr(own_index, "FROM_FILES", 0)
    monkeypatch.setattr(own_index, "AGE_NS", 1_100_000_000)
    if seed:
        remove(root / ".git")
        project.git("init", "-q", "--object-format=sha256")
    for name in ("a/d.py", "a.py", "e/f/g.txt", "still/same.py", "z"):
        project.write(name, f"{name}\nsee {VALUE}\n")
    project.commit()
    written = time.time_ns()
    until(lambda: time.time_ns() > written + own_index.AGE_NS, "the files to age")

    def snapshot(name, settings, keeps):
        hashes, scans = (project.base / f"cache/p.{n}" if keeps else None for n in "hs")
        content, git = survey(root, settings.limits, hashes), Git(root)
        selection, masker = select(content, git.tree(base), settings, memory, cache=scans)
        copy = Workspace(project.base / name, project.base / f"{name}.manifest")
        material = {".xreview/change.diff": "".join(selection.diff.values()).encode()}
        frozen = copy.freeze(selection, material, False, no_progress)
        assert copy.differences(frozen) == []
        files, copies = on_disk(copy.path), copy.manifest().copies
        del files[".git/index"], copies[b".git/index"]
        listed = {path: (file.mode, file.oid) for path, file in copies.items()}
        seen = content.digest(), selection.withheld, selection.masking, as_git_sees_it(copy.path)
        return copy, frozen, masker.learned, (files, listed, *seen)

    base, settings = Git(root).commit("HEAD"), Settings()
    for _ in range(40):
        copy, frozen, learned, later = snapshot("later", settings, keeps=True)
        remove(project.base / "first")
        assert later == snapshot("first", settings, keeps=False)[3]
        memory = learned
        for _ in range(chance.randrange(4)):
            disturb(root, chance, NAMES)
        if chance.random() < 0.3:
            project.git("add", "-A")
            project.git("commit", "-q", "--allow-empty", "-m", "more")
            base = chance.choice([base, Git(root).commit("HEAD")])
        if chance.random() < 0.2:
            settings = Settings(secrets=chance.choice(SECRETS))
        if chance.random() < 0.5:
            before, now = on_disk(copy.path), time.time_ns()
            until(lambda now=now: bulk.has_settled(now | 1, time.time_ns()), "the clock to tick")
            disturb(copy.path, chance, [*NAMES, "still", "still/same.py", ".git/index"])
            assert bool(copy.differences(frozen)) == (on_disk(copy.path) != before)
