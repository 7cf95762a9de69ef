"""A task is a branch, and evidence follows the code."""

import pytest

from tests.rig.scripts import BUG, CALC, about, answer, finding
from tests.workflow.tasks.test_following import blocked, gate_of, push

slow = pytest.mark.slow


@pytest.fixture
def repo(project, instant):
    """On `a`, with calc.py uncommitted. Its remote's trunk is `main`."""
    project.git("clone", "-q", "--bare", "--template=", ".", "../origin.git")
    project.git("remote", "add", "origin", "../origin.git")
    project.git("fetch", "-q")
    project.git("switch", "-qc", "a")
    return project


def do(repo, commands):
    """Runs git commands. `write NAME` adds a line to a file."""
    for verb, *words in map(str.split, commands.split(";")):
        if verb == "write":
            with (repo.root / words[0]).open("a") as file:
                file.write(f"NAME = {words[0]!r}\n")
        elif verb == "save":
            repo.commit()
        else:
            repo.git(verb, *words)


def tasks(repo):
    return {task["branch"]: task["id"] for task in repo.json("task", "list")}


def test_a_stacked_branch_is_its_own_task_and_gets_the_block_of_its_code(repo, instant):
    do(repo, "save")
    blocked(repo, instant)
    do(repo, "switch -c b; mv calc.py sums.py")
    assert gate_of(repo)["detail"] == "A BLOCK stands: g/F-01 (from the task on a)."
    assert "g/F-01" in repo.json("gate", "--dry-run")["prompt"]
    repo.write("sums.py", CALC.replace(BUG, f"    assert values\n{BUG}"))
    instant.says = answer("PASS", about("g/F-01", "fixed"))
    view = repo.json("gate")
    assert "g/F-01 (from the task on a)" in " ".join(view["notices"])
    assert tasks(repo) == {"a": 1, "b": 2} and repo.json("complete")["task_id"] == 2
    assert repo.json("findings", "g")[0]["mark"] == "resolved"


@slow
@pytest.mark.parametrize("has_remote", [True, False])
def test_the_trunks_unpushed_commit_ties_no_branches(repo, instant, has_remote):
    do(repo, "switch main; write unpushed.py; add unpushed.py; commit -m x; switch -C a; save")
    if not has_remote:
        do(repo, "remote remove origin")
    blocked(repo, instant)
    repo.json("gate", "--check", "false", code=1)
    do(repo, "switch -c b main; write other.py")
    view = repo.json("gate", "--author", "human", person=True)
    assert (view["verdict"], view["iteration"], view["checks"]) == ("PASS", 1, [])
    assert repo.json("check")["ok"]


@slow
def test_a_line_that_two_worktrees_share_blocks_nothing(repo, instant):
    other = repo.base / "other"
    repo.git("worktree", "add", "-q", "-b", "b", other, "main")
    (other / "other.py").write_text("OTHER = 1\n")
    for folder in (repo.root, other):
        (folder / "README.md").write_text("A tiny project.\nSee the manual.\n")
    repo.json("gate", cwd=other)
    blocked(repo, instant)
    assert repo.json("check", cwd=other)["ok"]


@slow
@pytest.mark.parametrize("command", ["start", "gate"])
def test_a_review_of_someone_elses_commit_joins_no_task(repo, instant, command):
    do(repo, "save; switch -c mine main; write mine.py")
    repo.json("gate")
    instant.says = answer("FAIL", finding())
    flags = ("--commit", "a", "--review-id", "g", "--check", "touch ../ran")
    view = repo.json(command, *flags, code=int(command == "gate"))
    assert view["task_id"] is None and (repo.base / "ran").exists()
    assert repo.json("check")["ok"] and tasks(repo) == {"mine": 1}
    do(repo, "cherry-pick a")
    assert gate_of(repo)["basis"] == ("block_stands" if command == "gate" else "stale")


@slow
def test_a_review_of_the_tasks_own_commit_joins_it(repo):
    do(repo, "save")
    assert repo.json("start", "--commit", "HEAD")["task_id"] == 1


