"""Enough of Claude Code's and Codex's streams for their real parsers to follow."""

import json
from abc import ABC, abstractmethod

from xreview_tui.demo.judge import Json
from xreview_tui.reviewers.base import RUN_TOOL
from xreview_tui.reviewers.claude_stream import RUN_TOOL_NAME

MODEL = "scripted-demo"


def _emit(**record: object) -> None:
    print(json.dumps(record), flush=True)


class Dialect(ABC):
    """Prints one CLI's stream. A call of Read, Grep, Write or run is `call`, then `result`."""

    def __init__(self, session: str) -> None:
        self.session, self.calls = session, 0

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def think(self, text: str) -> None: ...

    @abstractmethod
    def call(self, tool: str, target: str) -> None: ...

    @abstractmethod
    def result(self, output: str | None) -> None:
        """Print the last call's output, or a denial for None."""

    @abstractmethod
    def retry(self, number: int, seconds: float) -> None: ...

    @abstractmethod
    def answer(self, answer: Json) -> None: ...


class ClaudeDialect(Dialect):
    def _message(self, role: str, **block: object) -> None:
        _emit(type=role, message={"model": MODEL, "content": [block]})

    def begin(self) -> None:
        _emit(type="system", subtype="init", session_id=self.session, model=MODEL, tools=["Read"])

    def think(self, text: str) -> None:
        self._message("assistant", type="thinking", thinking=text)

    def call(self, tool: str, target: str) -> None:
        self.calls += 1
        given = {{"Grep": "pattern", RUN_TOOL: "command"}.get(tool, "file_path"): target}
        name = RUN_TOOL_NAME if tool == RUN_TOOL else tool
        self._message("assistant", type="tool_use", id=f"t{self.calls}", name=name, input=given)

    def result(self, output: str | None) -> None:
        self._message(
            "user",
            type="tool_result",
            tool_use_id=f"t{self.calls}",
            content="Error: No such tool available: Write." if output is None else output,
            is_error=output is None,
        )

    def retry(self, number: int, seconds: float) -> None:
        delay = int(seconds * 1000)
        _emit(
            type="system",
            subtype="api_retry",
            attempt=number,
            error_status=429,
            retry_delay_ms=delay,
        )

    def answer(self, answer: Json) -> None:
        _emit(
            type="result",
            subtype="success",
            is_error=False,
            session_id=self.session,
            structured_output=answer,
        )


class CodexDialect(Dialect):
    _item: Json

    def begin(self) -> None:
        _emit(type="thread.started", thread_id=self.session)

    def think(self, text: str) -> None:
        _emit(type="item.completed", item={"id": "thought", "type": "reasoning", "text": text})

    def call(self, tool: str, target: str) -> None:
        self.calls += 1
        if tool == RUN_TOOL:
            item: Json = {"type": "mcp_tool_call", "tool": tool, "arguments": {"command": target}}
        else:
            program = {"Read": "cat", "Grep": "rg -n", "Write": "touch"}[tool]
            item = {"type": "command_execution", "command": f"/bin/sh -c '{program} {target}'"}
        self._item = {"id": f"t{self.calls}", **item}
        _emit(type="item.started", item=self._item)

    def result(self, output: str | None) -> None:
        said = "touch: Read-only file system" if output is None else output
        ending = {"exit_code": int(output is None), "aggregated_output": said}
        _emit(type="item.completed", item=self._item | ending)

    def retry(self, number: int, seconds: float) -> None:
        _emit(type="error", message=f"Reconnecting... {number}/5 (rate limit reached)")

    def answer(self, answer: Json) -> None:
        item = {"id": "answer", "type": "agent_message", "text": json.dumps(answer)}
        _emit(type="item.completed", item=item)
        _emit(type="turn.completed")
