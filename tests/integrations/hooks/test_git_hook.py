"""Real pushes and commits through the git hooks."""

import subprocess
import sys

import pytest

from tests.rig.scripts import FAILS, answer, finding
from xreview_tui.integrations.install.health import installation_notices

ZERO = "0" * 40


@pytest.fixture
def remote(project):
    bare = project.base / "remote.git"
    project.git("init", "-q", "--bare", "--template=", str(bare))
    project.git("remote", "add", "origin", str(bare))
    project.git("push", "-qu", "origin", "main")
    return bare


def refused(project, *args, cwd=None):
    """What a git command that must fail says."""
    done = subprocess.run(
        ["git", *args], cwd=cwd or project.root, capture_output=True, text=True, check=False
    )
    assert done.returncode != 0
    return done.stderr


def let_through(project):
    project.json("override", "--reason", "Read by hand.", person=True)


def hook(project, name, text):
    path = project.write(name, text)
    path.chmod(0o755)
    return path


def pre_push(project, *lines, code=0, **options):
    return project.json("hook", "pre-push", "origin", stdin="\n".join(lines), code=code, **options)


@pytest.mark.slow
def test_a_push_is_judged_by_its_own_content_and_not_the_working_trees(project, remote):
    project.json("install", "git")
    project.commit()
    assert "fix: xreview finish" in refused(project, "push")

    project.write("median.py", "def median(values): ...\n")
    project.start("gate", "--mode", "gate", "--close")
    said = refused(project, "push")
    assert "stale" in said and "commit the rest" in said

    project.commit()
    project.write("calc.py", "later, unreviewed work\n")
    project.git("push")
    assert project.git("-C", str(remote), "rev-parse", "main") == project.git("rev-parse", "HEAD")


def test_every_ref_of_a_push_is_judged_against_its_own_branch(project, remote):
    pushed = project.git("rev-parse", "HEAD")
    project.git("switch", "-qc", "good")
    project.commit()
    let_through(project)
    project.git("switch", "-qc", "bad")
    project.write("bad.py", "A = 1\n")
    project.commit()
    project.git("switch", "-q", "main")
    good, bad = (
        f"refs/heads/{name} {project.git('rev-parse', name)} refs/heads/{name} {ZERO}"
        for name in ("good", "bad")
    )
    assert pre_push(project, good)["ok"]
    first, second = pre_push(project, good, bad, code=1)["judged"]
    assert first["unmet"] == [] and "switch to bad" in second["hint"]

    nothing_new = [
        f"(delete) {ZERO} refs/heads/old {pushed}",
        f"refs/tags/v1 {pushed} refs/tags/v1 {ZERO}",
        bad.replace("heads", "notes"),
    ]
    assert pre_push(project, *nothing_new) == {"ok": True, "judged": []}
    assert pre_push(project, "what?", code=2)["error"]["code"] == "bad_hook_input"

    project.sandbox("left").mkdir(parents=True)
    assert pre_push(project, good, code=1)["judged"][0]["unmet"][0]["name"] == "checkpoint"


def passes(project):
    project.commit()
    project.json("gate", "--author", "claude", "--close")


def new_ref(project, source, target, code=0):
    line = f"{source} {project.git('rev-parse', source)} {target} {ZERO}"
    return pre_push(project, line, code=code)["judged"]


@pytest.mark.parametrize("completed", [False, True])
def test_a_commit_that_only_went_along_with_a_push_gets_no_ref(project, remote, completed):
    project.git("switch", "-qc", "work")
    project.write("backdoor.py", "OPEN = True\n")
    project.commit()
    (project.root / "backdoor.py").unlink()
    passes(project)
    project.git("push", "-q", "origin", "work")
    if completed:
        project.json("complete")
    for target in ("refs/heads/release", "refs/tags/v1"):
        (judged,) = new_ref(project, "HEAD~1", target, code=1)
        assert [condition["name"] for condition in judged["unmet"]] == ["gate"]


def test_nor_does_one_that_was_pushed_past_the_hook(project, remote):
    project.git("switch", "-qc", "work")
    project.commit()
    project.git("push", "-q", "origin", "work")
    assert new_ref(project, "HEAD", "refs/heads/release", code=1)


