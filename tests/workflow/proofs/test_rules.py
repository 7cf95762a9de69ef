"""Which edits are allowed, what runs show, and what a proof does to a finding."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from xreview_tui.core import marks
from xreview_tui.core.actors import Actor
from xreview_tui.core.answer_parsing import InvalidAnswer, parse_proposal
from xreview_tui.core.answers import Edit, ReportedFinding
from xreview_tui.core.budget import DailyUse
from xreview_tui.core.findings import Citation, Finding, Source
from xreview_tui.core.proofs import Proof, Run
from xreview_tui.core.reconcile import MemberReport, TurnContext, reconcile
from xreview_tui.snapshot.merge import Conflict, merge
from xreview_tui.workflow.proofs.rules import evidence, proposals, refining
from xreview_tui.workflow.proofs.rules.outcomes import replaces
from xreview_tui.workflow.proofs.rules.proposals import RefusedEdit

AGENT, PERSON, REVIEWER = Actor("agent"), Actor("person"), Actor("reviewer", "codex")
PROVED = Proof(outcome="proved", by="codex", at="1", content_digest="old", failing=True)
FINDING = Finding(
    review_id="r",
    id="F-01",
    severity="BLOCK",
    title="t",
    raised_by=REVIEWER,
    raised_at="0",
    gate=True,
    content_digest="old",
    sources=(Source("main", "codex", "BLOCK", "t", ""),),
    proof=PROVED,
)


def run(code):
    return Run("run", "cmd", code, problem="it did not finish" if code is None else "")


def test_what_counts_as_a_test():
    tests = "tests/a.py test_a.py a_test.go src/a.test.ts a.spec.js FooTest.java t/a.t test.c"
    others = "app.py latest.py contest/a.py attestation.py tests/conftest.py pytest.py Makefile"
    others += " src/pkg/spec.py src/t/util.py"
    assert [path for path in tests.split() if not proposals.is_plain_test(path)] == []
    assert [path for path in others.split() if proposals.is_plain_test(path)] == []


@pytest.mark.parametrize("path", ["/etc/x", "../x", "a/../../x", "~/x", ".", "", "a\0b", "a\nb"])
def test_a_path_stays_in_the_project(path):
    with pytest.raises(RefusedEdit):
        proposals.checked_path(path)


@pytest.mark.parametrize(
    "path", ["tests/Test_A.py", "tests/test_b.py", "pyproject.toml", "web/vitest.config.ts"]
)
def test_a_fix_may_not_touch_its_judge(path):
    with pytest.raises(RefusedEdit):
        proposals.fix_flags([path], ["tests/test_a.py"], "pytest tests/test_b.py")


def test_a_fix_that_changes_another_test_is_flagged():
    (flag,) = proposals.fix_flags(["app.py", "tests/test_c.py"], ["tests/test_a.py"], "pytest")
    assert "tests/test_c.py" in flag


def test_an_edit_keeps_a_files_bom_line_endings_and_foreign_bytes():
    data = b"\xef\xbb\xbfa\r\nb\r\n\xe9\r\n"
    assert proposals.edited(data, Edit("f", "a\nb", "a\nc")) == data.replace(b"b\r", b"c\r")


@pytest.mark.parametrize("data", [None, b"b", b"aa aa", b"aaa"])
def test_old_must_occur_exactly_once(data):
    with pytest.raises(RefusedEdit):
        proposals.edited(data, Edit("f", "aa", "x"))


def test_a_masked_line_may_stay_and_may_not_spread():
    line = b"KEY = 'ghp_*masked:ab12***'\n"
    assert not proposals.adds_a_mask(line, b"a\n" + line)
    assert proposals.adds_a_mask(line, line * 2) and proposals.adds_a_mask(line, b"MY_" + line)


def test_a_merge_takes_neighbouring_lines_and_refuses_the_same_one():
    assert merge(b"a\nb\nc\n", b"a\nB\nc\n", b"A\nb\nc\nd\n") == b"A\nB\nc\nd\n"
    for present in (b"a\nX\nc\n", b"a\nc\n", None):
        with pytest.raises(Conflict):
            merge(b"a\nb\nc\n", b"a\nB\nc\n", present)
    for present in (b"a\ntheirs\n", b"A\n"):
        with pytest.raises(Conflict):
            merge(b"a\n", b"a\nours\n", present)
    assert merge(b"*masked:\n", b"*masked:\nours\n", b"password\n") == b"password\nours\n"


@given(st.lists(st.sampled_from(["same", "ours", "theirs", "drop"]), max_size=12))
def test_a_merge_keeps_both_sides_and_can_be_undone(fates):
    def version(*sides):
        lines = (
            f"{n} {fate if fate in sides else ''}\n-{n}\n"
            if fate != "drop" or fate not in sides
            else f"-{n}\n"
            for n, fate in enumerate(fates)
        )
        return "".join(lines).encode()

    before, after, present = version(), version("theirs", "drop"), version("ours")
    merged = merge(before, after, present)
    assert merged == version("ours", "theirs", "drop") and merge(after, before, merged) == present


def test_an_answer_is_read_through_its_wrapping_and_refused_if_malformed():
    answer = {"message": "m", "command": "c", "test": [{"path": "p", "old": None, "new": " "}]}
    parsed = parse_proposal(f"Here:\n```json\n{json.dumps(answer)}\n```", with_test=True)
    assert parsed.verdict is None and parsed.proposal.test == (Edit("p", None, " "),)
    for broken in ('{"message": "m"}', '{"command": "c", "test": [{"path": 1}]}', '{"command": 1}'):
        with pytest.raises(InvalidAnswer):
            parse_proposal(broken, with_test=True)


@pytest.mark.parametrize("mark", ["resolved", "refuted", "withdrawn", "out_of_scope"])
def test_while_its_test_fails_only_a_person_marks_a_finding_settled(mark):
    by_agent = marks.apply_mark(FINDING, mark, AGENT, "2", "why")
    assert marks.needs_disposition(by_agent) and "its test fails" in marks.mark_text(by_agent)
    by_person = marks.apply_mark(by_agent, mark, PERSON, "3", "why")
    assert not marks.in_inbox(by_person) and not evidence.needs_retest(by_person)
    assert not marks.is_open(replace(by_agent, proof=replace(PROVED, failing=False)))


def said(finding, status, debated=None, severity="BLOCK"):
    reported = ReportedFinding(id="F-01", status=status, severity=severity, title="t")
    turn = TurnContext("r", True, "new", "5", debated, frozenset({"main"}))
    changed = reconcile([finding], [MemberReport("main", "codex", reported, Citation())], turn)
    return changed[0] if changed else finding


def test_while_its_test_fails_a_reviewer_can_only_withdraw_it_in_a_debate():
    assert said(FINDING, "fixed").mark is None and said(FINDING, "fixed", FINDING.key).mark is None
    assert said(FINDING, "withdrawn").mark is None
    assert said(FINDING, "stands", severity="INFO").severity == "BLOCK"
    withdrawn = said(FINDING, "withdrawn", FINDING.key)
    assert withdrawn.mark == "withdrawn" and not evidence.needs_retest(withdrawn)


def test_a_test_that_passes_resolves_its_finding_until_it_fails_or_a_reviewer_objects():
    passed = evidence.retested(FINDING, run(0), "new", "2")
    assert marks.mark_text(passed) == "resolved" and not marks.in_inbox(passed)
    assert marks.stands(evidence.retested(passed, run(1), "newer", "3"))
    objected = said(passed, "stands")
    assert marks.stands(evidence.retested(objected, run(0), "new", "6"))


@pytest.mark.parametrize(("code", "digest"), [(0, "old"), (None, "new"), (127, "new"), (1, "new")])
def test_no_other_run_resolves_it(code, digest):
    assert marks.stands(evidence.retested(FINDING, run(code), digest, "2"))


def test_only_another_proof_or_a_person_replaces_a_proof():
    weaker = replace(PROVED, outcome="not_reproduced", failing=False)
    assert not replaces(weaker, PROVED, AGENT)
    assert replaces(weaker, PROVED, PERSON) and replaces(PROVED, PROVED, AGENT)
    assert marks.stands(evidence.with_proof(FINDING, weaker, "2"))


def test_refine_takes_proved_findings_first_and_none_below_its_floor():
    doubted = replace(FINDING, id="F-02", proof=replace(PROVED, outcome="not_reproduced"))
    plain = replace(FINDING, id="F-03", proof=None)
    mild = replace(FINDING, id="F-04", severity="WARN")
    findings = [doubted, plain, mild]
    assert refining.to_settle(findings, "WARN") == [mild, plain, doubted]
    assert refining.to_settle(findings, "BLOCK") == [plain, doubted]


def test_a_budget_is_off_by_default_and_an_unreported_cost_is_not_shown_as_nothing():
    assert DailyUse(900, 900.0, None, None).spent_setting is None
    assert DailyUse(2, None, 3, 1.0).spent_setting is None
    assert DailyUse(3, None, 3, None).spent_setting == "budget.daily_attempts"
    assert DailyUse(1, 1.5, None, 1.0).spent_setting == "budget.daily_usd"
    assert "no cost reported" in str(DailyUse(2, None, None, 1.0))
