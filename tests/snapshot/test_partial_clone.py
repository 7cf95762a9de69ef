"""A clone that lacks objects is reviewed as far as it goes, and nothing is ever fetched."""

import os
import re
import shutil
import subprocess

import pytest

from tests.rig.project import _REAL_PATH
from tests.rig.scripts import CALC
from xreview_tui.snapshot import git

GATE = ("gate", "--author", "claude")
FILTERS = pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])


class Origin:
    """The project becomes a remote with two commits on main, and one more on `feature`."""

    def __init__(self, project):
        self._project, self.root = project, project.base / "origin"
        project.write("docs/guide.md", "How to use it.\n")
        project.write(".xreview.toml", "timeout_sec = 800\n")
        project.commit()
        project.git("switch", "-qc", "feature")
        project.write("calc.py", CALC + "# A feature.\n")
        project.write("README.md", "With a feature.\n")
        project.commit()
        project.git("switch", "-q", "main")
        project.git("config", "uploadpack.allowFilter", "true")
        shutil.copytree(project.root, self.root)

    def clone(self, *options):
        project = self._project
        shutil.rmtree(project.root)
        project.root.mkdir()
        template = project.base / "template"
        (template / "info").mkdir(parents=True, exist_ok=True)  # Git 2.33 does not make it.
        project.git("clone", "-q", f"--template={template}", *options, self.root.as_uri(), ".")

    def git(self, *args):
        self._project.git("-C", str(self.root), *args)


@pytest.fixture
def origin(project):
    return Origin(project)


def without_a_fetch(project, *args):
    before = project.git("count-objects", "-v")
    result = project.run(*args, "--json")
    assert project.git("count-objects", "-v") == before
    return result.json


def after_its_hint(project, *args):
    """The command's result, once the user has run the one command that its refusal gives."""
    error = without_a_fetch(project, *args)["error"]
    assert error["code"] == "objects_missing" and project.codex.calls == []
    subprocess.run(re.search("`(.*)`", error["hint"])[1], shell=True, check=True)
    return without_a_fetch(project, *args)


@FILTERS
def test_work_on_what_is_checked_out_needs_nothing_more(project, origin, left_out):
    origin.clone(f"--filter={left_out}")
    (origin.root / ".xreview.toml").write_text("timeout_sec = 900\n")
    origin.git("commit", "-qam", "The trunk moves on")
    project.git("fetch", "-q")
    project.write("calc.py", CALC + "# Mine.\n")
    assert without_a_fetch(project, *GATE)["verdict"] == "PASS"
    assert "+# Mine." in project.codex.prompt


@FILTERS
@pytest.mark.parametrize("ids_in_a_hint", [0, 50])
def test_a_missing_base_is_refused_with_the_command_that_fetches_it(
    project, origin, left_out, ids_in_a_hint, monkeypatch
):
    monkeypatch.setattr(git, "_IDS_IN_A_HINT", ids_in_a_hint)
    origin.clone(f"--filter={left_out}", "--branch=feature", "--origin=theirs")
    assert after_its_hint(project, *GATE)["verdict"] == "PASS"
    assert "-A tiny project." in project.codex.prompt


@FILTERS
def test_so_is_a_commit_that_was_never_checked_out(project, origin, left_out):
    origin.clone(f"--filter={left_out}")
    review = after_its_hint(project, "start", "--author", "claude", "--commit", "origin/feature")
    assert review["verdict"] == "PASS" and "+# A feature." in project.codex.prompt


def test_git_lfs_reads_what_it_has_and_downloads_nothing(project):
    if not (program := shutil.which("git-lfs", path=_REAL_PATH)):
        pytest.skip("it needs git-lfs")
    os.symlink(program, project.rig / "bin" / "git-lfs")
    project.git("lfs", "install", "--skip-repo")
    project.write(".gitattributes", "*.dat filter=lfs\n")
    for text in ("first\n", "second\n"):
        project.write("a.dat", text)
        project.commit()
    Origin(project).clone()
    project.write("a.dat", "third\n")
    project.start("local")
    assert "-second\n+third" in project.codex.prompt
    project.start("remote", "--base", "HEAD~2")
    assert "+third" in project.codex.prompt and "-first" not in project.codex.prompt


def test_a_sparse_clone_is_reviewed_without_the_unchanged_files_that_it_lacks(project, origin):
    origin.clone("--filter=blob:none", "--sparse")
    project.write("calc.py", CALC + "# Mine.\n")
    assert without_a_fetch(project, *GATE)["verdict"] == "PASS"
    assert "docs/guide.md: not in this partial clone" in project.codex.prompt


@pytest.mark.parametrize("options", [(), ("--sparse",)])
def test_checks_run_in_a_clean_checkout_of_it(project, origin, options):
    origin.clone("--filter=blob:none", *options)
    project.write("calc.py", CALC + "# Mine.\n")
    project.commit()
    project.write("README.md", "Not committed.\n")
    command = (*GATE, "--committed", "--check", "grep -q How docs/guide.md")
    run = after_its_hint if options else without_a_fetch
    assert run(project, *command)["verdict"] == "PASS"


def test_what_a_submodule_lacks_is_fetched_from_its_own_remote(project, origin):
    pinned, url = project.git("rev-parse", "main"), origin.root.as_uri()
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q", "-b", "main", "--template=")
    project.git("clean", "-qfd")
    project.git("clone", "-q", "--filter=blob:none", "--branch=feature", url, "lib")
    project.git("update-index", "--add", "--cacheinfo", f"160000,{pinned},lib")
    project.git("commit", "-qm", "Add lib")
    assert after_its_hint(project, *GATE)["verdict"] == "PASS"
    assert "-A tiny project." in project.codex.prompt
