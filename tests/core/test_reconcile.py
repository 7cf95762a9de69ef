"""Applying a reviewer's answer to earlier findings."""

import pytest
from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.answers import ReportedFinding
from xreview_tui.core.findings import Citation, Exchange
from xreview_tui.core.reconcile import MemberReport, TurnContext, reconcile

TITLE = "Token never expires"
EDITED = {"digest": "two"}
ELSEWHERE = {"review": "other", "digest": "two"}


def said(status="new", name=None, member="main", severity="BLOCK", title=TITLE, why="", **place):
    claim = ReportedFinding(id=name, status=status, severity=severity, title=title, explanation=why)
    return MemberReport(member, member, claim, Citation(**{"file": "a.py", "line": 3} | place))


def turn(review="r", digest="one", is_gate=True, members=("main",), **fields):
    return TurnContext(review, is_gate, digest, "1", members=frozenset(members), **fields)


def after(mark, report, by="agent", **changes):
    (known,) = reconcile([], [said()], turn())
    if mark:
        known = marks.apply_mark(known, mark, Actor(by), "", "why", "REF")
    return next(iter(reconcile([known], [report], turn(**changes))), known)


@pytest.mark.parametrize(
    ("mark", "report", "changes", "expected"),
    [
        (None, said("fixed", "F-01"), {"digest": "two"}, "resolved"),
        (None, said("fixed", "F-01"), {}, None),
        (None, said("withdrawn", "f1"), {}, "withdrawn"),
        ("resolved", said("stands", "F-01"), {"digest": "two"}, None),
        ("resolved", said(), {"digest": "two"}, None),
        ("refuted", said("stands", "F-01"), {}, "refuted"),
        ("debt", said("stands", "F-01"), {}, "debt"),
        (None, said("fixed", "r/F-01"), {"review": "other", "digest": "two"}, "resolved"),
        (None, said("fixed", "F-01"), {"review": "other", "digest": "two"}, None),
        (None, said("withdrawn", "r/F-01"), {"review": "other"}, None),
        ("refuted", said("withdrawn", "r/F-01"), {"review": "other"}, "withdrawn"),
        (
            None,
            said("fixed", "r/F-01"),
            {"review": "other", "digest": "two", "is_gate": False},
            None,
        ),
    ],
)
def test_what_a_later_answer_does_to_a_mark(mark, report, changes, expected):
    result = after(mark, report, **changes)
    assert (result.key, result.mark) == ("r/F-01", expected)


def test_needless_white_space_is_no_edit():
    spaced = {"digest": "two", "same_content": frozenset({"one"})}
    assert then(raised(), said("fixed", "F-01"), **spaced).mark is None
    assert then(raised(), said("withdrawn", "r/F-01"), review="other", **spaced).mark is None
    moved = then(
        raised(), said("stands", "F-01", severity="INFO", line=4, anchor="exact"), **spaced
    )
    assert (moved.severity, moved.citation.line) == ("BLOCK", 4)
    fixed = then(raised(), said("fixed", "F-01"), digest="three")
    assert then(fixed, looked_at="2", **spaced).mark is None


@pytest.mark.parametrize(
    ("before", "by", "later", "waits"),
    [
        ("refuted", "agent", None, True),
        ("out_of_scope", "agent", None, True),
        ("withdrawn", "agent", None, True),
        ("refuted", "agent", "refuted", True),
        ("disagree", "agent", "refuted", True),
        ("refuted", "agent", "resolved", True),
        ("agree", "agent", "refuted", False),
        ("disagree", "person", "refuted", False),
    ],
)
def test_what_the_reviewer_upholds_against_an_agent_waits_for_a_person(before, by, later, waits):
    found = marks.apply_mark(raised(said(severity="WARN")), before, Actor(by), "1", "why")
    assert not marks.awaits_person(found)
    found = then(found, said("stands", "F-01", severity="WARN"))
    if later:
        found = marks.apply_mark(found, later, Actor(by), "2", "why")
    assert marks.in_inbox(found) is waits
    assert not marks.in_inbox(then(found, said("withdrawn", "F-01")))


def test_a_finding_is_not_softened_without_new_evidence():
    softer = said("stands", "F-01", severity="INFO")
    assert after(None, softer).severity == "BLOCK"
    assert after(None, softer, debated="r/F-01").severity == "INFO"
    assert after(None, softer, digest="two").severity == "INFO"


def test_an_objection_under_an_unknown_id_is_kept_as_new():
    (raised,) = reconcile([], [said("stands", "F-09")], turn())
    assert (raised.id, raised.mark) == ("F-01", None)


