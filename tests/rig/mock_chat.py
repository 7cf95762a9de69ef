"""The two further protocols of the scripted model: OpenAI chat completions, and Gemini's.

`mock_model.py` serves them, and says what a turn may hold.
"""

import json

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 1200, 200, 80


def _pieces(turn):
    """The text in two halves, so that a client has to join them."""
    text = json.dumps(turn["verdict"]) if "verdict" in turn else turn.get("text", "")
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]


def chat_events(turn, request, serial):
    head = {"id": f"mock-{serial}", "object": "chat.completion.chunk", "created": 0}
    head["model"] = request.get("model")

    def chunk(delta, finish=None):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield chunk({"role": "assistant", "content": ""})
    for piece in _pieces(turn):
        yield chunk({"content": piece})
    for n, tool in enumerate(turn.get("tools", [])):
        function = {"name": tool["name"], "arguments": json.dumps(tool["input"])}
        call = {"index": n, "id": f"call_{serial}_{n}", "type": "function", "function": function}
        yield chunk({"tool_calls": [call]})
    if turn.get("stop") == "none":
        return
    ordinary = "tool_calls" if turn.get("tools") else "stop"
    yield chunk({}, "length" if turn.get("stop") == "max_tokens" else ordinary)
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
    }
    yield head | {"choices": [], "usage": usage}


def gemini_events(turn, model):
    parts = [{"text": piece} for piece in _pieces(turn)]
    for tool in turn.get("tools", []):
        parts.append({"functionCall": {"name": tool["name"], "args": tool["input"]}})
    events = [
        {"candidates": [{"content": {"role": "model", "parts": [part]}}], "modelVersion": model}
        for part in parts or [{"text": ""}]
    ]
    if turn.get("stop") != "none":
        reason = "MAX_TOKENS" if turn.get("stop") == "max_tokens" else "STOP"
        events[-1]["candidates"][0]["finishReason"] = reason
        events[-1]["usageMetadata"] = {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
            "cachedContentTokenCount": CACHED_TOKENS,
        }
    return events
