"""Who may review, when an attempt counts, and what its signs of life mean."""

import pytest
from msgspec.structs import replace

from xreview_tui.core.actors import Actor, Owner, ProcessId, require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.family_rule import FamilyRule, Reviewer, model_faults, objection
from xreview_tui.core.states import orphan_reason, running_state

GATE = FamilyRule(("anthropic",), gate=True)
ADVICE = replace(GATE, gate=False)


def reviewer(family, pool="own", **fields):
    return Reviewer(name="r", cli="codex", command=(), family=family, pool=pool, **fields)


@pytest.mark.parametrize(
    ("who", "rule", "code"),
    [
        (reviewer("openai"), GATE, None),
        (reviewer(None), GATE, "unknown_family"),
        (reviewer(None), ADVICE, None),
        (reviewer("anthropic"), ADVICE, "same_family"),
        (reviewer("openai", pool="claude"), ADVICE, "same_family"),
        (reviewer("anthropic"), replace(ADVICE, allow_same_family=True), None),
        (reviewer("anthropic"), replace(GATE, allow_same_family=True), "same_family"),
        (reviewer("scripted"), GATE, "scripted_reviewer"),
        (reviewer("scripted"), ADVICE, None),
        (reviewer("scripted"), replace(GATE, demo=True), None),
    ],
)
def test_who_may_be_launched(who, rule, code):
    assert getattr(objection(who, rule), "code", None) == code


@pytest.mark.parametrize(
    ("who", "model", "rule", "outcome"),
    [
        (reviewer("openai"), "gpt-5", GATE, None),
        (reviewer("openai"), "claude-5", ADVICE, "same_family"),
        (reviewer("anthropic"), "claude-5", ADVICE, "same_family"),
        (reviewer("anthropic"), "claude-5", replace(ADVICE, allow_same_family=True), None),
        (reviewer("anthropic"), "claude-5", replace(GATE, allow_same_family=True), "same_family"),
        (reviewer("openai"), "claude-5", replace(ADVICE, allow_same_family=True), "same_family"),
        (reviewer("openai"), "scripted", GATE, "model_mismatch"),
        (reviewer("openai"), "scripted", ADVICE, None),
        (reviewer("openai"), "scripted", replace(GATE, demo=True), None),
        (reviewer("openai"), "mystery", GATE, "model_mismatch"),
        (reviewer("openai"), "mystery", ADVICE, None),
        (reviewer("openai", family_stated=True), "mystery", GATE, None),
        (reviewer("openai", model="gpt-5"), "gpt-5-mini", GATE, "model_mismatch"),
        (reviewer("openai", model="gpt-5"), "gpt-5-2026-01-01", GATE, None),
        (reviewer("openai", model="gpt-5"), None, GATE, None),
    ],
)
def test_the_model_that_really_answered_is_held_to_the_rule(who, model, rule, outcome):
    faults = model_faults(who, [model] if model else [], rule)
    assert [fault.outcome for fault in faults] == ([outcome] if outcome else [])


@pytest.mark.parametrize(
    ("beat_age", "silence", "state"),
    [
        (None, 1, "starting"),
        (1, None, "starting"),
        (1, 1, "active"),
        (1, 60, "quiet"),
        (9, None, "stuck"),
    ],
)
def test_signs_of_life(beat_age, silence, state):
    assert running_state(beat_age, silence, quiet_after=60) == state


@pytest.mark.parametrize(
    ("state", "idle", "owner_gone", "damage", "word"),
    [
        ("quiet", 99, True, "damaged", None),
        ("answered", 0, False, None, None),
        ("answered", 0, False, "damaged", "damaged"),
        ("dead", 0, False, None, "died"),
        ("answered", 60, False, None, "untouched"),
        ("answered", 0, True, None, "gone"),
    ],
)
def test_what_is_an_orphan(state, idle, owner_gone, damage, word):
    reason = orphan_reason(state, idle, 60, owner_gone, damage)
    assert word in reason if word else reason is None


def test_an_owner_is_its_session_or_else_its_process():
    one, two = ProcessId(1, "a"), ProcessId(2, "b")
    assert Owner("claude", "s", one).same_as(Owner("claude", "s", two))
    assert not Owner("claude", "s", one).same_as(Owner("claude", "t", one))
    with_session, without = Owner("claude", "s", one), Owner("claude", None, one)
    assert with_session.same_as(without) and without.same_as(with_session)


def test_an_agent_is_refused_a_person_s_decision():
    require_person(Actor("person"), "decide")
    with pytest.raises(XreviewError, match="Only a person may decide"):
        require_person(Actor("agent"), "decide")
