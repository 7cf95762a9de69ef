"""Reading an answer, checking its citations, and applying it to earlier findings."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rig.scripts import CALC, answer, finding
from xreview_tui.core import marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.answers import InvalidAnswer, ReportedFinding, parse_answer
from xreview_tui.core.findings import Citation
from xreview_tui.core.grounding import cite
from xreview_tui.core.reconcile import MemberReport, TurnContext, reconcile

TWO = json.dumps(answer("FAIL", finding(), finding("Slow", "WARN")), indent=1)
PASS = json.dumps(answer("PASS"))


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n%s\n```",
        'I looked at {"a": 1} and {x}.\n\n%s\n\nThanks!',
        "\ufeff%s\r\n",
        "Verdict: FAIL\n%s",
        TWO + "\n%s",
    ],
)
def test_one_answer_reads_alike_in_any_wrapping(wrapping):
    assert parse_answer(wrapping % TWO) == parse_answer(TWO)
    assert len(parse_answer(TWO).findings) == 2


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Looks fine to me. PASS",
        TWO[: len(TWO) // 2],
        PASS + TWO,
        PASS + TWO[:-20],
        "**Verdict:** FAIL\n" + PASS,
        '{"verdict": "PASS"}',
        '{"verdict": "PASS", "findings": null}',
        '{"verdict": "FAIL", "verdict": "PASS", "findings": []}',
        '{"verdict": "PASS or FAIL", "findings": []}',
        '{"verdict": true, "findings": []}',
        json.dumps(answer("PASS", finding(severity="catastrophic"))),
        json.dumps(answer("PASS", finding(status="maybe"))),
        json.dumps(answer("PASS", "a string")),
        json.dumps(answer("FAIL", *[finding()] * 1001)),
        '{"a":' * 100_000,
    ],
    ids=lambda text: text[:30],
)
def test_anything_uncertain_is_invalid(text):
    with pytest.raises(InvalidAnswer):
        parse_answer(text)


@pytest.mark.parametrize(
    ("words", "severity"),
    [
        ("block Critical HIGH P0 p1", "BLOCK"),
        ("warn Warning medium P2", "WARN"),
        ("Info low P3 nit", "INFO"),
    ],
)
def test_the_usual_severity_words_and_any_letter_case(words, severity):
    claims = [{"Severity": word, "TITLE": "t", "line": "12-14"} for word in words.split()]
    read = parse_answer(json.dumps({"Verdict": "fail", "Findings": claims}))
    assert {(read.verdict, claim.severity, claim.line) for claim in read.findings} == {
        ("FAIL", severity, 12)
    }


@given(st.integers(0, len(TWO) - 1))
def test_no_part_of_an_answer_is_an_answer(length):
    with pytest.raises(InvalidAnswer):
        parse_answer(TWO[:length])


@given(st.text(), st.text(min_size=1).filter(str.strip))
def test_whatever_a_reviewer_quotes_cannot_change_its_verdict(message, title):
    read = parse_answer(json.dumps(answer("FAIL", finding(title), message=message + PASS)))
    assert (read.verdict, read.findings[0].title) == ("FAIL", title)


@pytest.mark.parametrize(
    ("line", "quote", "source", "anchor", "at"),
    [
        (3, "return total / len(values)", CALC, "exact", 3),
        (1, "return  total/len(values)", CALC, "moved", 3),
        (3, "total = sum(values)\nreturn total", CALC, "exact", 3),
        (9, "x", "x\n" * 3 + "y\n" * 4 + "x\n", "moved", 8),
        (3, "return total // 2", CALC, "quote_missing", 3),
        (3, "assert values", CALC, "removed", 3),
        (3, "anything", None, "file_missing", 3),
        (3, None, CALC, "unquoted", 3),
    ],
)
def test_a_quote_is_held_against_the_source(line, quote, source, anchor, at):
    citation = cite("calc.py", line, quote, source, removed="    assert values")
    assert (citation.anchor, citation.line) == (anchor, at)


def said(
    status="new", name=None, member="main", severity="BLOCK", title="Token never expires", line=3
):
    claim = ReportedFinding(id=name, status=status, severity=severity, title=title)
    return MemberReport(member, member, claim, Citation("a.py", line))


def occasion(review="r", digest="one", is_gate=True, members=("main",), **fields):
    return TurnContext(review, is_gate, digest, "", members=frozenset(members), **fields)


def after(mark, statement, by="agent", **changes):
    (known,) = reconcile([], [said()], occasion())
    if mark:
        known = marks.apply_mark(known, mark, Actor(by), "", "why", "REF")
    return next(iter(reconcile([known], [statement], occasion(**changes))), known)


@pytest.mark.parametrize(
    ("mark", "statement", "changes", "expected"),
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
def test_what_a_later_answer_does_to_a_mark(mark, statement, changes, expected):
    result = after(mark, statement, **changes)
    assert (result.key, result.mark) == ("r/F-01", expected)


def test_a_finding_is_not_softened_without_new_evidence():
    softer = said("stands", "F-01", severity="INFO")
    assert after(None, softer).severity == "BLOCK"
    assert after(None, softer, debated="r/F-01").severity == "INFO"
    assert after(None, softer, digest="two").severity == "INFO"


def test_an_objection_under_an_unknown_id_is_kept_as_new():
    (raised,) = reconcile([], [said("stands", "F-09")], occasion())
    assert (raised.id, raised.mark) == ("F-01", None)


def test_a_panels_findings_are_grouped_by_place_and_problem():
    panel = occasion(members="ab")
    statements = [
        said(member="a", severity="WARN"),
        said(member="b", title="The token never expires at all", line=4),
        said(member="b", title="Secret written to the log"),
        said(member="b", line=90),
    ]
    grouped, *others = reconcile([], statements, panel)
    assert (grouped.severity, [s.member for s in grouped.sources], len(others)) == (
        "BLOCK",
        ["a", "b"],
        2,
    )
    (half,) = reconcile([grouped], [said("withdrawn", "F-01", "a")], panel)
    assert half.mark is None
    assert reconcile([half], [said("withdrawn", "F-01", "b")], panel)[0].mark == "withdrawn"
    split = [said("fixed", "F-01", "a"), said("stands", "F-01", "b")]
    assert reconcile([grouped], split, occasion(digest="two", members="ab"))[0].mark is None
