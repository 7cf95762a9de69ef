"""What `start` reviews, where it works, and what it refuses."""

import shutil
import subprocess

import pytest

from tests.rig.scripts import FAILS, PASSES, finding, says


def changed(project, *flags, **options):
    return [
        change["path"] for change in project.start("r", "--dry-run", *flags, **options)["changes"]
    ]


@pytest.mark.slow
def test_each_subject_is_what_it_says(project):
    project.git("switch", "-qc", "feature")
    project.commit()
    project.write("second.py", "x\n")
    project.commit()
    project.write("staged.py", "STAGED\n")
    project.git("add", "staged.py")
    project.write("staged.py", "EDITED AFTER STAGING\n")
    project.write("pkg/new.py", "x\n")
    assert changed(project) == ["pkg/new.py", "staged.py"]
    assert changed(project, "--base", "main") == changed(project, "--mode", "gate")
    assert changed(project, "--base", "main") == ["calc.py", "pkg/new.py", "second.py", "staged.py"]
    assert changed(project, "--commit", "HEAD~1") == ["calc.py"]
    assert changed(project, "--commit", "main") == ["README.md"]
    assert changed(project, "README.md", "--cold", "pkg") == ["README.md", "pkg/new.py"]
    assert changed(project, "new.py", cwd=project.root / "pkg") == ["pkg/new.py"]
    assert changed(project, "-C", "pkg", ".") == ["pkg/new.py"]
    assert not (project.root / ".review-sandboxes").exists() and project.codex.calls == []

    project.start("staged", "--staged")
    assert (project.workspace("staged") / "staged.py").read_text() == "STAGED\n"
    project.start("alone", "pkg")
    project.start("context", "pkg", "--full-context")
    assert not (project.workspace("alone") / "calc.py").exists()
    assert (project.workspace("context") / "calc.py").exists()


def test_the_prompt_attacks_and_says_whether_the_verdict_blocks(project):
    brief = ["--task-file", "-", "--goal", "GOAL", "--question", "/QUESTION", "--review-ask", "ASK"]
    advisory = project.start("r", "--dry-run", *brief, stdin="\ufeffTASK\r\n")["prompt"]
    for words in (
        "Attack",
        "concurrency",
        "persistence",
        "file:line",
        "advisory",
        "\nTASK\n",
        "GOAL",
        "QUESTION",
        "ASK",
    ):
        assert words in advisory
    assert advisory.startswith("Cross-provider")
    assert "is blocking" in project.start("r", "--dry-run", "--mode", "gate")["prompt"]


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["missing.py"], "no_such_path"),
        ([".."], "outside_project"),
        (["--base", "nope"], "unknown_ref"),
        (["--base=--help"], "unknown_ref"),
        (["--commit", "HEAD~9"], "unknown_ref"),
        (["--commit", "@{upstream}"], "unknown_ref"),
        (["--staged"], "nothing_to_review"),
        (["--staged", "--base", "main"], "bad_arguments"),
        (["--plan", "missing.md"], "no_such_path"),
        (["--plan", ""], "bad_arguments"),
        (["--plan", "README.md", "calc.py"], "bad_arguments"),
        (["--review-id", "a/b"], "bad_review_id"),
        (["--review-id", ".."], "bad_review_id"),
        (["--review-id", "a..b"], "bad_review_id"),
        (["--review-id", "a\n"], "bad_review_id"),
        (["--review-id", ""], "bad_review_id"),
        (["--review-id", "x" * 81], "bad_review_id"),
        (["--reviewer", "claude"], "same_family"),
        (["--reviewer", "codex", "--model", "claude-opus-5"], "same_family"),
        (["--reviewer", "nobody"], "unknown_reviewer"),
        (["--author", "nobody"], "unknown_author"),
        (["--timeout-sec", "0"], "bad_arguments"),
        (["--timeout-sec", "nan"], "bad_arguments"),
        (["--question-file", "missing"], "no_such_path"),
        (["--parts", "nope"], "unknown_part"),
        (["--revewer", "codex"], "bad_arguments"),
    ],
)
@pytest.mark.slow
def test_bad_input_gets_one_line_and_leaves_nothing(project, flags, code):
    result = project.run("start", "--author", "claude", *flags)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert project.refused("start", "--author", "claude", *flags) == code
    assert not (project.root / ".review-sandboxes").exists()
    assert project.json("task", "list") == []


