"""`finish`: one command, run again and again, and no model unless something is new."""

import os
import signal

import pytest

from tests.rig.project import until
from tests.rig.proofs import install
from tests.rig.scripts import CALC, FAILS, PASSES, about, answer, finding, says
from xreview_tui.api import Observer, Project, XreviewError
from xreview_tui.integrations.restricted.allowed import require_allowed

slow = pytest.mark.slow
AGENT = {"env": {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "mine"}}
OTHER = {"env": {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "other"}}
FIXED = says("PASS", about("F-01", "fixed"))


def stops(project, *flags, code=1, **options):
    """The next step of a `finish` that does not complete."""
    done = project.json("finish", *flags, code=code, **options)
    assert list(done) == ["completed", "review", "next"] and not done["completed"]
    return done["next"]


def completes(project, *flags, **options):
    done = project.json("finish", *flags, **options)
    assert (done["completed"], done["next"], project.sandboxes()) == (True, None, [])
    return done["review"]


def edit(project, text="# Fixed.\n"):
    project.write("calc.py", CALC + text)


def test_a_task_with_one_defect_takes_finish_a_fix_and_finish(project):
    project.codex.plays(FAILS, FIXED)
    first = project.run("finish", "--author", "claude", "--task", "Add mean()")
    again = project.run("finish")
    for result in (first, again):
        assert result.code == 1 and "F-01 BLOCK mean([]) divides by zero" in result.out
        assert result.out.endswith("Next: fix the findings, then run xreview finish\n")
    assert len(project.codex.calls) == 1 and "evidence" not in first.out + first.err

    edit(project)
    review = completes(project)

    assert (review["turn"], review["verdict"], review["stale"]) == (2, "PASS", False)
    assert project.git("status", "--short") == "?? calc.py"
    assert "PASS" in (project.root / "final-report.md").read_text()
    completes(project)
    assert len(project.codex.calls) == 2


@slow
def test_after_a_mark_it_just_goes_on(project, instant):
    instant.says = answer("PASS", finding(severity="WARN"))
    assert stops(project, "--review-id", "r")["command"].startswith("xreview mark r F-01")
    project.json("mark", "r", "F-01", "refuted", "--note", "No caller passes none.")
    completes(project)
    assert len(instant.diffs) == 1


@slow
def test_only_a_mark_that_lifts_the_block_earns_a_failed_content_a_round(project, instant):
    instant.says = answer("FAIL", finding())
    stops(project, "--review-id", "r")
    instant.says = answer("PASS")
    refute = ("mark", "r", "F-01", "refuted", "--note", "No caller passes none.")
    project.json(*refute)
    stops(project, "--model", "gpt-6")
    assert len(instant.diffs) == 1
    project.json(*refute, person=True)
    assert completes(project)["review_id"] == "r"


@slow
def test_it_plans_without_doing_and_tells_each_step(project):
    class Steps(Observer):
        def __init__(self):
            self.actions = []

        def step(self, step):
            self.actions.append(step.action)

    api, heard = Project(project.root), Steps()
    plan = api.preview_finish(author="claude")
    assert (plan.step.action, plan.asks_model, api.list()) == ("gate", True, [])
    assert project.run("finish", "--dry-run").out.endswith("That asks a model.\n")
    assert api.finish(author="claude", observer=heard).completed
    assert heard.actions == ["gate", "close", "complete"]
    assert not api.preview_finish().asks_model


@slow
def test_it_carries_a_pass_over_a_rebase_and_runs_the_remembered_check(project, instant):
    runs = project.base / "runs"
    project.git("switch", "-qc", "work")
    project.commit()
    project.json("gate", "--check", f"echo x >> {runs}")
    project.git("switch", "-q", "main")
    project.write("other.py", "x = 1\n")
    project.commit()
    project.git("switch", "-q", "work")
    project.git("rebase", "-q", "main")
    assert not Project(project.root).preview_finish().asks_model
    assert completes(project)["labels"] == ["carried"]
    assert (len(instant.diffs), runs.read_text()) == (1, "x\nx\n")


