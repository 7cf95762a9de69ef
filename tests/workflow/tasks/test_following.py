"""The base moves, and a task's record goes with its branch."""

import shutil
import subprocess

import pytest

from tests.rig.scripts import CALC, FAILS, about, answer, finding
from xreview_tui.workflow.watch.board import BoardReader

LINES = "".join(f"    line {number}\n" for number in range(30))


@pytest.fixture
def repo(project, instant):
    """On `feature`, with calc.py committed. Its remote's trunk is `main`."""
    project.write("long.txt", LINES)
    project.git("add", "long.txt")
    project.git("commit", "-qm", "start")
    project.git("clone", "-q", "--bare", "--template=", ".", "../origin.git")
    project.git("remote", "add", "origin", "../origin.git")
    project.git("fetch", "-q")
    project.git("switch", "-qc", "feature")
    project.commit()
    return project


def colleague_lands(project, name="theirs.py", text="THEIRS\n", remote="origin"):
    clone = project.base / f"colleague-{remote}"
    if not clone.exists():
        project.git("clone", "-q", "--template=", f"../{remote}.git", str(clone))
    project.git("-C", clone, "pull", "-q")
    (clone / name).write_text(text)
    for command in (["add", "-A"], ["commit", "-qm", "theirs"], ["push", "-q"]):
        project.git("-C", clone, *command)
    project.git("fetch", "-q", remote)


def covered(project, *flags, **options):
    changes = project.json("gate", "--dry-run", *flags, **options)["changes"]
    return [change["path"] for change in changes]


def gate_of(project, **options):
    return project.run("check", "--json", **options).json["conditions"][2]


def blocked(project, instant, name="g"):
    instant.says = answer("FAIL", finding())
    project.json("gate", "--review-id", name, code=1)
    instant.says = answer("PASS")


def push(project, target="feature", code=0):
    branch, head = project.git("branch", "--show-current"), project.git("rev-parse", "HEAD")
    line = f"refs/heads/{branch} {head} refs/heads/{target} {'1' * 40}"
    return project.json("hook", "pre-push", "origin", stdin=line, code=code)["judged"]


@pytest.mark.parametrize("how", [["rebase"], ["merge", "--no-edit"], ["merge", "--no-commit"]])
@pytest.mark.slow
def test_the_base_moves_with_the_trunk(repo, instant, how):
    repo.json("gate", "--review-id", "g")
    colleague_lands(repo)
    repo.git(*how, "origin/main")
    repo.json("recheck", "g")
    assert list(instant.diffs[-1]) == ["calc.py"]


def test_a_forks_trunk_is_upstreams(repo):
    repo.git("clone", "-q", "--bare", "--template=", "../origin.git", "../upstream.git")
    repo.git("remote", "add", "upstream", "../upstream.git")
    colleague_lands(repo, remote="upstream")
    repo.git("rebase", "upstream/main")
    repo.git("push", "-q", "origin", "HEAD:main")  # The fork's own main is no trunk.
    assert covered(repo) == ["calc.py"]


def test_an_unknown_trunk_is_refused_and_the_change_cannot_name_it(repo):
    repo.git("-C", "../origin.git", "branch", "-m", "main", "develop")
    repo.git("branch", "-m", "main", "develop")
    repo.write(".xreview.toml", 'trunk = "feature"\n')
    repo.commit()
    repo.git("push", "-qu", "origin", "feature")
    repo.git("fetch", "-q", "--prune")
    repo.write("more.py", "x\n")
    repo.json("start")
    error = repo.json("gate", code=2)["error"]
    assert error["code"] == "trunk_unknown" and "--project trunk" in error["hint"]
    assert covered(repo, "--base", "develop") == [".xreview.toml", "calc.py", "more.py"]
    assert repo.refused("config", "set", "--project", "trunk", "feature") == "person_required"
    repo.json("config", "set", "--project", "trunk", "develop", person=True)
    assert covered(repo) == [".xreview.toml", "calc.py", "more.py"]


