"""Claude's `usage` leaves out the small models that it calls on the side."""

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