@slow
@pytest.mark.parametrize(
    "commands",
    [
        "switch -c b; add -A; mv calc.py sums.py; save",
        "save; switch -c b; mv calc.py sums.py; save",
        "save; switch -c b main; merge --squash a; mv calc.py sums.py; save; branch -D a",
        "stash -u; switch -c b; stash apply; save",
        "save; branch -m b; branch a main",
    ],
)
def test_an_escalation_outlasts_new_names(repo, instant, commands):
    repo.json("config", "set", "gate.max_rounds", "1", person=True)
    blocked(repo, instant)
    do(repo, commands)
    assert (gate_of(repo)["basis"], repo.refused("gate")) == ("escalated", "escalated")
    assert push(repo, "b", code=1)
    repo.json("task", "grant-round", person=True)
    assert repo.json("gate", code=1)["escalate_to_user"]
    do(repo, "switch -c c; write more.py")
    assert repo.refused("gate") == "escalated"


@slow
def test_settling_a_block_settles_it_in_every_worktree(repo, instant):
    repo.json("config", "set", "gate.max_rounds", "1", person=True)
    do(repo, "save")
    blocked(repo, instant)
    other = repo.base / "other"
    repo.git("worktree", "add", "-q", "-b", "b", other)
    assert "from the task on a" in gate_of(repo, cwd=other)["detail"]
    repo.json("mark", "g", "F-01", "refuted", "--note", "Never empty.", cwd=other)
    assert repo.refused("gate", cwd=other) == "escalated"
    repo.json("mark", "g", "F-01", "refuted", "--note", "Never empty.", cwd=other, person=True)
    assert repo.json("gate", cwd=other)["iteration"] == 1
    assert not repo.json("findings", "g")[0]["stands"]


@slow
def test_a_branch_that_drops_the_code_is_free_and_settles_nothing(repo, instant):
    do(repo, "save")
    blocked(repo, instant)
    do(repo, "switch -c b; write other.py")
    assert "from the task on a" in repo.json("gate", code=1)["verdict_reason"]
    do(repo, "rm -q calc.py")
    instant.says = answer("PASS", about("g/F-01", "fixed"))
    repo.json("gate")
    assert repo.json("check")["ok"] and repo.json("findings", "g")[0]["stands"]


@slow
def test_a_new_branch_and_a_blank_line_fix_nothing(repo, instant):
    do(repo, "save")
    blocked(repo, instant)
    do(repo, "switch -c b")
    repo.write("calc.py", CALC + "\n")
    instant.says = answer("PASS", about("g/F-01", "fixed"))
    assert repo.json("gate", code=1)["iteration"] == 2


@slow
def test_a_line_that_the_base_has_identifies_nothing(repo, instant):
    repo.write("old.py", f"def old(total, values):\n{BUG}\n")
    do(repo, "add old.py; commit -m old; push origin HEAD:main; save")
    blocked(repo, instant)
    do(repo, "switch -c b origin/main")
    repo.write("other.py", f"def other(total, values):\n{BUG}\n")
    assert gate_of(repo)["basis"] == "unreviewed"
    do(repo, "cherry-pick a; mv calc.py sums.py")
    assert gate_of(repo)["basis"] == "block_stands"


@slow
def test_a_removal_is_followed_through_a_rename_and_a_rename_alone_is_none(repo, instant):
    text = "".join(f"step_{number}()\n" for number in range(9))
    repo.write("calc.py", f"{text}require_login()\n")
    do(repo, "save; push origin HEAD:main")
    repo.write("calc.py", text)
    do(repo, "save")
    instant.says = answer("FAIL", finding(line=10, quote="require_login()"))
    repo.json("gate", code=1)
    do(repo, "switch -c b origin/main; mv calc.py steps.py")
    assert gate_of(repo)["basis"] == "unreviewed"
    repo.write("steps.py", text)
    assert gate_of(repo)["basis"] == "block_stands"


@slow
@pytest.mark.parametrize(
    "data", [b'TOKEN = "ghp_' + b"a1B2c3D4e5F6" * 3 + b'"\n', "NAME = 'é'\n".encode("latin-1")]
)
def test_masked_and_recoded_lines_are_followed_too(repo, instant, data):
    repo.write("calc.py", data)
    do(repo, "save")
    instant.says = answer("FAIL", finding(line=1, quote=None))
    repo.json("gate", code=1)
    do(repo, "switch -c b; mv calc.py sums.py")
    assert gate_of(repo)["basis"] == "block_stands"