def test_a_panels_findings_are_grouped_by_place_and_problem():
    panel = turn(members="ab")
    reports = [
        said(member="a", severity="WARN"),
        said(member="b", title="The token never expires at all", line=4),
        said(member="b", title="Secret written to the log"),
        said(member="b", line=90),
    ]
    grouped, *others = reconcile([], reports, panel)
    assert (grouped.severity, [s.member for s in grouped.sources], len(others)) == (
        "BLOCK",
        ["a", "b"],
        2,
    )
    (half,) = reconcile([grouped], [said("withdrawn", "F-01", "a")], panel)
    assert half.mark is None
    assert reconcile([half], [said("withdrawn", "F-01", "b")], panel)[0].mark == "withdrawn"
    split = [said("fixed", "F-01", "a"), said("stands", "F-01", "b")]
    assert reconcile([grouped], split, turn(digest="two", members="ab"))[0].mark is None


def raised(*reports, **context):
    (found,) = reconcile([], list(reports) or [said()], turn(**context))
    return found


def then(known, *reports, **context):
    changed = {found.key: found for found in reconcile([known], list(reports), turn(**context))}
    return changed.get(known.key, known)


def raised_by_two():
    return raised(said(member="a"), said(member="b"), members="ab")


@pytest.mark.parametrize("retreat", ["fixed", "withdrawn"])
@pytest.mark.parametrize("order", [1, -1])
def test_where_members_differ_the_doubter_wins(retreat, order):
    reports = [said(retreat, "F-01", "a"), said("stands", "F-01", "b")][::order]
    found = then(raised(said(member="a"), members="ab"), *reports, members="ab", **EDITED)
    assert (found.mark, found.sources[0].withdrawn) == (None, False)


def test_silence_changes_nothing():
    assert reconcile([raised()], [], turn(**EDITED)) == []


@pytest.mark.parametrize(
    ("known", "report", "context", "new_key"),
    [
        (raised(), said("new", "F-01", title="Another"), {}, "r/F-02"),
        (raised(), said("stands", None, title="Another"), {}, "r/F-02"),
        (raised(), said(line=50), {}, "r/F-02"),
        (raised(said(quote="a")), said(quote="b"), {}, "r/F-02"),
        (raised(), said(), {"review": "other"}, "other/F-01"),
        (replace(raised(), sources=()), said(), {}, "r/F-02"),
        (then(raised(), said("withdrawn", "F-01")), said(), {}, "r/F-02"),
    ],
    ids=["new", "no id", "line", "quote", "review", "a person's", "withdrawn"],
)
def test_an_objection_that_is_no_repeat_is_a_new_finding(known, report, context, new_key):
    assert [found.key for found in reconcile([known], [report], turn(**context))] == [new_key]


def test_what_a_reviewer_settled_is_not_settled_again():
    fixed = then(raised(), said("fixed", "F-01", why="It is checked now."), **EDITED)
    assert fixed.marks[-1].note == "It is checked now."
    assert then(fixed, said("withdrawn", "F-01"), **EDITED) == fixed
    assert then(raised(), said("fixed", "F-01"), **EDITED).marks[-1].note == TITLE
    assert (
        then(raised(), said("withdrawn", "F-01", why="I misread.")).marks[-1].note == "I misread."
    )


@pytest.mark.parametrize(
    ("context", "mark"),
    [
        ({}, None),
        ({"whole": False}, None),
        ({"review": "other"}, None),
        ({"review": "other", "whole": False}, "resolved"),
        ({"looked_at": "0"}, "resolved"),
        ({"digest": "three"}, "resolved"),
    ],
)
def test_a_confirmed_fix_lapses_when_the_faulty_content_is_seen_again(context, mark):
    fixed = then(raised(), said("fixed", "F-01"), **EDITED)
    assert then(fixed, **{"looked_at": "2"} | context).mark == mark


def test_other_dispositions_do_not_lapse():
    withdrawn = then(raised(), said("withdrawn", "F-01"))
    claimed = marks.apply_mark(raised(), "resolved", Actor("person"), "1")
    assert [then(found, looked_at="2") for found in (withdrawn, claimed)] == [withdrawn, claimed]


@pytest.mark.parametrize(
    ("first", "context", "mark"),
    [
        ({"whole": False}, {"whole": False, **EDITED}, "resolved"),
        ({"whole": False}, ELSEWHERE, None),
        ({"whole": False}, {"rewritten": frozenset({"r/F-01"}), **ELSEWHERE}, "resolved"),
        ({}, {"whole": False, "rewritten": frozenset({"r/F-01"}), **ELSEWHERE}, None),
        ({"is_gate": False}, {"is_gate": False, **EDITED}, "resolved"),
    ],
)
def test_only_a_reviewer_that_can_see_an_edit_confirms_a_fix(first, context, mark):
    assert then(raised(**first), said("fixed", "r/F-01"), **context).mark == mark


