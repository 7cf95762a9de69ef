"""The control room shows nothing as good that nobody has checked."""

from unittest import mock

import pytest
from msgspec.structs import replace

from tests.rig.scripts import finding, says
from tests.ui.stories import room_of
from xreview_tui.core.completion import Condition
from xreview_tui.core.receipts import RanCommand
from xreview_tui.core.standing import commands_about
from xreview_tui.core.steps import Step
from xreview_tui.core.views import Failure, FindingView, MemberView, ReviewView, RuntimeView
from xreview_tui.ui.render.proofs import ran_blocks
from xreview_tui.ui.render.reviews import ReviewRow, glyph, state_words
from xreview_tui.ui.render.steps import way_forward
from xreview_tui.ui.room import triage
from xreview_tui.ui.text import GOOD

SETTLED = FindingView(**dict.fromkeys(FindingView.__struct_fields__) | {"in_inbox": False})
PASSED = ReviewView(
    review_id="r", state="answered", workspace="", verdict="PASS", judged_digest="d"
)
MEMBER = MemberView(
    name="codex",
    reviewer="codex",
    part=None,
    state="answered",
    verdict="PASS",
    outcome="completed",
    runtime=RuntimeView(),
)


@pytest.mark.parametrize("stale", [None, True, False])
def test_only_a_current_pass_gets_a_tick(stale):
    view = replace(PASSED, stale=stale)
    settled = replace(view, findings=[SETTLED])
    for row in (ReviewRow(view), ReviewRow(settled), ReviewRow(view, MEMBER)):
        words, style = state_words(row)
        assert (glyph(row).plain == "✓") == (stale is False)
        assert stale is False or (style != GOOD and ("stale" if stale else "not checked") in words)


@pytest.mark.slow
async def test_a_pass_of_a_plan_is_advice_and_not_something_unchecked(project):
    project.write("PLAN.md", "Add a mean.\n")
    async with room_of(project) as user:
        await user.sees("not ready")
        shown = project.run("start", "--plan", "PLAN.md", "--author", "claude").out
        await user.sees("answered: PASS (advice)", "advice, no findings")
        assert "not checked" not in user.screen + shown


def test_no_verdict_gets_no_tick():
    view = replace(PASSED, verdict=None, findings=[SETTLED])
    rows = ReviewRow(view), ReviewRow(view, replace(MEMBER, verdict=None))
    assert [glyph(row).plain for row in rows] == ["◆", "◆"]


@pytest.mark.parametrize("kind", ["prove", "fix", "debate"])
def test_a_turn_that_fails_leaves_the_verdict_in_view(kind):
    failed = replace(PASSED, state="failed", verdict="FAIL", failure=Failure("unread", "", ""))
    assert state_words(ReviewRow(replace(failed, turn_kind=kind)))[0] == f"FAIL, {kind} failed"
    assert state_words(ReviewRow(replace(failed, turn_kind="recheck")))[0] == "skipped the code"


def test_a_finding_shows_the_commands_about_it_and_only_counts_the_others():
    ran = [
        RanCommand(
            "python -c 'import calc; calc.mean([])'", 1, f"{'=' * 70}\n\nZeroDivisionError\x1b[2J"
        ),
        RanCommand("make lint", 0, "Nothing to recalculate"),
    ]
    quoting = replace(SETTLED, file="src/calc.py", explanation="See `make lint`.")
    assert commands_about(quoting, ran) == ran[1:]
    blocks = ran_blocks(replace(SETTLED, file="src/calc.py", explanation=""), ran)
    assert [block.lines(70)[0].plain.strip() for block in blocks] == [
        "ran $ python -c 'import calc; calc.mean([])' · exit 1",
        "ZeroDivisionError\ufffd[2J",
        "ran 1 other command: see Receipt",
    ]


def test_quitting_names_a_split_that_is_still_being_written():
    room = mock.Mock()
    room.state.finding = replace(SETTLED, id="F-01")
    triage.split(room)
    assert room.work.call_args.args[0] == "splitting F-01"


def test_a_failing_gate_leads_to_what_its_fix_names():
    def way(basis, *step):
        return way_forward(Condition("gate", False, "", basis=basis, step=Step(*step)))

    assert way("stale", "finish", "r") == "recheck"
    assert way("stale", "finish") == "start the gate"
    assert way("block_stands", "finish") == "go to the finding"
    assert way("plan_missing", "start") == "review the plan"


@pytest.mark.slow
async def test_a_failed_review_is_not_said_to_have_no_findings(project):
    project.codex.plays([["exit", 1]])
    project.start("r", "--reviewer", "codex", code=3)
    async with room_of(project) as user:
        await user.presses("i")
        await user.sees("No all-clear: r failed")
        await user.presses("O")
        await user.sees("def mean")
        await user.no_longer_sees("No all-clear")
        await user.presses(".")
        await user.sees("No all-clear: r failed")
    project.json("close", "r")
    async with room_of(project) as user:
        await user.presses("H")
        await user.clicks("Findings")
        await user.sees("No all-clear: r failed")


@pytest.mark.slow
async def test_the_checklist_has_the_caveats_of_check(project):
    project.codex.plays(says("FAIL", *(finding(f"Fault {n}", "WARN") for n in range(12))))
    review = project.json("start", "--author", "claude", "--close")
    project.json("mark", "last", *(found["id"] for found in review["findings"]), "resolved")
    project.json("override", "--reason", "x", person=True)
    async with room_of(project, size=(80, 24)) as user:
        await user.presses("C")
        await user.sees(
            "That asks no model", "no reviewer has seen the fix", "Dismiss", " Finish  "
        )


@pytest.mark.slow
async def test_a_files_name_and_text_are_disarmed_in_the_text_boxes(project):
    project.write("a\u202eb.py", "x = 1\n")
    project.start("r")
    project.write("a\u202eb.py", "x = '\x1b[2J'\n")
    async with room_of(project) as user:
        await user.sees("no findings")
        await user.presses("+", "down", "down")
        paths = user.app.screen.focused.suggester
        await user.waits_until(lambda: paths.known)
        assert await paths.get_suggestion("a") is None
        assert await paths.get_suggestion("c") == "calc.py"
        await user.presses("escape", "O")
        await user.sees("x = 1")
        await user.presses("w", "w")
        await user.sees("[2J")
        await user.presses("G", "a")
        await user.sees("Ask codex")
        text = user.app.screen.focused.text
        assert "a�b.py" in text and "�[2J" in text
        await user.presses("escape")
        assert not user.app.state.drafts
