"""The checks of `gate --committed` run on the commit, whichever way leads back to the project."""

import json
import subprocess
import sys

import pytest

from tests.rig.proofs import install

BROKEN, MENDED = "VALUE = 1\n", "VALUE = 2\n"
TEST = "-c 'import shop; assert shop.VALUE == 2'"


@pytest.fixture
def shop(project):
    """A package on a branch, installed as editable into the project's own .venv."""
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True
    )
    (packages,) = project.root.glob(".venv/lib/python*/site-packages")
    (packages / "shop.pth").write_text(f"{project.root / 'src'}\n")
    project.git("switch", "-qc", "work")
    project.write(".gitignore", ".venv/\n__pycache__/\nbuild/\n")
    project.write("src/shop.py", BROKEN)
    project.commit()
    project.python = project.root / ".venv/bin/python"
    return project


def gate(project, check, code=0, **options):
    words = ("gate", "--committed", "--author", "claude", "--check", check)
    return project.json(*words, code=code, **options)


@pytest.mark.slow
def test_an_editable_install_imports_the_commit_and_not_the_mend(shop):
    install(shop, "bwrap")
    shop.write("src/shop.py", MENDED)
    denied = gate(shop, f"{shop.python} {TEST}", code=1)
    assert denied["error"]["code"] == "check_failed" and "exited with 1" in str(denied)
    assert not shop.codex.calls and (shop.root / "src/shop.py").read_text() == MENDED

    shop.commit()
    shop.write("src/shop.py", "half written\n")
    shop.write("build/out", "made from uncommitted work\n")
    is_clean = 'test -z "$(git status --porcelain)" -a ! -e build && git show HEAD:src/shop.py'
    assert gate(shop, f".venv/bin/python {TEST} && {is_clean}")["verdict"] == "PASS"


@pytest.mark.slow
def test_the_same_holds_in_a_linked_worktree_and_a_check_that_edits_is_caught(shop):
    install(shop, "bwrap")
    tree = shop.base / "tree"
    shop.git("worktree", "add", "-q", "-b", "other", str(tree))
    (tree / "src/shop.py").write_text(MENDED)
    gate(shop, f"git log -1 && grep 'VALUE = 1' {tree}/src/shop.py", cwd=tree)
    assert "it changed calc.py" in str(gate(shop, f"rm {tree}/calc.py", code=1, cwd=tree))
    assert (tree / "calc.py").exists()


@pytest.mark.slow
def test_an_agents_confined_check_runs_on_the_commit_too(shop):
    def agents_gate():
        process = shop.spawn("--from-agent", "gate", "--committed", "--author", "claude")
        return "".join(process.communicate())

    install(shop, "bwrap")
    check = f"git show HEAD:src/shop.py && .venv/bin/python {TEST}"
    shop.configure(f'[[check]]\ncommand = "{check}"')
    shop.write("src/shop.py", MENDED)
    assert "AssertionError" in agents_gate()
    shop.commit()
    shop.write("src/shop.py", BROKEN)
    assert "PASS" in agents_gate()


def test_without_bubblewrap_a_mend_refuses_the_gate_and_a_note_does_not(shop):
    shop.write("src/shop.py", MENDED)
    shop.write("TODO.md", "Mend it.\n")
    error = gate(shop, f"{shop.python} {TEST}", code=1)["error"]
    assert "committed: src/shop.py." in error["message"] and "git stash -u" in error["hint"]
    assert not shop.codex.calls
    assert shop.json("gate", "--committed", "--author", "claude")["verdict"] == "PASS"  # No check.

    shop.git("commit", "-qam", "mend")
    assert gate(shop, f"{shop.python} {TEST}")["verdict"] == "PASS"


def linked_environment(project):
    project.write("../shared/pyvenv.cfg", "")
    (project.root / "venv").symlink_to("../shared")
    project.write(".git/info/exclude", "venv\n")
    return "test -f venv/pyvenv.cfg"


def nested_environment(project):
    project.write("build/py/pyvenv.cfg", "")
    project.write("build/out", "made from uncommitted work\n")
    return "test -f build/py/pyvenv.cfg -a ! -e build/out"


def ignored_vendor(project):
    project.write(".git/info/exclude", "vendor/\n")
    project.write("vendor/autoload.php", "<?php\n")
    return "test -f vendor/autoload.php"


def submodule(project):
    project.git("clone", "-q", "--template=", ".", "../library")
    url = str(project.base / "library")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", url, "library")
    project.commit()
    return "test -f library/README.md && git -C library log -1"


def branches(project):
    project.git("update-ref", "refs/remotes/origin/main", "main")
    return "git diff --exit-code main origin/main"


@pytest.mark.parametrize("mounts", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "need", [linked_environment, nested_environment, ignored_vendor, submodule, branches]
)
def test_a_dirty_note_takes_away_nothing_that_a_check_needs(shop, need, mounts):
    if mounts:
        install(shop, "bwrap")
    check = need(shop)
    shop.write("NOTES.md", "Not committed.\n")
    is_clean = 'test -z "$(git status --porcelain)" -a ! -e NOTES.md'
    assert gate(shop, f"{check} && {is_clean}")["verdict"] == "PASS"


@pytest.mark.slow
def test_a_mend_that_pip_has_copied_refuses_the_gate_and_a_copy_of_the_commit_does_not(shop):
    install(shop, "bwrap")
    (packages,) = shop.root.glob(".venv/lib/python*/site-packages")
    (packages / "shop.pth").unlink()
    shop.write(packages / "shop-1.dist-info/RECORD", "shop.py,,\n")
    origin = json.dumps({"url": shop.root.as_uri(), "dir_info": {}})
    shop.write(packages / "shop-1.dist-info/direct_url.json", origin)
    for path in ("src/shop.py", packages / "shop.py"):
        shop.write(path, MENDED)
    error = gate(shop, f"{shop.python} {TEST}", code=1)["error"]
    assert "pip's copy" in error["message"] and "src/shop.py" in error["message"]
    assert not shop.codex.calls

    shop.commit()
    shop.write("src/shop.py", "half written\n")
    assert gate(shop, f"{shop.python} {TEST}")["verdict"] == "PASS"
