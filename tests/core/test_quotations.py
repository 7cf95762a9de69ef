"""Keeping the user's requests out of a reviewer's answer."""

from xreview_tui.core.quotations import unquoted

ASKED = ["Please make the mean of nothing zero, since our client insists on it.", "yes", "?" * 30]


def test_a_copied_run_goes_whatever_its_case_and_line_breaks():
    said = 'They wrote "Since our client\ninsists on it". It is not done.'
    assert unquoted(said, ASKED) == 'They wrote "[the developer\'s request]". It is not done.'


def test_a_reviewers_own_words_stay():
    said = "Yes, the mean of nothing should be zero."
    assert unquoted(said, ASKED) == said