@slow
def test_a_new_check_runs_on_content_that_has_passed(project, instant):
    project.json("gate", "--review-id", "r")
    broken = project.base / "broken"
    broken.touch()
    check = ("--check", f"! [ -e calc.py -a -e {broken} ]")
    denied = project.json("finish", *check, code=1)
    assert (denied["error"]["code"], denied["completed"]) == ("check_failed", False)
    assert "base" not in denied["error"]["hint"]
    project.json("recheck", "r", code=1)
    broken.unlink()
    completes(project)
    assert len(instant.diffs) == 1


@slow
@pytest.mark.parametrize("tools", [(), ("bwrap",)])
def test_a_check_that_fails_on_the_base_too_has_a_way_out(project, instant, tools):
    install(project, *tools)
    hint = project.json("finish", "--check", "grep -q huge README.md", code=1)["error"]["hint"]
    assert "fails on the task's base" in hint and "xreview task drop-checks" in hint
    assert "base too" not in project.run("finish").err  # It ran there once.
    project.json("task", "drop-checks", "--reason", "Broken before.", person=True)
    completes(project)


@slow
def test_the_task_remembers_its_author_brief_and_checks(project):
    runs = project.base / "runs"
    given = ("--task", "Add the mean", "--check", f"echo x >> {runs}")
    project.start("first", *given, "--close")
    project.json("start", "calc.py", "--review-ask", "Only the name", "--close")
    for command in ("start", "gate"):
        assert project.json(command, "--close", "--goal", "For reports")["author"] == "anthropic"
        prompt = project.codex.prompt
        assert "Add the mean" in prompt and "For reports" in prompt and "Only the" not in prompt
    assert runs.read_text() == "x\nx\nx\n"


@slow
def test_an_agent_that_can_run_any_model_names_it_once(project):
    opencode = {"env": {"OPENCODE": "1"}}
    project.start("r", author="glm-4.6", **opencode)
    assert project.refused("finish", env={"COPILOT_CLI": "1"}) == "author_unknown"
    completes(project, **opencode)


@slow
def test_recheck_asks_no_model_about_what_has_passed(project):
    for name, mode in (("advice", "advisory"), ("gate", "gate")):
        project.start(name, "--mode", mode)
        before = len(project.codex.calls)
        result = project.run("recheck", name, "--close")
        assert (result.code, len(project.codex.calls), project.sandboxes()) == (0, before, [])
        assert "no model is asked" in result.err
        project.json("recheck", name, "--question", "Is it fast?", "--close")
        assert len(project.codex.calls) == before + 1


@slow
@pytest.mark.parametrize("starter", [{"person": True}, OTHER])
def test_an_agent_leaves_anothers_sandbox_alone_and_a_person_closes_it(project, starter):
    project.start("theirs", **starter)
    step = stops(project, **AGENT)
    assert "theirs is still open, and is left alone" in step["waiting"][0]
    assert project.sandboxes() == ["theirs"] and step["action"] == "finish"
    completes(project, person=True)
    assert len(project.codex.calls) == 2


@slow
def test_another_tools_sandbox_is_named_and_kept(project, instant):
    project.sandbox("old").mkdir(parents=True)
    assert stops(project)["command"] == "xreview close old" and project.sandboxes() == ["old"]