def test_nothing_to_review_and_nobody_to_review_it(project):
    project.commit()
    assert project.start("r", code=2)["error"]["code"] == "nothing_to_review"
    project.codex.uninstall()
    project.claude.uninstall()
    error = project.start("r", "calc.py", code=2)["error"]
    assert (error["code"], "npm install" in error["hint"]) == ("not_installed", True)


def test_ids_are_unique_and_a_prefix_or_last_stands_for_one(project):
    mine, theirs = ({"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": name} for name in "ab")
    project.start("auth", "--close", env=mine)
    project.start("auth-two", env=theirs)
    assert project.start("AUTH", code=2)["error"]["code"] == "review_id_taken"
    assert project.refused("status", "au") == "ambiguous_review"
    assert project.refused("status", "%") == "unknown_review"
    asked = [("auth", {}), ("auth-", {}), ("last", mine), ("last", theirs)]
    found = [project.json("status", name, env=env)["review_id"] for name, env in asked]
    assert found == ["auth", "auth-two", "auth", "auth-two"]
    assert (
        project.refused("close", "last", env=mine | {"CLAUDE_CODE_SESSION_ID": "c"})
        == "unknown_review"
    )


def test_a_repository_with_no_commits(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q")
    project.start("g", "--mode", "gate", "--close")
    project.commit()
    project.json("complete")


def test_a_linked_worktree_is_a_project_of_its_own(project):
    main = project.root
    project.git("worktree", "add", "-q", "-b", "side", "../side")
    project.root = project.base / "side"
    project.write("side.py", "SIDE\n")
    project.commit()
    project.start("r", "--base", "main")
    assert "+SIDE" in project.codex.prompt and "calc.py" not in project.codex.prompt
    assert project.git("status", "--porcelain") == ""
    assert project.json("list", cwd=main) == []


def test_from_inside_a_workspace_the_project_is_its_owner(project):
    project.start("r")
    result = project.run("checkpoint", cwd=project.workspace("r"))
    assert (result.code, result.out, "r" in result.err) == (1, "1\n", True)


def test_a_moved_project_keeps_its_records_and_a_copy_does_not_share_them(project):
    project.codex.plays(FAILS)
    project.start("r")
    subprocess.run(["cp", "-a", project.root, project.base / "copy"], check=True)
    (stranger,) = project.json("list", cwd=project.base / "copy")
    assert (stranger["foreign"], stranger["verdict"]) == (True, None)
    project.json("close", "r", cwd=project.base / "copy")
    project.root = project.root.rename(project.base / "moved")
    review = project.json("ask", "r", "--question", "Still there?")
    assert (review["state"], review["foreign"], len(review["findings"])) == ("answered", False, 1)


def test_a_plan_is_attacked_first_and_then_travels_with_its_dispositions(project):
    plan = project.base / "plan.md"
    plan.write_text("Step 1: drop the table.\n")
    risk = finding("No backup", file="plan.md", line=1, quote="drop the table")
    project.codex.plays(says("FAIL", risk), says("PASS"))
    review = project.start("plan", "--plan", plan, "--mode", "gate", "--close", code=1)
    assert (review["counts_for_completion"], review["findings"][0]["grounded"]) == (False, True)
    project.json("mark", "plan", "F-01", "mitigated", "--note", "We dump it first.", person=True)
    warm = project.start("r", "--dry-run", "--task", "BRIEF")["prompt"]
    cold = project.start("r", "--dry-run", "--task", "BRIEF", "--cold")["prompt"]
    for words in ("drop the table", "plan/F-01", "We dump it first.", "BRIEF"):
        assert words in warm and words not in cold
    plan.write_text("Step 1: back up.\n")
    project.json("recheck", "plan", "--close")
    assert "-Step 1: drop the table." in project.codex.prompt


@pytest.mark.slow
def test_with_approve_an_agents_start_is_a_proposal_that_spends_nothing(project):
    project.configure("approve = true")
    project.write(".xreview.toml", "approve = false")
    proposal = project.start("p", "--mode", "gate", "--check", "touch ../ran", code=1)
    assert proposal["state"] == "proposed" and "touch ../ran" in proposal["notices"][0]
    assert (project.codex.calls, project.sandboxes(), (project.base / "ran").exists()) == (
        [],
        [],
        False,
    )
    assert project.refused("approve", "p") == "person_required"
    assert project.refused("recheck", "p") == "not_approved"
    assert project.json("approve", "p", person=True)["verdict"] == "PASS"
    assert project.refused("approve", "p", person=True) == "not_proposed"
    project.start("declined", code=1)
    project.json("close", "declined", person=True)
    assert project.refused("recheck", "declined") == "not_approved"
    assert project.start("own", person=True)["state"] == "answered"


def test_inside_codexs_sandbox_looking_works_and_writing_is_refused(project):
    project.codex.plays(FAILS)
    project.start("r")
    confined = {"CODEX_SANDBOX_NETWORK_DISABLED": "1"}
    writes = (
        ["mark", "r", "F-01", "agree"],
        ["close", "r"],
        ["complete"],
        ["sync", "r"],
        ["config", "set", "author", "codex"],
    )
    assert {project.refused(*command, env=confined) for command in writes} == {"inside_sandbox"}
    (project.state / "ledger.sqlite3").write_bytes(b"out of reach" * 100)
    for leftover in project.state.glob("ledger.sqlite3-*"):
        leftover.unlink()
    review = project.json("status", "r", env=confined)
    assert (review["state"], review["verdict"], len(review["findings"])) == ("answered", "FAIL", 1)
    assert project.json("checkpoint", code=1, env=confined)["checkpoint"] == 1
    assert project.refused("check") == "ledger_damaged"


def test_a_named_path_is_never_left_out_in_silence(project):
    project.write(".gitignore", "ignored.py")
    project.write("ignored.py", "x")
    assert "ignored.py" in project.start("r", "calc.py", "ignored.py", code=2)["error"]["message"]


def test_a_ledger_inside_the_project_stays_out_of_the_review(project):
    inside = {"XREVIEW_HOME": str(project.root / "state")}
    assert project.start("g", "--mode", "gate", "--close", env=inside)["changed_files"] == 1
    project.json("complete", env=inside)


def test_an_argument_that_is_not_utf8_is_bad_input(project):
    assert project.start("r", "--check", "true \udcff", code=2)["error"]["code"] == "bad_arguments"
    assert project.sandboxes() == []


@pytest.mark.slow
def test_a_persons_last_reads_the_latest_and_changes_nothing_in_doubt(project):
    project.codex.plays(PASSES, PASSES, FAILS)
    project.start("first", env={"CLAUDECODE": "1"})
    assert "Name it: first" in project.run("close", "last", person=True).err
    project.json("close", "first", person=True)
    project.start("mine", person=True)
    project.json("sync", "last", person=True)
    project.start("theirs", env={"CLAUDECODE": "1"})

    shown = project.run("findings", "last", person=True)
    assert "F-01" in shown.out and "`last` is theirs" in shown.err
    for command in (["close", "last"], ["mark", "last", "F-01", "fixed"], ["recheck", "last"]):
        refusal = project.run(*command, person=True)
        assert refusal.code == 2 and "theirs" in refusal.err and "mine" in refusal.err
    assert project.sandboxes() == ["mine", "theirs"]

    ctx = project.context()
    ctx.ledger.update_review(ctx.ledger.reviews(ctx.project_id)[0].uid, taken_over=True)
    project.json("close", "last", person=True)
    assert project.sandboxes() == ["mine"]
