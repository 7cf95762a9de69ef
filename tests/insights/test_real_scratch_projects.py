"""Turn reviews and blind labels by the real CLIs, whose workspaces lie in the state folder."""

import json

import pytest

from tests.insights.seeding import seed
from tests.rig.project import until
from tests.rig.real import RealCli
from tests.rig.scripts import answer, finding
from xreview_tui.insights.turns import review_turn

pytestmark = pytest.mark.clients


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_turns_reviewer_can_read_the_project(project, name):
    project.configure(f'author = "human"\nreviewers = ["{name}"]')
    with RealCli(project, name) as cli:
        cli.plays(cli.reads("README.md"), {"verdict": answer("FAIL", finding())})
        review_turn(project.context(), "Add a mean.", "Done.", None)
        until(lambda: cli.requests, "the review")
        project.assert_no_process_is_left()
        assert "A tiny project." in json.dumps(cli.requests[-1].body)
    (view,) = project.json("insights", "turns")
    assert (view["state"], view["findings"][0]["grounded"]) == ("closed", True)


@pytest.mark.parametrize("name", ["claude", "codex", "kimi"])
def test_a_third_family_labels_a_packet(project, name):
    seed(project.context(), [None], author="google", reviewer="other", family="xai")
    (packet,) = project.json("adjudicate")
    label = {"packet": packet["id"], "reason": "It can be empty.", "label": "MATERIAL"}
    with RealCli(project, name) as cli:
        cli.plays({"verdict": {"labels": [label]}})
        outcome = project.json("adjudicate", "--reviewer", name, "--yes")
        assert "len(values)" in json.dumps(cli.requests[-1].body)
    assert outcome["labels"] == {"MATERIAL": 1}