@slow
def test_it_waits_for_its_own_review_and_for_nobody_elses(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    assert stops(project, "--detach", "--review-id", "r", **AGENT)["command"] == "xreview wait r"
    latch.reached()
    for caller in (OTHER, {"person": True}):
        assert "r is still running, and is left alone" in stops(project, **caller)["waiting"][0]
    assert stops(project, "--detach", **AGENT)["waiting"] == ["r is under way."]

    class Release(Observer):
        def step(self, step):
            latch.release()

    ran = project.base / "ran"
    assert Project(project.root).finish(observer=Release(), check=f"touch {ran}").completed
    assert len(project.codex.calls) == 1 and ran.exists()


@slow
def test_a_failed_attempt_exits_3_and_the_next_finish_goes_on_with_it(project):
    project.codex.plays([["exit", 1]], PASSES)
    stops(project, "--author", "claude", "--reviewer", "codex", "--review-id", "r", code=3)
    assert completes(project)["review_id"] == "r"


@slow
def test_it_stops_for_a_persons_decision(project, instant):
    project.configure('author = "claude"\napprove = true\ngate.max_rounds = 1\n')
    assert [stops(project)["action"] for _ in range(2)] == ["approve", "approve"]
    (proposal,) = project.json("list")
    instant.says = answer("FAIL", finding())
    project.json("approve", proposal["review_id"], code=1, person=True)
    edit(project)
    assert stops(project)["action"] == "decide" and len(instant.diffs) == 1


@slow
def test_committed_passes_head_and_completes_nothing_while_the_tree_has_more(project, instant):
    project.git("switch", "-qc", "work")
    project.commit()
    edit(project)
    for _ in range(2):
        assert "HEAD may be pushed" in stops(project, "--committed")["waiting"][0]
    assert len(instant.diffs) == 1


@slow
def test_a_verdict_file_gets_a_round_of_its_own(project, instant):
    project.json("gate")
    completes(project, "--verdict-file", project.base / "verdict.json")
    assert project.json("check", "--verdict-file", project.base / "verdict.json")["ok"]


@slow
def test_a_report_that_the_user_tracks_stays_in_git_status(project, instant):
    project.write("final-report.md", "Mine.\n")
    project.git("add", "final-report.md")
    project.git("commit", "-qm", "Track the report")
    completes(project)
    assert "M final-report.md" in project.git("status", "--short")
    assert not (project.root / ".git/info/exclude").exists()


def test_it_is_about_the_whole_task(project):
    assert project.refused("finish", "calc.py") == "bad_arguments"


@slow
def test_a_fail_without_a_finding_is_not_asked_again_unasked(project, instant):
    instant.says = answer("FAIL")
    for _ in range(2):
        assert stops(project, "--review-id", "r")["command"] == "xreview recheck r"
    assert len(instant.diffs) == 1


@slow
def test_it_goes_on_with_a_gate_whose_supervisor_died(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES], PASSES)
    stops(project, "--author", "claude", "--review-id", "r", "--detach")
    latch.reached()
    os.kill(project.json("status", "r")["runtime"]["supervisor_pid"], signal.SIGKILL)
    until(lambda: project.json("status", "r")["state"] == "dead")
    assert completes(project)["review_id"] == "r"


def test_an_agent_may_run_it_unasked_but_name_no_check():
    admitted = {"author": ["claude"], "task": "Add mean()"}
    require_allowed("finish", admitted)
    with pytest.raises(XreviewError, match="--check is not for an agent"):
        require_allowed("finish", [*admitted, "check"])


@pytest.mark.slow
def test_the_reviewer_gets_the_end_of_a_passing_checks_output_without_colours(project):
    noise = "i=0; while [ $i -lt 999 ]; do i=$((i + 1)); echo test_$i passed; done"
    project.json("finish", "--author", "claude", "--check", rf"{noise}; printf '\033[32mall well'")
    assert "test_999 passed\nall well" in project.codex.prompt
    assert "test_5 " not in project.codex.prompt


@slow
def test_what_a_finish_was_given_outlasts_its_failed_check(project):
    broken, runs = project.base / "broken", project.base / "runs"
    checks = ("--check", f"! [ -e {broken} ]", "--check", f"echo x >> {runs}")
    project.codex.plays(FAILS, FIXED)
    broken.touch()
    project.json("finish", "--author", "claude", "--task", "Add the mean", *checks, code=1)
    broken.unlink()
    stops(project)
    assert "Add the mean" in project.codex.prompt and runs.read_text() == "x\n"
    edit(project)
    assert len(completes(project)["checks"]) == 2


