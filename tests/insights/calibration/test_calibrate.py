"""`xreview calibrate`, through the real engine with stand-in reviewers."""

import json
import re
import signal

import pytest

from tests.rig.project import until
from tests.rig.scripts import PASSES, says
from xreview_tui.insights.calibration import corpus, records

pytestmark = pytest.mark.slow

CASE = corpus.shipped()[0]
SOURCE = corpus.sources()[CASE.name]
((FILE, MARKED),) = ((path, text) for path, text in SOURCE.files.items() if "\n!" in text)
PLANTED = next(line[1:] for line in MARKED.split("\n") if line.startswith("!"))
ONE = ("calibrate", "--cases", 1, "--reviewer", "codex")
SERIAL = ("--yes", "--parallel", 1)

# Reads the workspace, and objects only if the planted line is there.
SHARP = [
    ["read", FILE],
    [
        "python",
        f"found = {PLANTED!r} in open({FILE!r}).read()\n"
        f"claim = dict(severity='BLOCK', title='Wrong', file={FILE!r}, line=1, quote={PLANTED!r})\n"
        "reply = dict(verdict='FAIL' if found else 'PASS', findings=[claim] * found)\n"
        "DIALECTS[NAME]().answer(json.dumps(reply))",
    ],
]
# Saves everything that it can see: each file's name, mode and content, and the history above it.
NOSY = [
    [
        "python",
        "import subprocess\n"
        "paths = [os.path.join(d, f) for d, _, names in os.walk('.') for f in names]\n"
        "files = {p: [os.stat(p).st_mode, open(p, errors='replace').read()] for p in paths}\n"
        "log = subprocess.getoutput('git -C ../../.. log --all --format=%an%ae%ad%cd%d%B')\n"
        "seen = dict(files=files, log=log, beside=sorted(os.listdir('../../..')))\n"
        "open(FOLDER + '/seen', 'a').write(json.dumps(seen) + '\\n')",
    ],
    *PASSES,
]


def counts(rate):
    return rate["k"], rate["n"]


def assert_nothing_is_left(project):
    assert not list((project.state / "scratch").glob("*"))
    assert not (project.root / ".review-sandboxes").exists()
    project.assert_no_process_is_left()


def test_a_sharp_and_a_silent_reviewer_are_measured_side_by_side(project):
    project.codex.plays(SHARP)
    # The calling agent's own family may be measured too.
    report = project.json(*ONE, "--reviewer", "Claude", "--yes", env={"CLAUDECODE": "1"})

    (sharp,), (silent,) = (column["scores"] for column in report["columns"])
    assert [counts(sharp[key]) for key in ("detection", "false_alarms")] == [(1, 1), (0, 1)]
    assert [counts(silent[key]) for key in ("detection", "false_alarms")] == [(0, 1), (0, 1)]
    assert [column["cost_usd"]["total"] for column in report["columns"]] == [None, 0.02]
    assert (report["state"], sharp["evidence"]) == ("finished", "exploratory")
    assert_nothing_is_left(project)
    assert project.context().ledger.projects() == {}

    assert project.json("calibrate", "--show") == report
    assert project.json("calibrate", "--list") == [report]
    shown = project.run("calibrate", "--show", 1, "--by-case").out
    assert re.search(r"detected +100.0% \(1 of 1; 2.5 to 100.0%\) +0.0% \(0 of 1; 0.0 to 97", shown)
    assert re.search(rf"{CASE.name} +✓ · +✗ ·", shown)
    assert "claude is of the family that wrote these cases" in shown
    assert project.refused("calibrate", "--resume") == "calibration_over"


def test_only_the_code_tells_a_defect_from_its_control(project):
    project.codex.plays(NOSY)
    project.json(*ONE, *SERIAL, env={"PYTEST_CURRENT_TEST": ""})
    calls = project.codex.calls
    seen = [json.loads(line) for line in (project.rig / "seen").read_text().splitlines()]
    own = [line[1:] for line in MARKED.split("\n") if line[:1] in ("!", "=")]

    def all_but_the_code(call, view):
        files = {name: file for name, file in view["files"].items() if name != "./.git/index"}
        view = view | {"files": files}  # The index has the files' timestamps.
        text = json.dumps([call | {"pid": 0}, view], sort_keys=True)
        for line in own:
            text = text.replace(json.dumps(line)[1:-1], "CODE")
        # Names made from chance or from the content, and the scratch folder's number.
        return re.sub(r"[0-9a-f]{7,}|\d+\.scratch", "OPAQUE", text)

    assert sorted(PLANTED in call["prompt"] for call in calls) == [False, True]
    assert all_but_the_code(calls[0], seen[0]) == all_but_the_code(calls[1], seen[1])
    everything = json.dumps([calls, seen], ensure_ascii=False)
    assert seen[0]["log"].count("work") == 2
    assert not re.search(r"(?i)calibrat|defect|control|twin|seeded|proof", everything)
    for secret in (CASE.name, CASE.about, CASE.kind, max(SOURCE.proof.split("\n"), key=len)):
        assert json.dumps(secret)[1:-1] not in everything


