"""Where a finding points."""

from tests.rig.scripts import BUG, CALC, finding, says
from xreview_tui.api import Project
from xreview_tui.workflow.findings.fixes import editor_command

TWINS = f"{CALC}\n\n" + "".join(f"N{n} = {n}\n" for n in range(20)) + CALC.replace("mean", "avg")


def test_fixing_one_of_two_like_lines_does_not_send_the_editor_to_the_other(project):
    project.write("calc.py", TWINS)
    project.codex.plays(says("FAIL", finding(line=28)))
    project.start("r")
    project.json("close", "r")
    project.write("calc.py", "import os\n\n" + TWINS.removesuffix(f"{BUG}\n") + "    return 0\n")
    xreview = Project(project.root)
    assert editor_command(xreview.context, xreview.findings("r")[0])[-2] == "+30"


def test_ranges_and_deleted_lines(project):
    project.commit()
    project.write("calc.py", "def mean(values):\n    return 0\n")
    project.codex.plays(
        says("FAIL", finding(), finding("Two", quote="(values):\nreturn 0", line=1))
    )
    removed, two = project.start("r")["findings"]
    assert f"\n-{BUG}\n+    return 0" in removed["deleted"] and two["end_line"] == 2
    assert f"-    3 | {BUG}" in project.run("show", "r").out
    add = ("add", "r", "--title", "Mine", "--severity", "INFO", "--file", "calc.py", "--line")
    assert "calc.py:1-2" in project.run(*add, 1, "--end-line", 2).out
    assert project.refused(*add, 2, "--end-line", 1) == "bad_arguments"
    results = project.json("export", "--format", "sarif")["runs"][0]["results"]
    region = results[-1]["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 1, "endLine": 2}


def test_a_deleted_line_is_not_taken_for_its_twin_in_another_function(project):
    project.write("calc.py", TWINS)
    project.commit()
    project.write("calc.py", TWINS.removesuffix(f"{BUG}\n") + "    return 0\n")
    project.codex.plays(says("FAIL", finding(line=28), finding("The twin", line=10)))
    found = [(f["anchor"], f["line"]) for f in project.start("r")["findings"]]
    assert sorted(found) == [("moved", 3), ("removed", 28)]
