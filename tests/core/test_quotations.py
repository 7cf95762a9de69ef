"""Keeping the user's requests out of a reviewer's answer."""

from xreview_tui.core.answers import Answer, Edit, Proposal, ReportedFinding
from xreview_tui.core.quotations import unquoted, without_quotes

ASKED = ["Please make the mean of nothing zero, since our client insists on it.", "yes", "?" * 30]


def test_a_copied_run_goes_whatever_its_case_and_line_breaks():
    said = 'They wrote "Since our client\ninsists on it". It is not done.'
    assert unquoted(said, ASKED) == 'They wrote "[the developer\'s request]". It is not done.'


def test_a_reviewers_own_words_stay():
    said = "Yes, the mean of nothing should be zero."
    assert unquoted(said, ASKED) == said


def test_a_findings_test_does_not_quote_a_request():
    proof = Proposal("pytest", (Edit("test_a.py", None, f"# {ASKED[0]}\nassert 0\n"),))
    answer = Answer("FAIL", findings=(ReportedFinding(severity="WARN", title="t", proof=proof),))
    (test,) = without_quotes(answer, ASKED).findings[0].proof.test
    assert test.new == "# [the developer's request].\nassert 0\n"