def test_it_says_how_many_runs_and_asks_first(project):
    both = ("calibrate", "--reviewer", "codex,claude", "--repeat", 3)
    preview = project.json(*both, "--dry-run")
    assert preview["runs_by_reviewer"] == {"codex": 156, "claude": 156}

    declined = project.run(*both, person=True, stdin="\n")
    assert (declined.code, "Spend 312 reviews? [y/N]" in declined.err) == (1, True)
    assert project.refused(*both) == "confirmation_required"
    project.configure("approve = true")
    assert project.refused(*both, "--yes") == "person_required"
    assert project.codex.calls == project.claude.calls == project.json("calibrate", "--list") == []
    assert "No calibration has run yet" in project.run("calibrate", "--list").out

    assert project.run(*ONE, person=True, stdin="y\n").code == 0
    assert len(project.codex.calls) == 2


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([], "bad_arguments"),
        (["--reviewer", "nobody"], "unknown_reviewer"),
        (["--reviewer", "codex", "--language", "cobol"], "no_cases"),
        (["--reviewer", "codex", "--cases", "0"], "bad_arguments"),
        (["--reviewer", "codex", "--repeat", "1000000"], "bad_arguments"),
        (["--reviewer", "codex,claude", "--model", "gpt-5"], "bad_arguments"),
        (["--reviewer", "codex", "--show"], "bad_arguments"),
        (["--reviewer", "codex", "--from-history"], "no_cases"),
        (["--show", "7"], "unknown_calibration"),
    ],
)
def test_bad_input_is_refused_before_anything_is_spent(project, arguments, code):
    assert project.refused("calibrate", *arguments, "--yes") == code
    assert project.codex.calls == []


def test_a_failed_self_test_spends_nothing(project, monkeypatch):
    assert project.run("calibrate", "--self-test").out.count("passed on 26 cases") == 4
    monkeypatch.setattr("xreview_tui.insights.calibration.oracle.MOST_PLACES", 10**6)
    assert project.run("calibrate", "--self-test").code == 1
    assert project.refused(*ONE, "--yes") == "oracle_failed"
    assert project.codex.calls == []


def test_a_failed_attempt_is_an_exclusion_and_never_a_quiet_review(project):
    project.codex.plays(*[[["answer", "Looks fine."]]] * 2, [*says("PASS"), ["exit", 1]])
    report = project.json(*ONE, *SERIAL, code=3)
    (column,) = report["columns"]
    assert column["exclusions"] == {"invalid_output": 1, "nonzero_exit": 1}
    assert (column["scores"], column["pending"]) == ([], 0)


def test_a_spent_allowance_stops_that_reviewer_and_the_same_command_resumes(project):
    message = "You've hit your usage limit. Try again later."
    failure = json.dumps({"type": "turn.failed", "error": {"message": message}})
    project.codex.plays([["stdout", failure + "\n"], ["exit", 1]], SHARP)

    stopped = project.run(*ONE, *SERIAL)
    assert (stopped.code, len(project.codex.calls)) == (3, 1)
    assert "Stopped running codex: quota" in stopped.err
    assert "2 reviews left. Go on with `xreview calibrate --resume 1`" in stopped.out
    assert "codex" in project.context().ledger.facts("", "pool", dict)

    report = project.json(*ONE, *SERIAL)
    (column,) = report["columns"]
    assert (report["id"], column["reviews"], column["exclusions"]) == (1, 2, {"quota": 1})


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_keeps_the_answers_and_leaves_nothing(project, stop):
    latch = project.latch()
    project.codex.plays(SHARP, [latch.step, *SHARP], SHARP)
    process = project.spawn(*ONE, *SERIAL, "--json")
    latch.reached()
    assert project.json("calibrate", "--show")["state"] == "running"
    assert project.refused("calibrate", "--resume", "--yes") == "calibration_running"
    process.send_signal(stop)
    out, err = process.communicate()

    assert process.returncode == 130
    assert "1 of 2 reviews done" in err
    (column,) = json.loads(out)["columns"]
    assert (column["reviews"], column["pending"], column["exclusions"]) == (1, 1, {"cancelled": 1})
    assert_nothing_is_left(project)

    if stop == signal.SIGINT:
        (column,) = project.json("calibrate", "--resume", "--yes")["columns"]
        assert counts(column["scores"][0]["told_apart"]) == (1, 1)
        assert len(project.codex.calls) == 3


def crashed(project):
    latch = project.latch()
    project.codex.plays([latch.step, *SHARP], SHARP)
    with project.spawn(*ONE, *SERIAL) as process:
        latch.reached()
        process.kill()
    assert project.json("calibrate", "--show")["state"] == "interrupted"
    return latch


def test_an_answer_that_came_after_a_crash_is_not_paid_for_twice(project):
    crashed(project).release()
    until(lambda: not project.processes(), "the review to end by itself")

    (column,) = project.json("calibrate", "--resume", "--yes")["columns"]
    assert (column["reviews"], column["exclusions"], len(project.codex.calls)) == (2, {}, 2)
    assert_nothing_is_left(project)


def test_abandoning_clears_up_after_a_crash(project, monkeypatch):
    crashed(project)
    monkeypatch.setattr("xreview_tui.insights.calibration.oracle.VERSION", 0)
    assert project.refused("calibrate", "--resume", "--yes") == "cases_changed"

    assert project.json("calibrate", "--abandon")["state"] == "abandoned"
    assert_nothing_is_left(project)
    assert project.json(*ONE, "--dry-run")["resumes"] is None
    ctx = project.context()
    assert [t.exclusion for t in records.trials(ctx, records.named(ctx, "1"))] == ["cancelled"]
