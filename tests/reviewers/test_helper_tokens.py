"""Claude's `usage` leaves out the small models that it calls on the side."""

import json

from tests.rig.scripts import answer
from xreview_tui.core.receipts import Usage
from xreview_tui.reviewers.claude_stream import ClaudeParser
from xreview_tui.runtime.live import LiveState
from xreview_tui.runtime.tally import Tally


def test_every_models_tokens_count_and_an_earlier_turns_do_not():
    main = {"inputTokens": 900, "cacheReadInputTokens": 100, "outputTokens": 80}
    models = {"claude-opus-5-6": main, "claude-haiku-4-5": {"inputTokens": 50, "outputTokens": 5}}
    result = {"type": "result", "usage": {"input_tokens": 600}, "modelUsage": models}
    tally = Tally(LiveState(turn=1, reviewer="claude", began=0, timeout_sec=1), "", frozenset(), ())
    tally.take(ClaudeParser().record(result))
    usage = tally.usage(before=Usage(400, 30))
    assert (usage.input_tokens, usage.output_tokens) == (650, 55)


def test_an_earlier_turn_without_a_running_total_is_not_counted_twice(project):
    first = project.start("r", author="codex")["attempts"][0]
    so_far = {"claude-opus-5-6": {"inputTokens": 1600, "outputTokens": 100}}
    result = {"type": "result", "subtype": "success", "is_error": False, "modelUsage": so_far}
    result["structured_output"] = answer("PASS")
    project.claude.plays([["stdout", json.dumps(result) + "\n"]])
    second = project.json("ask", "r", "--question", "Why?")["attempts"][-1]
    assert [attempt["usage"]["input_tokens"] for attempt in (first, second)] == [1000, 600]
