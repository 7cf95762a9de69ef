"""Whose review it is, to an agent."""

import os

import pytest

from xreview_tui.core.actors import Actor, Owner, ProcessId
from xreview_tui.core.views import ReviewView
from xreview_tui.runtime.caller import Caller
from xreview_tui.runtime.identity import identify
from xreview_tui.workflow.queries.owners import is_someone_elses

ALIVE, GONE = identify(os.getpid()), ProcessId(os.getpid(), "long ago")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"owner": Caller(Actor("person")).owner()}, True),
        ({"owner": Owner("gemini", "mine"), "taken_over": True}, True),
        ({"owner": Owner("gemini", "mine", ALIVE)}, False),
        ({"owner": Owner("gemini", "other", ALIVE)}, True),
        ({"owner": Owner("gemini", "other", GONE)}, False),
        ({"owner": Owner("kimi", None, ALIVE)}, True),
        ({"owner": Owner("kimi"), "orphan": True}, False),
        ({"owner": Owner(None, None, ALIVE)}, False),
        ({"foreign": True}, False),
    ],
)
def test_a_review_is_someone_elses_only_where_that_is_known(fields, expected):
    view = ReviewView(review_id="r", state="answered", workspace="", **fields)
    caller = Caller(Actor("agent", "gemini"), ("gemini",), "mine")
    assert is_someone_elses(view, caller) == expected
