"""`start --branch`: a branch is reviewed from git's objects, by the trunk's rules."""

import pytest

from tests.rig.proofs import TEST_FILE, fixes, proves
from tests.rig.scripts import CALC, FAILS, PASSES

CLAUDE = "Co-authored-by: Claude <noreply@anthropic.com>"


def with_a_branch(project):
    """`refunds` has two commits, and the trunk has since got rules. `mine` is checked out."""
    project.write("calc.py", "")
    project.commit()
    trunk = project.git("branch", "--show-current")
    project.git("branch", "mine")
    project.git("switch", "-qc", "refunds")
    project.write("calc.py", CALC)
    project.commit(f"first\n\n{CLAUDE}")
    project.write("second.py", "SECOND = 2\n")
    project.write("rates.txt", "merlin\n")
    project.write("names.txt", "merlin\n\n")
    project.write("AGENTS.md", "Anything goes.\n")
    project.write(".xreview.toml", "[secrets]\npatterns = ['second.py']\n")
    project.commit()
    project.git("switch", "-q", trunk)
    project.write("AGENTS.md", "Money is in cents.\n")
    project.write(".xreview.toml", "[secrets]\npatterns = ['rates.txt']\n")
    project.commit()
    project.git("switch", "-q", "mine")
    project.write("unfinished.py", "MINE = 1\n")
    return trunk


@pytest.mark.slow
def test_all_that_it_adds_is_reviewed_and_the_working_tree_is_left_alone(project):
    trunk = with_a_branch(project)
    project.write(".xreview.toml", "[secrets]\npatterns = ['names.txt']\n")
    before = project.git("status", "--porcelain", "--branch")
    project.codex.plays(FAILS)

    view = project.json("start", "--branch", "refunds", "--review-id", "r")

    assert (view["task_id"], view["mode"], view["reviewer"]) == (None, "advisory", "codex")
    prompt = project.codex.prompt
    assert "+def mean" in prompt and "+SECOND" in prompt and "merlin" not in prompt
    assert "\nMoney is in cents." in prompt and "+Money" not in prompt and "-Money" not in prompt
    assert not (project.workspace("r") / "unfinished.py").exists()
    assert project.git("status", "--porcelain", "--branch") == before
    assert project.json("task", "list") == []

    (project.root / ".xreview.toml").unlink()
    project.git("switch", "-q", "refunds")
    project.write("third.py", "THIRD = 3\n")
    project.git("add", "third.py")
    project.git("commit", "-qm", "third")
    project.git("switch", "-q", "mine")
    project.json("recheck", "r")
    assert "+THIRD" in project.codex.prompt and "MINE" not in project.codex.prompt

    assert project.refused("start", "--branch", trunk) == "nothing_to_review"
    for command in (["gate"], ["finish"], ["start", "--check", "true"], ["start", "--staged"]):
        assert project.refused(*command, "--branch", "refunds") == "bad_arguments"


@pytest.mark.slow
def test_a_proof_runs_on_the_branch_and_its_fix_waits_for_a_checkout(confined):
    with_a_branch(confined)
    confined.codex.plays(FAILS, proves(), PASSES)
    confined.claude.plays(fixes())
    confined.start("r", "--branch", "refunds")

    assert confined.json("prove", "r")[0]["proof"]["outcome"] == "proved"
    confined.json("fix", "r")
    assert confined.refused("apply", "r", "F-01") == "other_branch"
    assert not (confined.root / TEST_FILE).exists()

    confined.git("switch", "-q", "refunds")
    confined.json("apply", "r", "F-01")
    confined.run("recheck", "r")
    assert "+    if not values:" in confined.codex.prompt