def test_what_has_passed_or_is_on_the_trunk_can_be_named_while_later_work_fails(project, remote):
    project.commit()
    project.git("push", "-q")
    project.git("switch", "-qc", "work")
    project.write("median.py", "def median(values): ...\n")
    passes(project)
    project.git("push", "-q", "origin", "work")
    project.write("mode.py", "def mode(values): ...\n")
    project.commit()
    project.codex.plays(FAILS)
    project.json("gate", "--author", "claude", code=1)
    for source in ("HEAD~1", "main", "main~1"):
        assert new_ref(project, source, "refs/tags/v1") == []


def test_a_trunk_that_was_never_pushed_vouches_only_for_what_came_before_its_task(project):
    project.git("init", "-q", "--bare", "--template=", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    project.json("init", "--yes")
    project.write("backdoor.py", "OPEN = True\n")
    project.commit()
    (project.root / "backdoor.py").unlink()
    passes(project)
    project.git("push", "-q", "origin", "main:backup")
    assert new_ref(project, "HEAD~1", "refs/heads/release", code=1)
    assert new_ref(project, "HEAD~2", "refs/heads/release") == []


@pytest.mark.slow
def test_the_first_push_of_what_came_before_init_goes_through(project):
    project.git("init", "-q", "--bare", "--template=", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    project.json("init", "--yes")
    project.commit()
    assert "is not ready" in refused(project, "push", "origin", "main")
    project.git("push", "-q", "origin", "main~:refs/heads/main")


def test_a_completed_task_is_pushed_from_wherever_it_was_merged(project, remote):
    project.git("switch", "-qc", "work")
    let_through(project)
    project.json("complete")
    project.commit()
    project.git("switch", "-q", "main")
    old = project.git("rev-parse", "HEAD")
    project.git("merge", "-q", "--no-ff", "-m", "merge", "work")
    project.write("next.py", "A = 1\n")
    let_through(project)  # opens the next task
    assert pre_push(project, f"HEAD {project.git('rev-parse', 'HEAD')} refs/heads/main {old}")["ok"]


def test_the_pre_commit_framework_names_the_ref_in_variables(project):
    project.commit()
    named = {"PRE_COMMIT": "1", "PRE_COMMIT_LOCAL_BRANCH": "refs/heads/main"}
    for env in (named, named | {"PRE_COMMIT_TO_REF": "HEAD"}, {"PRE_COMMIT": "1"}):
        assert not pre_push(project, code=1, env=env)["ok"]
    let_through(project)
    assert pre_push(project, env=named)["ok"]


def test_a_commit_is_judged_by_what_it_would_hold(project):
    project.commit()
    project.json("install", "git", "--pre-commit")
    project.write("calc.py", "A = 1\n")
    project.write("README.md", "Changed.\n")
    let_through(project)
    assert "stage the rest" in refused(project, "commit", "-m", "half", "calc.py")
    project.git("commit", "-qam", "all of it")
    assert project.json("hook", "pre-commit")["judged"] == []


def test_a_commit_is_judged_after_the_formatter_has_had_it(project):
    theirs = "#!/bin/sh -e\necho formatted >> calc.py\ngit add calc.py\nexit 0\n"
    path = hook(project, ".git/hooks/pre-commit", theirs)
    project.json("install", "git", "--pre-commit")
    let_through(project)
    project.git("add", "-A")
    assert "is not ready" in refused(project, "commit", "-m", "work")
    assert (project.root / "calc.py").read_text().count("formatted") == 1
    project.json("uninstall", "git")
    assert path.read_text() == theirs


@pytest.mark.parametrize(
    "theirs",
    [
        '#!/usr/bin/env bash\nset -eu\n{ basename "$0"; echo "$1"; cat; } > ../seen\nexit 1\n',
        f"#!{sys.executable} -IS\nimport sys\n"
        "print('pre-push', sys.argv[1], sys.stdin.read(), end='', file=open('../seen', 'w'))\n"
        "sys.exit(1)\n",
    ],
    ids=["shell", "python"],
)
@pytest.mark.slow
def test_an_existing_hook_keeps_its_input_and_its_say(project, remote, theirs):
    path = hook(project, ".git/hooks/pre-push", theirs)
    project.json("install", "git")
    assert project.json("install", "git")["changes"] == []
    project.commit()
    let_through(project)
    assert "xreview" not in refused(project, "push")
    head, old = project.git("rev-parse", "HEAD", "origin/main").split()
    expected = ["pre-push", "origin", "refs/heads/main", head, "refs/heads/main", old]
    assert (project.base / "seen").read_text().split() == expected
    project.json("uninstall", "git")
    assert [file.read_text() for file in path.parent.iterdir()] == [theirs]


def test_a_linked_hook_is_never_written_through(project):
    script = hook(project, "scripts/lint", "#!/bin/sh\nexit 0\n")
    link = project.root / ".git/hooks/pre-push"
    link.parent.mkdir()
    link.symlink_to("../../scripts/lint")
    project.json("install", "git")
    assert "xreview" in link.read_text() and "xreview" not in script.read_text()
    project.json("uninstall", "git")
    assert link.resolve() == script
    script.write_text('#!/bin/sh\nexec run-hooks "$(basename "$0")"\n')
    assert project.refused("install", "git") == "install_blocked"


def test_a_linked_worktree_shares_the_hook(project, remote):
    other = project.base / "other"
    project.git("worktree", "add", "-q", "-b", "side", str(other))
    project.json("install", "git", cwd=other)
    assert (project.root / ".git/hooks/pre-push").exists()
    project.git("-C", str(other), "rm", "-q", "README.md")
    project.git("-C", str(other), "commit", "-qm", "work")
    assert "side at" in refused(project, "push", "origin", "side", cwd=other)
    project.json("override", "--reason", "Read by hand.", person=True, cwd=other)
    project.git("-C", str(other), "push", "origin", "side")


def test_core_hookspath_is_followed(project):
    project.git("config", "--global", "core.hooksPath", "~/hooks")
    assert project.refused("install", "git") == "hooks_shared"
    project.json("install", "git", "--user")
    assert (project.home / "hooks/pre-push").exists()

    project.git("config", "core.hooksPath", ".githooks")
    project.json("install", "git")
    path = project.root / ".githooks/pre-push"
    assert "| xreview hook pre-push" in path.read_text()
    path.chmod(0o644)
    assert any("not executable" in line for line in installation_notices(project.context()))
    project.json("install", "git")
    assert f"git: the pre-push hook is in {path}." in installation_notices(project.context())

    project.git("config", "core.hooksPath", "/dev/null")
    assert project.refused("install", "git") == "hooks_disabled"
    assert project.refused("install", "git", cwd=project.home) == "not_git"


def test_under_husky_the_hook_goes_where_it_lasts_and_its_loss_is_noticed(project):
    hook(project, ".husky/_/pre-push", '#!/bin/sh\nsh -e .husky/pre-push "$@"\n')
    theirs = project.write(".husky/pre-push", "npm test\n")
    project.git("config", "core.hooksPath", ".husky/_")
    project.json("install", "git")
    assert "| xreview hook pre-push" in theirs.read_text()
    assert theirs.read_text().endswith("# xreview:end\nnpm test\n")
    theirs.write_text("npm test\n")
    assert any("is gone from" in line for line in installation_notices(project.context()))
    project.json("uninstall", "git")
    assert not any("git:" in line for line in installation_notices(project.context()))


@pytest.mark.slow
@pytest.mark.parametrize("command", ["gate", "start"])
def test_a_block_on_content_that_has_completed_stops_its_push(project, remote, instant, command):
    project.json("finish")
    instant.says = answer("FAIL", finding())
    project.run(command, "--review-id", "again")
    project.commit()
    line = f"refs/heads/main {project.git('rev-parse', 'HEAD')} refs/heads/main {'1' * 40}"
    assert "again/F-01" in str(pre_push(project, line, code=1))
    project.json("mark", "again", "F-01", "refuted", "--note", "No caller does.", person=True)
    instant.says = answer("PASS")
    if command == "gate":
        project.json("finish")
    pre_push(project, line)


@pytest.mark.slow
def test_a_check_that_fails_on_completed_content_stops_its_push(project, remote, instant):
    project.json("finish")
    project.json("gate", "--check", "grep -q huge calc.py", code=1)
    project.commit()
    line = f"refs/heads/main {project.git('rev-parse', 'HEAD')} refs/heads/main {'1' * 40}"
    assert "grep -q huge" in str(pre_push(project, line, code=1))