@slow
@pytest.mark.parametrize(
    ("before", "after", "branch"),
    [
        ("switch main", "switch -c b", "b"),
        ("switch main", "switch -c b; switch -c c; save; switch -c d", "c"),
        ("switch main", "switch -c b; switch main", "main"),
        ("switch main", "switch -c b; branch -m c", "c"),
        ("switch main", "switch -c b; save; switch main", "b"),
        ("switch main", "save; switch -c b; write calc.py", "main"),
        ("switch main", "stash -u; switch -c b; write calc.py", "main"),
        ("switch main", "clean -f; switch -c b; write other.py", "main"),
        ("switch main; write x.py; add x.py; commit -m x", "switch -c b", "b"),
        ("switch main; save", "switch -c b; write calc.py", "main"),
        ("save; write calc.py", "switch -c b", "a"),
        ("save", "branch -m b; switch -c a main", "b"),
        ("switch --detach; save", "write x.py; save; switch -c b", "b"),
        ("switch --detach; save", "branch b; switch main; switch b", "b"),
        ("switch --detach; save", "switch main; write x.py", "(detached)"),
    ],
)
def test_a_task_moves_only_by_facts_of_git(repo, before, after, branch):
    do(repo, before)
    repo.json("gate")
    do(repo, after)
    assert tasks(repo) == {branch: 1}
    repo.json("override", "--reason", "To save what was found.", person=True)
    assert tasks(repo)[branch] == 1


@slow
def test_a_task_never_moves_to_a_branch_that_has_one(repo, instant):
    do(repo, "switch -c b; write other.py; add other.py; commit -m other")
    repo.json("gate", "--committed")
    do(repo, "switch a")
    blocked(repo, instant)
    do(repo, "switch b")
    assert gate_of(repo)["basis"] == "block_stands" and tasks(repo) == {"a": 2, "b": 1}


@slow
@pytest.mark.parametrize(
    "commands", ["switch -c b; write calc.py", "switch -c b main; merge --squash a; branch -D a"]
)
def test_authors_and_failed_checks_follow_commits(repo, commands):
    do(repo, "save")
    repo.json("gate", "--author", "gemini")
    repo.json("gate", "--check", "test -e ../mended", code=1)
    do(repo, f"{commands}; write more.py")
    assert gate_of(repo)["basis"] == "checks_failed"
    (repo.base / "mended").touch()
    repo.json("gate")
    assert "google" in repo.json("task", "list")[0]["authors"] and repo.json("check")["ok"]


@slow
def test_a_branch_gets_nothing_from_the_one_that_is_stacked_on_it(repo):
    do(repo, "save; switch -c b; write more.py")
    repo.json("gate", "--author", "gemini")
    repo.json("gate", "--check", "false", code=1)
    do(repo, "save; switch a")
    repo.json("gate")
    assert "google" not in repo.json("task", "list")[0]["authors"] and repo.json("check")["ok"]


@slow
def test_an_override_belongs_to_its_content(repo, instant):
    do(repo, "save")
    blocked(repo, instant)
    repo.json("mark", "g", "F-01", "refuted", "--note", "Never empty.")
    repo.json("override", "--reason", "A known fault.", person=True)
    do(repo, "switch main; merge a")
    assert push(repo, "main")[0]["unmet"] == []
    do(repo, "write more.py")
    assert gate_of(repo)["basis"] == "block_stands"


@slow
def test_a_pass_belongs_to_its_content_and_keeps_its_warning(repo, instant):
    do(repo, "save")
    instant.says = answer("PASS", finding("Unnamed", "WARN"))
    repo.json("gate", "--review-id", "g")
    do(repo, "switch main; merge a")
    assert [unmet["name"] for unmet in push(repo, "main", code=1)[0]["unmet"]] == ["findings"]
    assert "carried" in repo.json("gate", "--reuse")["labels"]
    assert repo.json("check", code=1)["conditions"][1]["items"] == ["g/F-01"]
    repo.json("mark", "g", "F-01", "resolved")
    assert push(repo, "main")[0]["unmet"] == []


@slow
def test_a_task_that_has_just_moved_is_abandoned_by_its_new_branch(repo, instant):
    blocked(repo, instant)
    do(repo, "switch -c b")
    repo.json("task", "abandon", "--branch", "b", "--reason", "Wrong design.", person=True)
    assert tasks(repo) == {}
