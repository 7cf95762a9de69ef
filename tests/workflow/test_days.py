"""Three working days, from the first review to the final report."""

import pytest

from tests.rig.scripts import CALC, FAILS, PASSES, about, finding, says

pytestmark = pytest.mark.slow

CLAUDE_CODE = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "claude-session"}
CODEX = {"CODEX_THREAD_ID": "codex-thread"}
FIXED = CALC.replace("    total", "    if not values:\n        return 0\n    total", 1)


def unmet(readiness):
    return [condition["name"] for condition in readiness["conditions"] if not condition["holds"]]


def test_a_claude_code_user_commits_half_way_makes_a_hotfix_and_starts_a_second_task(project):
    def agent(*args, code=0):
        return project.json(*args, code=code, env=CLAUDE_CODE)

    project.git("switch", "-qc", "stats")
    project.codex.plays(FAILS)
    first = agent("start", "--review-id", "first")
    assert (first["reviewer"], first["author"], first["verdict"]) == ("codex", "anthropic", "FAIL")
    assert first["findings"][0]["grounded"] is True
    assert project.git("status", "--porcelain") == "?? calc.py"
    assert unmet(agent("complete", code=1)) == ["checkpoint", "findings", "gate"]

    project.write("calc.py", FIXED)
    project.codex.plays(says("PASS", about("F-01", "fixed")))
    (fixed,) = agent("recheck", "last")["findings"]
    assert (fixed["mark"], fixed["marked_by"], fixed["unverified"]) == (
        "resolved",
        "reviewer",
        False,
    )
    assert project.codex.calls[-1]["resumed"] == first["attempts"][0]["session_id"]
    agent("close", "first")
    project.commit("half of it")

    project.git("switch", "-qc", "hotfix", "main")
    project.write("hot.py", "URGENT = True\n")
    project.codex.plays(PASSES)
    agent("gate", "--review-id", "hot", "--close")
    assert "calc.py" not in project.codex.prompt
    assert agent("recheck", "first", code=2)["error"]["code"] == "other_branch"
    assert [task["branch"] for task in agent("task", "list")] == ["hotfix", "stats"]
    agent("complete")
    project.commit("hotfix")

    project.git("switch", "-q", "stats")
    assert unmet(agent("check", code=1)) == ["gate"]
    project.write("median.py", "def median(values): ...\n")
    agent("gate", "--review-id", "final", "--close")
    assert "+def mean" in project.codex.prompt and "+def median" in project.codex.prompt
    project.commit("the rest")
    assert agent("complete")["completed"]
    report = (project.root / "final-report.md").read_text()
    assert (
        "## Review first" in report and "## Review final" in report and "Review hot" not in report
    )
    assert agent("complete")["completed"]
    assert (project.root / "final-report.md").read_text() == report

    project.write("mode.py", "def mode(values): ...\n")
    assert unmet(agent("check", code=1)) == ["gate"]
    assert agent("gate", "--review-id", "second", "--close")["iteration"] == 1
    assert "+def mode" in project.codex.prompt and "+def median" not in project.codex.prompt
    agent("complete")
    assert (project.root / "final-report.md").read_text().count("cross_provider_review:") == 1
    assert project.claude.calls == []