def names_the_trunk(repo, name):
    repo.git("switch", "-q", "main")
    repo.write(".xreview.toml", f'trunk = "{name}"\n')
    repo.commit()
    repo.git("push", "-q", "origin", "main")
    repo.git("switch", "-qc", name)
    repo.write("committed.py", "x\n")
    repo.commit()
    repo.write("more.py", "x\n")


@pytest.mark.parametrize("has_remote", [True, False])
def test_only_a_person_makes_a_local_branch_the_trunk(repo, has_remote):
    names_the_trunk(repo, "w")
    if not has_remote:
        repo.git("remote", "remove", "origin")
    error = repo.json("gate", code=2)["error"]
    assert error["code"] == "trunk_unknown" and "--project trunk" in error["hint"]
    assert covered(repo, "--base", "main") == ["committed.py", "more.py"]
    repo.json("config", "set", "--project", "trunk", "w", person=True)
    assert covered(repo) == ["more.py"]


def test_a_project_names_a_branch_of_the_remote_without_trust(repo):
    names_the_trunk(repo, "develop")
    repo.git("push", "-q", "origin", "develop")
    assert covered(repo) == ["more.py"]


def test_only_a_persons_late_base_counts(repo):
    repo.write("late.py", "x\n")
    assert not repo.json("gate", "--base", "HEAD")["counts_for_completion"]
    assert (gate_of(repo)["basis"], gate_of(repo)["fix"]) == ("partial", "xreview finish")
    assert repo.refused("gate", "--base", "HEAD") == "base_pinned"
    repo.json("gate", "--base", "HEAD", person=True)
    assert covered(repo) == ["late.py"]
    repo.json("complete")
    assert "1 commit before the base" in repo.json("task", "report")["report"]


@pytest.mark.slow
def test_own_edits_stay_in_when_they_come_back_with_the_trunk(repo, instant):
    repo.json("start", "--base", "main")
    repo.write("unseen.py", "UNSEEN\n")
    repo.commit()
    repo.git("push", "-q", "origin", "HEAD:main")
    colleague_lands(repo)
    repo.git("rebase", "origin/main")
    assert covered(repo) == ["calc.py", "unseen.py"]
    repo.json("gate")
    colleague_lands(repo, "more.py")
    repo.git("rebase", "origin/main")
    assert gate_of(repo)["basis"] == "no_change"
    repo.write("next.py", "x\n")
    assert covered(repo) == ["next.py"]


def test_a_block_stays_with_its_task_when_its_code_lands_in_a_squash(repo, instant):
    blocked(repo, instant)
    colleague_lands(repo, "calc.py", CALC)
    colleague_lands(repo)
    repo.git("merge", "-q", "--no-edit", "origin/main")
    assert (gate_of(repo)["basis"], covered(repo)) == ("failed", ["calc.py"])


@pytest.mark.parametrize(
    "commands",
    [
        "switch -c other",
        "switch --detach",
        "switch -c other main; cherry-pick -x feature; branch -D feature",
        "switch -c other main; commit --allow-empty -m x; merge --squash feature",
        "reset main; stash -u; switch -c other; stash pop",
        "switch main; merge --no-ff --no-edit feature",
    ],
)
@pytest.mark.slow
def test_an_escalation_follows_the_work(repo, instant, commands):
    repo.json("config", "set", "gate.max_rounds", "1", person=True)
    blocked(repo, instant)
    for command in commands.split(";"):
        repo.git(*command.split())
    repo.write("more.py", "x\n")
    assert (gate_of(repo)["basis"], repo.refused("gate")) == ("escalated", "escalated")


@pytest.mark.parametrize("committed", [True, False])
def test_without_a_remote_a_new_branch_wipes_nothing(project, instant, committed):
    blocked(project, instant)
    if committed:
        project.commit()
    project.git("switch", "-qc", "other")
    if not committed:
        project.write("calc.py", "every line is new\n")
    assert project.json("gate", code=1)["iteration"] == 2
    assert list(instant.diffs[-1]) == ["calc.py"]


