"""Reading an answer, and checking its citations."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rig.scripts import CALC, answer, finding
from xreview_tui.core.answer_parsing import InvalidAnswer, parse_answer, salvage
from xreview_tui.core.grounding import cite
from xreview_tui.core.remarks import anchor_text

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
@pytest.mark.slow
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
    citation = cite("calc.py", line, quote, source, "@@ -2 +1,0 @@\n-    assert values\n")
    assert (citation.anchor, citation.line) == (anchor, at)


def test_a_citation_keeps_what_was_claimed_and_the_lines_around_it():
    source = "".join(f"line {number};\n" for number in range(1, 21))
    moved = cite("a.py", 2, "line 12;", source)
    assert (moved.claimed_line, moved.excerpt_start, moved.excerpt.count("\n")) == (2, 7, 10)
    assert "cited as line 2" in anchor_text(moved)
    assert cite("a.py", None, "line 12;", source).line == 12
    assert cite("a.py", None, None, source).excerpt_start == 1
    assert [cite(None, 1, quote, source).anchor for quote in ("line 1;", None)] == [
        "file_missing",
        "unquoted",
    ]


def test_what_is_said_in_unknown_fields_is_kept():
    said = finding(explanation=None, body="It divides.", line_start=3, confidence=0.9, line="3-5")
    read = parse_answer(json.dumps(answer("FAIL", said, summary="One defect.")))
    assert read.message.endswith("summary: One defect.") and read.findings[0].end_line == 5
    assert read.findings[0].explanation == "body: It divides.\n\nline_start: 3\n\nconfidence: 0.9"


def test_what_can_be_made_out_in_a_broken_answer():
    assert [reported.title for reported in salvage(TWO[:-150]).findings] == [finding()["title"]]
    odd = salvage(json.dumps(answer("PASS", finding(None, "suggestion", status="open"))))
    assert "its severity: suggestion" in odd.findings[0].explanation and not odd.objects
    against = ('{"verdict": "request_changes"', "This must FAIL.", TWO[:60], '{"severity": "high"}')
    assert all(salvage(text).objects for text in against) and not salvage("Looks fine.").objects