def test_a_look_at_a_part_does_not_move_the_digest_in_which_a_finding_stood():
    report = said("stands", "r/F-01")
    assert then(raised(), report, whole=False, **ELSEWHERE).content_digest == "one"
    assert then(raised(), report, **ELSEWHERE).content_digest == "two"


@pytest.mark.parametrize(
    ("was_gate", "is_gate", "severity", "expected"),
    [
        (False, True, "BLOCK", True),
        (False, True, "WARN", False),
        (False, False, "BLOCK", False),
        (True, False, "WARN", True),
    ],
)
def test_advice_becomes_a_gate_s_finding_once_a_gate_blocks_on_it(
    was_gate, is_gate, severity, expected
):
    report = said("stands", "F-01", severity=severity)
    assert then(raised(is_gate=was_gate), report, is_gate=is_gate).gate is expected


@pytest.mark.parametrize(
    ("known", "member", "context"),
    [
        (raised(), "main", {"is_gate": False}),
        (raised_by_two(), "a", {"members": "ab"}),
        (raised(said(member="a")), "b", {"members": "ab"}),
    ],
    ids=["advice", "one of two", "another member"],
)
def test_only_its_sole_source_softens_a_finding(known, member, context):
    softer = said("stands", "F-01", member, "INFO")
    assert then(known, softer, **context, **EDITED).severity == "BLOCK"


@pytest.mark.parametrize(
    ("anchor", "context", "line"),
    [("exact", EDITED, 9), ("exact", {}, 3), ("quote_missing", EDITED, 3)],
)
def test_a_finding_moves_when_it_is_found_again_after_an_edit(anchor, context, line):
    report = said("stands", "F-01", line=9, anchor=anchor)
    assert then(raised(), report, **context).citation.line == line


def test_a_member_withdraws_for_those_who_are_not_there():
    alone = then(raised_by_two(), said("withdrawn", "F-01", "a"), members="a")
    later = then(raised_by_two(), said("withdrawn", "r/F-01", "a"), members="ab", **ELSEWHERE)
    assert (alone.mark, later.mark) == ("withdrawn", "withdrawn")


def test_a_debated_finding_may_be_withdrawn_by_a_later_review():
    exchange = Exchange("", Actor("agent"), None, "It is rare.", "main", "No.", "stands", False)
    argued = replace(raised(), debate=(exchange,))
    assert then(argued, said("withdrawn", "r/F-01"), review="other").mark == "withdrawn"


def test_no_reviewer_withdraws_a_person_s_finding():
    assert then(replace(raised(), sources=()), said("withdrawn", "F-01")).mark is None


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (said(member="a"), said(member="b", file="b.py")),
        (said(member="a"), said(member="a")),
        (said(member="a", title="The one and the"), said(member="b", title="The two and the")),
    ],
    ids=["file", "one member", "other words"],
)
def test_different_problems_are_not_grouped(first, second):
    assert len(reconcile([], [first, second], turn(members="ab"))) == 2


@pytest.mark.parametrize(
    ("first", "second", "title"),
    [
        (("WARN", TITLE), ("BLOCK", f"{TITLE}!"), f"{TITLE}! / {TITLE}"),
        (("BLOCK", TITLE), ("WARN", f"{TITLE}!"), TITLE),
        (("WARN", TITLE), ("BLOCK", TITLE), TITLE),
    ],
)
def test_a_group_loses_no_member_s_words(first, second, title):
    found = raised(said("new", None, "a", *first), said("new", None, "b", *second), members="ab")
    assert (found.title, second[1] in found.explanation) == (title, first[1] != second[1])


@pytest.mark.parametrize("retreat", ["fixed", "withdrawn"])
def test_a_reviewer_that_takes_back_its_retreat_is_believed(retreat):
    (known,) = reconcile([], [said()], turn())
    (settled,) = reconcile([known], [said(retreat, "F-01")], turn(**EDITED))
    objection = [said("stands", "F-01")]
    (again,) = reconcile([settled], objection, turn(**EDITED))
    assert again.key == "r/F-01" and marks.stands(again) and not again.sources[0].withdrawn
    # A word on the snapshot from before the fix says nothing of the fix.
    assert bool(reconcile([settled], objection, turn())) == (retreat == "withdrawn")