@slow
def test_a_check_that_is_named_after_a_fail_is_remembered(project, instant):
    runs = project.base / "runs"
    instant.says = answer("FAIL", finding())
    stops(project)
    for _ in range(2):
        stops(project, "--check", f"echo x >> {runs}", "--goal", "For reports")
    edit(project)
    instant.says = answer("PASS", about("F-01", "fixed"))
    completes(project)
    assert (runs.read_text(), len(instant.diffs)) == ("x\n", 2)
    assert "For reports" in (project.root / "final-report.md").read_text()


@slow
def test_a_mark_in_an_older_review_brings_back_no_replaced_brief(project, instant):
    instant.says = answer("PASS", finding(severity="WARN"))
    project.json("start", "--review-id", "old", "--task", "Add the median")
    project.json("start", "--task", "Add the mean")
    project.json("mark", "old", "F-01", "resolved")
    assert "Add the mean" in project.json("gate", "--dry-run")["prompt"]


@slow
def test_a_remembered_check_whose_program_has_gone_can_be_dropped(project, instant):
    project.write("check.sh", "#!/bin/sh\n").chmod(0o755)
    project.json("finish", "--check", "./chek.sh", code=1)  # A typo is not remembered.
    project.json("gate", "--check", "./check.sh")
    (project.root / "check.sh").unlink()
    project.json("finish", code=1)
    project.json("task", "drop-checks", "--reason", "It is gone.", person=True)
    completes(project)


@slow
def test_a_switch_while_the_checks_run_takes_the_task_along(project, instant):
    instant.says = answer("FAIL", finding())
    project.json("gate", "--review-id", "r", "--check", "git switch -qC work", code=1)
    assert [task["branch"] for task in project.json("task", "list")] == ["work"]
    edit(project)
    instant.says = answer("PASS", about("F-01", "fixed"))
    assert completes(project)["review_id"] == "r"


@slow
def test_a_recheck_that_asks_no_model_closes_no_other_review(project):
    project.start("mine", "--mode", "gate", **AGENT)
    edit(project)
    project.start("theirs", "--mode", "gate", person=True)
    assert project.json("recheck", "mine", "--close", **AGENT)["verdict"] == "PASS"
    assert project.sandboxes() == ["theirs"]


@slow
def test_a_block_from_a_failed_attempt_is_judged_though_the_content_has_passed(project):
    project.codex.plays(PASSES, [*FAILS, ["exit", 1]], FAILS)
    project.start("r", "--mode", "gate")
    stops(project, "--question", "And with no values?", code=3)
    project.json("close", "--all")
    assert "has raised a BLOCK" in project.json("check", code=1)["conditions"][-1]["detail"]
    assert not project.json("complete", code=1)["completed"]
    stops(project)
    assert "divides by zero" in project.codex.prompt


@slow
def test_a_failed_attempt_that_raised_nothing_leaves_the_pass(project):
    project.codex.plays(PASSES, [["exit", 1]])
    project.start("r", "--mode", "gate")
    stops(project, "--question", "And with no values?", code=3)
    project.json("close", "--all")
    assert project.json("check")["ok"]


@slow
def test_the_step_after_a_failure_keeps_committed(project):
    project.git("switch", "-qc", "work")
    project.commit()
    project.codex.plays([["exit", 1]])
    for flags, code in ((("--check", "false"), 1), (("--reviewer", "codex"), 3)):
        done = project.json("finish", "--committed", "--author", "claude", *flags, code=code)
        assert done["next"]["command"] == "xreview finish --committed"
        project.run("task", "drop-checks", "--reason", "Enough.", person=True)


def test_completing_without_a_pass_says_so(project):
    project.configure("gate.required = false\n")
    result = project.run("finish")
    assert result.code == 0 and "No gate review has judged this task." in result.out


@slow
def test_going_back_to_passed_content_brings_back_its_failed_check(project, instant):
    project.json("gate")
    project.json("finish", "--check", "grep -q Fixed calc.py", code=1)
    edit(project)
    project.json("gate")
    edit(project, "")
    assert project.json("finish", code=1)["error"]["code"] == "check_failed"