def test_the_record_is_in_other_worktrees_and_outlives_its_own(repo, instant):
    first, second = repo.base / "first", repo.base / "second"
    repo.git("switch", "-q", "main")
    repo.git("worktree", "add", "-q", first, "feature")
    instant.says = answer("FAIL", finding(), finding("Unnamed", "WARN", line=1, quote="def mean"))
    repo.json("gate", "--review-id", "g", code=1, cwd=first)
    repo.git("worktree", "remove", "--force", first)
    repo.git("worktree", "add", "-q", second, "feature")
    assert (gate_of(repo, cwd=second)["basis"], gate_of(repo)["basis"]) == ("failed", "unreviewed")
    repo.json("mark", "g", "F-02", "resolved", cwd=second)
    (second / "calc.py").write_text(CALC + "# fixed\n")
    instant.says = answer("PASS", about("g/F-01", "fixed"))
    repo.json("gate", cwd=second)
    assert repo.json("complete", cwd=second)["unverified_fixes"] == ["g/F-02"]


def test_a_branch_that_the_work_has_left_starts_afresh(project, instant):
    blocked(project, instant)
    project.git("switch", "-qc", "feature")
    project.commit()
    project.git("switch", "-q", "main")
    project.write("other.py", "x\n")
    assert project.json("gate")["verdict"] == "PASS"
    project.git("stash", "-u")
    project.git("switch", "-q", "feature")
    assert gate_of(project)["basis"] == "failed"


@pytest.mark.slow
def test_reuse_carries_a_pass_over_a_trivial_rebase_alone(repo, instant):
    repo.write("long.txt", LINES.replace("line 20", "mine"))
    repo.commit()
    repo.json("gate", "--review-id", "g", "--check", "echo ran >> ../ran")
    repo.json("complete")
    colleague_lands(repo, "long.txt", "    far above\n" + LINES)
    repo.git("rebase", "origin/main")
    assert gate_of(repo)["fix"] == push(repo, code=1)[0]["unmet"][0]["fix"] == "xreview finish"
    carried = repo.json("gate", "--reuse")
    assert (carried["verdict"], carried["stale"], len(instant.diffs)) == ("PASS", False, 1)
    assert (
        (repo.base / "ran").read_text() == "ran\nran\n" and push(repo) and repo.json("verify")["ok"]
    )
    repo.json("complete")
    assert "carried from round 1 of g" in repo.json("task", "report")["report"]
    colleague_lands(repo, "long.txt", "    far above\n" + LINES.replace("line 17", "nearby"))
    repo.git("rebase", "origin/main")
    assert gate_of(repo)["fix"] == "xreview finish"
    assert "carried" not in repo.json("gate", "--reuse")["labels"] and len(instant.diffs) == 2


@pytest.mark.parametrize("name", [".env", "image.bin"])
@pytest.mark.slow
def test_reuse_compares_what_the_reviewer_could_not_see(repo, instant, name):
    repo.write(name, b"\0\1\2A=1")
    repo.json("gate")
    repo.write(name, b"\0\1\2A=2")
    assert "carried" not in repo.json("gate", "--reuse")["labels"]


def test_reuse_takes_the_latest_verdict_and_buys_no_new_tries(repo, instant):
    repo.json("gate")
    instant.says, extra = answer("FAIL"), repo.write("extra.py", "x\n")
    repo.json("gate", code=1)
    extra.unlink()
    assert "carried" in repo.json("gate", "--reuse")["labels"]
    assert repo.json("gate", code=1)["iteration"] == 2
    assert repo.json("gate", "--reuse", code=1)["escalate_to_user"]


def test_committed_counts_for_a_push_and_its_checks_see_nothing_else(repo, instant):
    repo.write("notes.txt", "x\n")
    assert push(repo, code=1)[0]["unmet"][0]["fix"] == "xreview finish --committed"
    view = repo.json("gate", "--committed", "--check", "test -e calc.py -a ! -e notes.txt")
    assert (list(instant.diffs[-1]), view["stale"]) == (["calc.py"], False)
    assert push(repo) and (gate_of(repo)["basis"], gate_of(repo)["fix"]) == (
        "stale",
        "xreview finish",
    )
    denied = repo.json("gate", "--committed", "--check", "test -e notes.txt", code=1)
    assert "clean checkout" in denied["error"]["hint"]
    assert (
        repo.refused("start", "--committed") == repo.refused("start", "--reuse") == "bad_arguments"
    )


