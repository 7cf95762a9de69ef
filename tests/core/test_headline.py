"""The one thing to do next, and when it takes a person."""

import pytest
from msgspec.structs import replace

from xreview_tui.core.completion import Condition
from xreview_tui.core.headline import headline
from xreview_tui.core.results import Readiness
from xreview_tui.core.steps import Step
from xreview_tui.core.views import ReviewView

ANSWERED = ReviewView(review_id="r", state="answered", workspace="", task_id=1)
ROUND = replace(ANSWERED, state="active", counts_for_completion=True, turn_kind="recheck")
ABANDONED = replace(ANSWERED, orphan=True)
FINISH, WAIT, MARK = Step("finish"), Step("wait", "r", "r"), Step("mark", "r", "r", ("F-01",))


def line(*views, left=None, mark=None, gate="pass", due=False, completed=False):
    step = {"pass": None, "escalated": Step("decide")}.get(gate, FINISH)
    conditions = [
        Condition("checkpoint", not left, "", step=left),
        Condition("findings", not mark, "", items=("r/F-01", "r/F-02"), step=mark),
        Condition("gate", not step, "", basis=gate, step=step),
    ]
    readiness = Readiness(
        ok=all(condition.holds for condition in conditions),
        completed=completed,
        checkpoint=len(views),
        conditions=conditions,
        branch="main",
        task_id=1,
        content_digest="",
        other_branches=[],
        round_due=due,
    )
    return headline(readiness, views)


def test_only_three_met_conditions_are_ready():
    assert str(line()) == "ready: finish the task (checkpoint 0)"
    assert str(line(completed=True)) == "ready: the task is complete (checkpoint 0)"
    assert str(line(ANSWERED, left=FINISH)) == "not ready: finish the task (checkpoint 1)"
    assert not line(mark=MARK, completed=True).ready


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (line(gate="unreviewed"), "nothing to review yet"),
        (line(gate="unreviewed", due=True), "have the work reviewed"),
        (line(ROUND, left=WAIT, mark=MARK, gate="failed"), "wait for r"),
        (line(replace(ROUND, turn_kind="prove"), left=WAIT, mark=MARK), "settle r/F-01 and 1 more"),
        (line(left=WAIT, gate="failed", due=True), "wait for r"),
        (line(ABANDONED, left=FINISH, mark=MARK, gate="failed"), "settle r/F-01 and 1 more"),
        (line(mark=MARK, gate="failed", due=True), "have the fixes reviewed"),
        (line(gate="failed"), "fix what the gate objects to"),
        (line(gate="checks_failed", due=True), "get the checks to pass"),
        (line(gate="plan_missing"), "have the plan reviewed"),
        (line(left=Step("close")), "close the reviews that are left"),
    ],
)
def test_what_an_agent_can_do_raises_no_alarm(found, words):
    assert (found.ready, found.words, found.needs_person) == (False, words, False)


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (line(gate="escalated", mark=MARK), "decide on the escalated gate"),
        (line(replace(ANSWERED, state="proposed"), gate="stale"), "approve or decline r"),
        (line(replace(ROUND, state="stuck"), left=WAIT), "cancel r, which is stuck"),
        (line(replace(ABANDONED, state="dead"), left=FINISH), "close the orphan r"),
        (line(replace(ABANDONED, task_id=2), left=FINISH), "close the orphan r"),
    ],
)
def test_what_only_a_person_will_do_comes_first(found, words):
    assert (found.words, found.needs_person) == (words, True)
