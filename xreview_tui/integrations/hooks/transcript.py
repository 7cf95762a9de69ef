"""Reading the end of a transcript of Claude Code or of Codex. It imports next to nothing."""

import json
import mmap
import os
import time
from collections.abc import Iterator

# What an agent's own machinery sends in the user's name.
_NOT_THE_USER = ("Stop hook feedback:", "<hook_prompt", "<task-notification>", "<local-command-")
_READING_TOOLS = {
    *("Read", "Grep", "Glob", "WebFetch", "WebSearch", "TodoWrite", "ToolSearch"),
    *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode"),
    *("update_plan", "view_image", "request_user_input", "web_search_call"),
}
_PATCH_HEADINGS = ("*** Add File", "*** Update File", "*** Delete File", "*** Move to")
_FLUSH_SEC = 1.0


def is_from_user(text: str) -> bool:
    return bool(text.strip()) and not text.lstrip().startswith(_NOT_THE_USER)


def _records_backwards(path: str) -> Iterator[dict[str, object]]:
    """Yield a transcript's records from the last, so that a long session costs no more."""
    end = os.path.getsize(path) if os.path.isfile(path) else 0
    if not end:
        return
    with open(path, "rb") as file, mmap.mmap(file.fileno(), end, prot=mmap.PROT_READ) as data:
        while end > 0:
            start = data.rfind(b"\n", 0, end)
            line, end = data[start + 1 : end], start
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                continue  # The agent may still be writing its last line.
            if isinstance(record, dict):
                yield record


def _text_of(content: object) -> str:
    blocks = content if isinstance(content, list) else [{"text": content}]
    texts = (block.get("text") for block in blocks if isinstance(block, dict))
    return "\n".join(text for text in texts if isinstance(text, str)).strip()


def _request(record: object) -> str | None:
    """Return what the user said in this record, if it is a message of theirs."""
    match record:
        case {"isMeta": True} | {"isSidechain": True} | {"isCompactSummary": True}:
            return None
        case (
            {"type": "user", "message": {"content": content}}
            | {"payload": {"item": {"type": "UserMessage", "content": content}}}
            | {"payload": {"type": "user_message", "message": content}}
        ) if is_from_user(_text_of(content)):
            return _text_of(content)
    return None


def _answer(record: object) -> str:
    """Return what the agent said in this record."""
    match record:
        case {"type": "assistant", "message": {"content": content}} | {
            "payload": {"role": "assistant", "content": content}
        }:
            return _text_of(content)
    return ""


def _calls(record: object) -> Iterator[tuple[str, object]]:
    """Yield the name and the input of each tool call in this record."""
    match record:
        case {"type": "assistant", "message": {"content": list(blocks)}}:
            for block in blocks:
                if isinstance(block, dict) and str(block.get("type")).endswith("tool_use"):
                    yield str(block.get("name")), block.get("input")
        case {"payload": {"type": str(kind)} as call} if kind.endswith("_call"):
            yield str(call.get("name", kind)), call.get("input")


def latest_request(path: str) -> str | None:
    """Return the user's latest message."""
    return next(filter(None, map(_request, _records_backwards(path))), None)


def edited_files(path: str) -> Iterator[str]:
    """Yield the files that the agent's editing tools have named since the user's latest message."""
    for record in _records_backwards(path):
        if _request(record):
            return
        for name, given in _calls(record):
            if isinstance(given, dict) and name not in _READING_TOOLS:
                named = (given.get("file_path"), given.get("notebook_path"))
                yield from (file for file in named if isinstance(file, str))
            elif isinstance(given, str):
                rows = (line.partition(": ") for line in given.split("\n"))
                yield from (file for heading, _, file in rows if heading in _PATCH_HEADINGS)


def only_read(path: str, since: float, answer: str) -> bool:
    """Whether the transcript shows that the agent has used no tool that can write since then.

    It shows that only once it reaches the agent's final `answer`, which may be written late.
    """
    start = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(since)) + f"{since % 1:.6f}"[1:5]
    give_up = time.monotonic() + _FLUSH_SEC
    while os.path.isfile(path):
        is_whole = False
        for record in _records_backwards(path):
            if str(record.get("timestamp", start)) < start:
                break
            if any(name not in _READING_TOOLS for name, _ in _calls(record)):
                return False
            said = _answer(record)
            is_whole = is_whole or bool(said and answer.strip().endswith(said))
        if is_whole or time.monotonic() > give_up:
            return is_whole
        time.sleep(0.05)
    return False