def test_a_codex_user_is_refused_fixes_disputes_and_escalates(project):
    def agent(*args, code=0, **env):
        return project.json(*args, code=code, env=CODEX | env)

    confined = agent("gate", code=2, CODEX_SANDBOX_NETWORK_DISABLED="1")["error"]
    assert (confined["code"], "outside" in confined["hint"]) == ("inside_sandbox", True)
    assert agent("gate", "--reviewer", "codex", code=2)["error"]["code"] == "same_family"
    assert (
        agent("gate", "--reviewer", "codex", "--author", "human", code=2)["error"]["code"]
        == "same_family"
    )
    assert not (project.root / ".review-sandboxes").exists()

    overflow = finding("The sum can overflow", line=2, quote="total = sum(values)")
    project.claude.plays(says("FAIL", finding(), overflow))
    assert agent("gate", "--review-id", "g", code=1)["iteration"] == 1

    project.write("calc.py", FIXED)
    agent("mark", "g", "F-01", "resolved")
    assert agent("mark", "g", "F-02", "refuted", "--note", "Python ints are unbounded.")["stands"]
    project.claude.plays(says("PASS", about("F-01", "fixed")))
    second = agent("recheck", "g", code=1)
    assert (second["verdict"], second["iteration"]) == ("FAIL", 2)
    assert "g/F-02" in second["verdict_reason"]

    project.claude.plays(says("PASS", about("F-02", "stands", explanation="Floats do overflow.")))
    argued = agent("debate", "g", "--issue", "F-02", "--position", "Only ints get here.")
    assert (argued["verdict"], argued["iteration"]) == ("FAIL", 2)

    agent("close", "g")
    summary = "The author says only ints arrive; nothing enforces that."
    project.claude.plays(says("FAIL", about("g/F-02", "stands"), dispute_summary=summary))
    third = agent("gate", "--review-id", "fresh", "--close", code=1)
    assert (third["iteration"], third["escalate_to_user"], third["dispute_summary"]) == (
        3,
        True,
        summary,
    )
    assert agent("recheck", "g", code=2)["error"]["code"] == "escalated"
    assert agent("override", "--reason", "x", code=2)["error"]["code"] == "person_required"
    assert project.refused("override", "--reason", "x", person=True, env=CODEX) == "person_required"

    project.json("override", "--reason", "Inputs are validated upstream.", person=True)
    agent("complete")
    report = (project.root / "final-report.md").read_text()
    for words in (
        "OVERRIDDEN",
        "validated upstream",
        "Only ints get here",
        "Floats do overflow",
        summary,
    ):
        assert words in report


def test_someone_who_writes_by_hand_with_one_subscription(project):
    project.codex.uninstall()
    assert "--author" in project.json("start", code=2)["error"]["hint"]

    project.claude.plays(says("PASS", finding("No docstring", "WARN")))
    asked = project.run("start", "--review-id", "mine", person=True, stdin="human\n")
    assert (asked.code, "Who wrote this work?" in asked.err) == (0, True)
    added = project.json(
        "add", "mine", "--title", "Needs a test", "--severity", "warn", person=True
    )
    assert added["id"] == "C-01"
    assert project.refused("mark", "mine", "C-01", "debt") == "ref_required"
    project.json("mark", "mine", "C-01", "debt", "--ref", "TODO-7", person=True)
    project.json("mark", "mine", "F-01", "agree", person=True)
    project.claude.plays(PASSES)
    again = project.run("gate", "--review-id", "by-hand", person=True)
    assert (again.code, "Who wrote" in again.err) == (0, False)
    project.json("close", "--all")
    assert unmet(project.json("check", code=1)) == ["findings"]
    project.json("mark", "mine", "F-01", "out_of_scope", "--note", "Docs come later.", person=True)
    project.json("complete")
    project.commit()

    project.write("by_claude.py", "x = 1\n")
    assert "--allow-same-family" in project.start("no", code=2)["error"]["hint"]
    offered = project.run(
        "start", "--review-id", "kin", "--author", "claude", "--close", person=True, stdin="y\n"
    )
    assert (offered.code, "same family" in offered.out) == (0, True)
    assert project.refused("gate", "--author", "claude", "--allow-same-family") == "same_family"
    assert unmet(project.json("complete", code=1)) == ["gate"]
    assert project.refused("config", "set", "gate.required", "false") == "person_required"
    project.json("config", "set", "gate.required", "false", person=True)
    project.json("complete")
    report = (project.root / "final-report.md").read_text()
    assert "gate.required = false" in report and "same family" in report
    assert [f["id"] for f in project.json("findings", "--register")] == ["C-01"]
