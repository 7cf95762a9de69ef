"""The gate, the marks and completion, without a process or a file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from xreview_tui.core import debate, gate, marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.completion import (
    WorkFacts,
    checkpoint_condition,
    findings_condition,
    gate_condition,
)
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Exchange, Finding
from xreview_tui.core.settings import GateSettings

WHO = {"P": Actor("person"), "A": Actor("agent"), "R": Actor("reviewer", "codex")}


def task(history, digest="now", **settings):
    """F and P are rounds, g is a grant, and o an override."""
    kinds = {"F": "round", "P": "round", "g": "grant", "o": "override"}
    events = tuple(
        gate.GateEvent(
            kind=kinds[letter],
            at="",
            by=WHO["P"],
            content_digest=digest,
            verdict={"F": "FAIL", "P": "PASS"}.get(letter),
            review_id=f"r{number}",
        )
        for number, letter in enumerate(history)
    )
    rules = GateSettings(**settings)
    return gate.Task(
        project_id="p", branch="b", base=None, opened_at="", settings=rules, events=events
    )


def finding(history="", severity="BLOCK", is_gate=True):
    """`history` is words like A:resolved, for who gave which mark."""
    made = Finding(
        review_id="r",
        id="F-01",
        severity=severity,
        title="t",
        raised_by=WHO["R"],
        raised_at="",
        gate=is_gate,
    )
    for word in history.split():
        who, mark = word.split(":")
        made = marks.apply_mark(made, mark, WHO[who], "", "a note", "REF-1")
    return made


@pytest.mark.parametrize(
    ("history", "phase", "fails", "allowed"),
    [
        ("", "unreviewed", 0, 3),
        ("P", "passed", 0, 3),
        ("FF", "failed", 2, 3),
        ("FFF", "escalated", 3, 3),
        ("FFP", "passed", 0, 3),
        ("FFPFF", "failed", 2, 3),
        ("FFPFFF", "escalated", 3, 3),
        ("FFFg", "failed", 3, 4),
        ("FFFgF", "escalated", 4, 4),
        ("FFFgFgP", "passed", 0, 3),
        ("FFFgPFF", "failed", 2, 3),
        ("FFFo", "overridden", 3, 4),
        ("FFFoF", "escalated", 4, 4),
        ("FoFF", "escalated", 3, 3),
    ],
)
def test_the_third_fail_in_a_row_escalates(history, phase, fails, allowed):
    state = gate.gate_state(task(history))
    assert (state.phase, state.fails, state.allowed) == (phase, fails, allowed)


@given(st.lists(st.sampled_from("FFFPgo"), max_size=30), st.integers(1, 4))
def test_without_a_person_no_history_holds_more_fails_in_a_row_than_the_limit(wishes, limit):
    history, unattended = "", 0
    for wish in wishes:
        guard = {"g": gate.require_grant_allowed, "o": id}.get(wish, gate.require_round_allowed)
        try:
            guard(task(history, max_rounds=limit))
        except XreviewError:
            assert wish == "g" or history.endswith("F")
            continue
        history += wish
        unattended = unattended + 1 if wish == "F" else 0
        assert unattended <= limit


@pytest.mark.parametrize(
    ("history", "is_open", "stands", "unverified", "awaits_person"),
    [
        ("", True, True, False, False),
        ("P:agree", True, True, False, False),
        ("A:resolved", False, True, True, False),
        ("A:refuted", False, True, False, False),
        ("A:withdrawn", False, True, False, False),
        ("A:debt", False, True, False, True),
        ("P:debt", False, False, False, False),
        ("P:resolved", False, False, True, False),
        ("A:resolved R:resolved", False, False, False, False),
        ("R:resolved A:resolved", False, False, False, False),
        ("R:withdrawn", False, False, False, False),
        ("P:refuted A:disagree", True, True, False, False),
        ("R:resolved A:partial A:resolved", False, True, True, False),
        ("P:refuted A:accepted_risk", False, False, False, True),
    ],
)
def test_what_a_history_of_marks_means(history, is_open, stands, unverified, awaits_person):
    made = finding(history)
    assert marks.is_open(made) == is_open
    assert marks.stands(made) == stands
    assert marks.is_unverified(made) == unverified
    assert marks.awaits_person(made) == awaits_person


def test_only_a_gates_block_stands():
    assert not marks.stands(finding(severity="WARN"))
    assert not marks.stands(finding(is_gate=False))


@pytest.mark.parametrize("mark", marks.MARKS)
def test_a_mark_without_what_it_needs_is_refused(mark):
    free = ("agree", "partial", "disagree", "resolved")
    if mark in free:
        assert marks.apply_mark(finding(), mark.upper(), WHO["P"], "").mark == mark
        return
    with pytest.raises(XreviewError) as refusal:
        marks.apply_mark(finding(), mark, WHO["P"], "", note=" ", ref=" ")
    assert refusal.value.code == ("ref_required" if mark == "debt" else "note_required")


def test_undo_keeps_the_history_and_leaves_the_marks_of_others():
    made = marks.undo_mark(finding("A:agree P:refuted"), WHO["P"])
    assert (made.mark, [entry.undone for entry in made.history]) == ("agree", [False, True])
    for history, who in (("R:withdrawn", "P"), ("P:refuted", "A"), ("", "P")):
        with pytest.raises(XreviewError):
            marks.undo_mark(finding(history), WHO[who])


@pytest.mark.parametrize(
    ("said", "blocked", "verdict"),
    [(["PASS"], False, "PASS"), (["PASS"], True, "FAIL"), (["PASS", "FAIL"], False, "FAIL")],
)
def test_the_worst_word_wins(said, blocked, verdict):
    assert gate.decide(said, [finding()] if blocked else [], str)[0] == verdict


@pytest.mark.parametrize(
    ("made", "findings", "problems", "basis", "holds"),
    [
        (task(""), [], [], "unreviewed", False),
        (task("P"), [], [], "pass", True),
        (task("PF"), [], [], "failed", False),
        (task("P", digest="before"), [], [], "stale", False),
        (task("P"), [finding("A:refuted")], [], "block_stands", False),
        (task("P"), [finding("P:refuted")], [], "pass", True),
        (task("P"), [], ["broken seal"], "receipt_invalid", False),
        (task("FFF"), [], [], "escalated", False),
        (task("FFFo"), [finding("A:refuted")], [], "override", True),
        (task("Fo", digest="before"), [], [], "failed", False),
        (task("F", required=False), [], [], "not_required", True),
        (
            replace(task("P"), failed_checks=gate.FailedChecks("now", "x")),
            [],
            [],
            "checks_failed",
            False,
        ),
    ],
)
def test_the_gates_condition(made, findings, problems, basis, holds):
    condition = gate_condition(made, findings, "now", problems, WorkFacts())
    assert (condition.basis, condition.holds, condition.fix is None) == (basis, holds, holds)


def test_the_other_two_conditions():
    assert checkpoint_condition([], [], [], str).holds
    assert not checkpoint_condition([], [], ["dead without a sandbox"], str).holds
    assert not checkpoint_condition(["left"], [], [], str).holds
    assert not checkpoint_condition([], ["running without a sandbox"], [], str).holds
    assert findings_condition([finding(severity="INFO"), finding("A:debt")], str).holds
    assert not findings_condition([finding("P:agree", "WARN")], str).holds


@pytest.mark.parametrize(
    ("rounds", "over"),
    [
        ("s", False),
        ("ss", True),
        ("sm", False),
        ("sms", False),
        ("sa", False),
        ("saa", False),
        ("saaa", True),
        ("mmmmm", True),
    ],
)
def test_a_debate_ends_after_two_still_rounds_or_five(rounds, over):
    """s: nobody moves. m: the reviewer moves. a: the author has come to agree."""
    thread = tuple(
        Exchange("", WHO["A"], "agree" if kind == "a" else None, "", "", "", "stands", kind == "m")
        for kind in rounds
    )
    assert bool(debate.stalemate(replace(finding(), debate=thread))) == over


def test_a_debate_that_is_over_is_refused_unless_the_reviewer_gave_way():
    still = Exchange("", WHO["A"], None, "", "", "", "stands", False)
    with pytest.raises(XreviewError, match="neither side moved"):
        debate.require_debatable(replace(finding(), debate=(still, still)), "r")
    won = replace(finding(), debate=(*[still] * 4, replace(still, status="withdrawn")))
    assert debate.stalemate(won) is debate.stalemate(finding()) is None


@pytest.mark.parametrize(
    ("history", "is_gate", "text", "in_inbox"),
    [
        ("", True, "open", True),
        ("A:agree", False, "agree", True),
        ("A:agree", True, "agree", True),
        ("A:refuted", True, "refuted, still blocks", True),
        ("A:refuted", False, "refuted", False),
        ("A:debt", False, "debt", True),
        ("P:debt", True, "debt", False),
        ("P:resolved", True, "resolved, unverified", False),
        ("R:withdrawn A:resolved", True, "resolved, unverified", False),
        ("R:resolved", True, "resolved", False),
    ],
)
def test_what_is_in_the_inbox(history, is_gate, text, in_inbox):
    found = finding(history, is_gate=is_gate)
    assert (marks.mark_text(found), marks.in_inbox(found)) == (text, in_inbox)


def test_marks_are_undone_one_by_one_and_an_unknown_one_is_refused():
    once = marks.undo_mark(finding("A:agree A:refuted"), WHO["A"])
    assert (once.mark, marks.undo_mark(once, WHO["A"]).mark) == ("agree", None)
    with pytest.raises(XreviewError, match="Unknown mark"):
        finding("A:fine")


def test_only_an_open_task_that_has_escalated_waits_for_a_person():
    assert gate.escalating_round(task("FFF")).review_id == "r2"
    assert gate.escalating_round(task("FF")) is None
    assert gate.escalating_round(replace(task("FFF"), status="abandoned")) is None
    with pytest.raises(XreviewError, match="needs no grant"):
        gate.require_grant_allowed(task("FF"))


def test_failed_checks_count_only_against_the_content_that_they_ran_on():
    failed = replace(task("P"), failed_checks=gate.FailedChecks("earlier", "pytest failed."))
    met = gate_condition(failed, [], "now", [], WorkFacts())
    assert (met.holds, met.items) == (True, ("r0",))
    assert gate_condition(task("F"), [], "now", [], WorkFacts()).fix == "xreview finish"


@pytest.mark.parametrize(
    ("elsewhere", "own", "phase", "fails"),
    [
        ("FFF", "", "escalated", 3),
        ("FFF", "P", "escalated", 3),
        ("FF", "F", "escalated", 3),
        ("FFF", "g", "failed", 3),
        ("FFFo", "", "failed", 3),
        ("FFFg", "F", "escalated", 4),
        ("FFPF", "", "failed", 1),
    ],
)
def test_an_outside_block_brings_its_fails_along(elsewhere, own, phase, fails):
    later = tuple(replace(event, at="later") for event in task(own).events)
    brought = tuple(gate.failing_run(task(elsewhere)))
    state = gate.gate_state(replace(task(""), events=later, outside_events=brought))
    assert (state.phase, state.fails) == (phase, fails)


def test_a_later_pass_on_other_content_leaves_this_contents_verdict():
    elsewhere = task("P", "other").events
    for history, basis in (("P", "pass"), ("PF", "failed"), ("", "stale")):
        both = replace(task(history), events=(*task(history).events, *elsewhere))
        assert gate_condition(both, [], "now", [], WorkFacts()).basis == basis


def test_a_later_fail_takes_back_what_a_pass_vouched_for():
    assert [gate.accepted_digests(task(h)) for h in ("FP", "PF", "Fo")] == [{"now"}, set(), {"now"}]
