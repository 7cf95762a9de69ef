"""The final report."""

from tests.rig.scripts import finding, says


def test_the_report_opens_with_what_matters_and_keeps_a_reviewers_table(project):
    table = "| need | line |\n|---|---|\n| mean | `calc.py:3` |"
    project.codex.plays(says("PASS", finding(severity="WARN"), message=table))
    project.json("gate", "--author", "claude", "--close", "--task", "Add a mean")
    project.json("mark", "mean-1", "F-01", "debt", "--ref", "SHOP-7", person=True)
    project.json("complete")
    report = project.json("task", "report")["report"]
    parts = [
        *("**Add a mean**", "1 file, +3 -0", "## Verdict: PASS", "## Transferred to you"),
        *("mean-1/F-01", "SHOP-7", "> | mean | `calc.py:3` |", "Content digest", "```yaml"),
    ]
    assert sorted(parts, key=report.index) == parts and report.endswith("```\n")