@pytest.mark.slow
def test_a_failed_check_stays_until_it_passes_or_a_person_drops_it(repo):
    repo.json("gate")
    for typo in ("no-such-program", 'echo "'):
        repo.json("gate", "--check", typo, code=1)
    assert gate_of(repo)["basis"] == "pass"
    repo.json("gate", "--check", "test -e ../mended", code=1)
    repo.git("switch", "-qc", "other")
    repo.write("more.py", "x\n")
    assert gate_of(repo)["basis"] == "checks_failed"
    assert "drop-checks" in repo.json("gate", code=1)["error"]["hint"]
    (repo.base / "mended").touch()
    repo.json("gate")
    repo.json("gate", "--check", "sh -c no-such-program", code=1)
    assert repo.refused("task", "drop-checks", "--reason", "Flaky.") == "person_required"
    repo.json("task", "drop-checks", "--reason", "Flaky.", person=True)
    repo.json("complete")
    assert "Flaky." in repo.json("task", "report")["report"]


def test_a_renamed_check_is_named_and_a_person_has_a_way_through(repo):
    colleague_lands(repo, ".xreview.toml", '[[check]]\nname = "old"\ncommand = "sh old.sh"\n')
    repo.git("rebase", "origin/main")
    repo.write(".xreview.toml", 'check = [{command = "true"}]\ngate.dropped_checks = ["old"]\n')
    hint = repo.json("gate", "--trust-checks", code=1, env={"CI": "true"})["error"]["hint"]
    assert "`old` is the base's check" in hint and "gate.dropped_checks" in hint
    repo.json("config", "set", "gate.dropped_checks", "old", person=True)
    repo.json("gate", "--trust-checks", env={"CI": "true"})
    repo.json("complete")


@pytest.mark.slow
def test_proportion_is_read_from_the_base(repo, instant):
    rules = (
        '[gate]\npush_branches = ["main", "release/*"]\nallow_skip = true\nrequire_plan = true\n'
    )
    repo.write(".xreview.toml", rules)
    repo.commit()
    assert push(repo, "draft", code=1)
    repo.git("reset", "--hard", "HEAD^")
    colleague_lands(repo, ".xreview.toml", rules)
    repo.git("rebase", "origin/main")
    assert push(repo, "draft", code=1)
    repo.json("trust", "--yes", person=True)
    assert push(repo, "draft") == [] and push(repo, "release/1")[0]["unmet"] == []
    repo.write("auth.py", "x\n")
    repo.write(".xreview.toml", rules + '[suggest.all]\nadvice = "skip"\npaths = ["*"]\n')
    assert gate_of(repo)["basis"] == "unreviewed"
    repo.json("gate")
    assert gate_of(repo)["basis"] == "plan_missing"
    repo.json("start", "--plan", repo.write("../plan.md", "Add auth.\n"))
    repo.json("complete")
    report = repo.json("task", "report")["report"]
    assert "Let through without a review" in report and "Its plan was reviewed" in report


@pytest.mark.parametrize("place", ["docs/review.md", "off"])
def test_the_report_can_be_moved_or_turned_off(repo, place):
    repo.json("config", "set", "gate.report", place, person=True)
    repo.json("gate")
    written = repo.json("complete")["report"]
    assert written == (None if place == "off" else str(repo.root / place))
    assert repo.json("check")["completed"] and not (repo.root / "final-report.md").exists()


def test_a_shallow_clone_that_cannot_see_the_fork_says_so(repo):
    repo.git("push", "-q", "origin", "feature")
    colleague_lands(repo)
    url, clone = f"file://{repo.base}/origin.git", repo.base / "shallow"
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", "-b", "feature", url, clone)
    assert repo.refused("gate", cwd=clone) == "no_merge_base"
    subprocess.run(["git", "fetch", "-q", "--unshallow"], cwd=clone, check=True)
    assert covered(repo, cwd=clone) == ["calc.py"]


