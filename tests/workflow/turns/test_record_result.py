"""What a turn leaves on a finding."""

import pytest

from tests.rig.scripts import BUG, CALC, about, finding, says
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
    kept = "The guard tests the wrong name.\n\nAfter an edit: Still wrong."
    assert found["explanation"] == kept

    project.codex.plays(says("FAIL", about("F-01", "stands", explanation="Unchanged.")))
    assert project.json("recheck", "r")["findings"][0]["explanation"] == kept


MET = {"requirement": "Return the mean", "file": "calc.py", "line": 3, "quote": BUG, "test": "t"}
UNTRACED = "the requirements: the reviewer traced none to its evidence"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trace", "gaps"),
    [
        ([MET], []),
        (
            [MET | {"quote": "invented(line)"}, {"requirement": "Be fast"}],
            [
                "the requirement “Return the mean”: its quote was not found in calc.py",
                "the requirement “Be fast”: no line was cited for it",
            ],
        ),
        (None, [UNTRACED]),
        ([], [UNTRACED]),
        (["all met"], [UNTRACED]),
    ],
)
def test_a_gate_lists_what_its_trace_does_not_show_and_makes_no_finding(project, trace, gaps):
    project.codex.plays(says("PASS", requirements=trace))
    view = project.start("g", "--mode", "gate", "--task", "Add a mean")
    assert (view["verdict"], view["findings"], view["not_assessed"]) == ("PASS", [], gaps)
    assert gaps == [UNTRACED] or "- Return the mean: calc.py:3; t" in view["message"]
