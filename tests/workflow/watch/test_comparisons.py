"""The reviewed copy beside the live files."""

from tests.rig.scripts import CALC, finding, says
from xreview_tui.api import Project
from xreview_tui.workflow.watch.comparisons import LIVE, compare


def test_a_masked_token_is_no_edit_and_stays_masked_beside_the_live_file(project):
    token = "ghp_" + "a1B2" * 9
    project.write("calc.py", f"TOKEN = '{token}'\n{CALC}")
    project.codex.plays(says("FAIL", finding(line=1, quote="TOKEN =")))
    project.start("r")
    project.write("calc.py", f"TOKEN = '{token}'\n{CALC}# more\n")
    xreview = Project(project.root)
    live = compare(xreview.context, "r", LIVE).open("calc.py", xreview.findings("r"))
    assert [line.text for line in live.lines if line.sign != " "] == ["# more"]
    assert token not in live.text and [pin.edited for pin in live.pins.values()] == [False]