def test_a_carried_pass_can_be_shown_exported_and_questioned(repo, instant):
    repo.json("gate")
    repo.json("gate", "--reuse", "--review-id", "again")
    repo.git("branch", "-m", "other")
    assert "The PASS was carried" in repo.run("show", "again").out
    for command in ("log again", "stats again", "export again", "insights", "insights export"):
        assert repo.run(*command.split()).code == 0
    assert BoardReader(repo.context()).read().task_id == 1
    assert repo.json("ask", "again", "--question", "Why?")["message"]


def test_a_fresh_branch_does_not_take_a_task_that_has_partly_landed(repo, instant):
    repo.json("gate")
    repo.git("push", "-q", "origin", "HEAD:main")
    repo.write("more.py", "more\n")
    repo.commit()
    repo.json("gate")
    repo.git("switch", "-q", "--no-track", "-c", "fresh", "origin/main")
    assert repo.json("gate", "--reuse")["task_id"] == 2 and gate_of(repo)["holds"]
    repo.git("switch", "-q", "feature")
    assert gate_of(repo)["holds"] and covered(repo) == ["more.py"]


def test_a_block_that_comes_back_after_its_fix_fails_the_gate(repo, instant):
    blocked(repo, instant)
    for edit, status, code in [("# Fixed.\n", "fixed", 0), ("# Broken again.\n", "stands", 1)]:
        repo.write("calc.py", CALC + edit)
        instant.says = answer("PASS", about("F-01", status))
        view = repo.json("recheck", "g", code=code)
    assert view["verdict"] == "FAIL" and [f["stands"] for f in view["findings"]] == [True]


def test_reuse_carries_no_pass_to_a_wider_change(repo, instant):
    repo.json("gate")
    wider = repo.json("gate", "--reuse", "--base", "origin/main~")
    assert "carried" not in wider["labels"] and "long.txt" in instant.diffs[-1]


def test_every_listing_holds_a_committed_pass_against_head(repo):
    repo.write("notes.txt", "Not committed.\n")
    repo.json("gate", "--committed", "--review-id", "g")

    def shown():
        board = BoardReader(repo.context()).read()
        return {repo.json("log", "g")[0]["stale"], board.review("g").stale}

    assert shown() == {False}
    repo.commit()
    assert shown() == {True}


def test_a_dropped_check_is_no_evidence(repo):
    repo.json("gate", "--check", "false", code=1)
    repo.json("config", "set", "--project", "gate.require", "checks", person=True)
    repo.json("config", "set", "--project", "gate.dropped_checks", "false", person=True)
    assert repo.refused("gate") == "evidence_missing"


def test_the_task_list_says_passed_only_where_check_does(repo):
    def listed():
        (task,) = repo.json("task", "list")
        return task["gate"], gate_of(repo)["basis"]

    repo.write("more.py", "x\n")
    repo.commit()
    repo.json("gate", "--base", "HEAD~")
    assert listed() == ("unreviewed", "partial")
    repo.json("gate")
    extra = repo.write("extra.py", "x\n")
    assert listed() == ("stale", "stale")
    repo.json("gate")
    extra.unlink()
    assert listed() == ("passed", "pass")
    repo.json("gate", "--check", "false", code=1)
    assert listed() == ("failed", "checks_failed")
    repo.json("override", "--reason", "A known fault.", person=True)
    assert listed() == ("overridden", "override")


def test_a_block_from_before_git_init_still_stands(project):
    shutil.rmtree(project.root / ".git")
    project.codex.plays(FAILS)
    project.json("gate", "--author", "claude", "--close", code=1)
    project.git("init", "-q", "-b", "main", "--template=")
    project.commit()
    project.write("more.py", "x\n")
    (task,) = project.json("task", "list")
    assert (task["branch"], task["current"], task["gate"]) == ("main", True, "failed")
