"""What a turn leaves on a finding."""

import pytest

from tests.rig.scripts import CALC, about, finding, says
from xreview_tui.api import Project
from xreview_tui.workflow.findings.fixes import fix_prompt


@pytest.mark.slow
def test_a_recheck_that_stands_keeps_every_rounds_words_the_latest_first(project):
    new = {"explanation": "The guard tests the wrong name.", "suggestion": "```py\nNEW\n```"}
    project.codex.plays(
        says("FAIL", finding(suggestion="OLD PATCH")),
        says("FAIL", about("F-01", "stands", **new)),
        says("FAIL", about("F-01", "stands", explanation="Still wrong.")),
    )
    project.start("r")
    project.write("calc.py", f"import os\n{CALC}")
    (found,) = project.json("recheck", "r")["findings"]
    assert {key: found[key] for key in new} == new
    assert [(said["line"], said["suggestion"]) for said in found["rounds"]] == [
        (4, new["suggestion"]),
        (3, "OLD PATCH"),
    ]
    prompt = fix_prompt(Project(project.root).findings("r"))
    assert "\n> ```py\n> NEW\n> ```" in prompt and "OLD PATCH" not in prompt
    for command in ("show", "export"):
        shown = project.run(command, "r").out
        assert shown.index("wrong name") < shown.index("An empty list") < shown.index("OLD PATCH")

    project.write("calc.py", f"import re\n{CALC}")
    (found,) = project.json("recheck", "r")["findings"]
    assert (found["suggestion"], len(found["rounds"])) == (None, 3)  # It was for other code.
    assert "An empty list" in project.codex.prompt and "wrong name" in project.codex.prompt
