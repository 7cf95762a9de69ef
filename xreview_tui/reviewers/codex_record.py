"""What Codex's session record shows of its last turn, and its stream leaves out.

The stream has no model, and no event for a call that is refused at once. That includes every
command of a run whose own sandbox cannot start. Nor does it show that a model asked for less of a
command's output than there was.
"""

import re
from collections.abc import Iterable, Iterator

from xreview_tui.core.outcomes import Fault
from xreview_tui.reviewers import events
from xreview_tui.reviewers.codex_stream import (
    PATCH_REJECTED,
    command_result,
    is_sandbox_error,
    rejected_patch,
    shown,
)
from xreview_tui.reviewers.events import Event
from xreview_tui.reviewers.json_values import Record, decoded, table, tables

PROFILE = "review"

_EXITED = re.compile(r"(?ms)^Process exited with code (-?\d{1,9})\n.*?^Output:\n(.*)")
_REJECTED = re.compile(r"reject|unsupported (custom tool )?call")
_SCRIPT_TOOL = "exec"  # It runs a script of calls, which the record does not list one by one.
_SANDBOX_ERROR_IN_SCRIPT = re.compile(r'(?m)(?:^|")((?:bwrap|sandbox-exec): [^\n"\\]+)')


class _Turn:
    def __init__(self) -> None:
        self.context: Record = {}
        self.context_line = b""
        self.calls: dict[str, Record] = {}
        self.outputs: dict[str, str] = {}
        self.streamed: dict[str, Record] = {}
        self.is_complete = False


def _last_turn(lines: Iterable[bytes]) -> _Turn:
    turn = _Turn()
    for line in lines:
        record = decoded(line)
        payload = table(record, "payload")
        call = str(payload.get("call_id"))
        match payload.get("type") or table(record).get("type"):
            case "task_started":
                turn = _Turn()
            case "turn_context":
                turn.context, turn.context_line = payload, line
            case "function_call" | "custom_tool_call":
                turn.calls[call] = payload
            case "function_call_output" | "custom_tool_call_output":
                turn.outputs[call] = _text(payload.get("output"))
            case "item_completed":
                turn.streamed[str(table(payload, "item").get("id"))] = table(payload, "item")
            case "task_complete":
                turn.is_complete = True
    return turn


def _text(output: object) -> str:
    if isinstance(output, str):
        return output
    return "\n".join(str(part.get("text", "")) for part in tables(output))


def from_record(lines: Iterable[bytes]) -> Iterator[Event]:
    """Yield the events of Codex's last run that only its session record shows."""
    turn = _last_turn(lines)
    if isinstance(model := turn.context.get("model"), str):
        yield events.Model(model, turn.context_line)
    in_force = table(turn.context, "active_permission_profile").get("id")
    if "permission_profile" in turn.context and in_force != PROFILE:
        yield Fault("sandbox_unavailable", "Codex's record shows other permissions than xreview's")
    unstreamed = {call: text for call, text in turn.outputs.items() if call not in turn.streamed}
    for call, output in unstreamed.items():
        yield from _call_events(call, turn.calls.get(call, {}), output)
    patches = sum(output.startswith(PATCH_REJECTED) for output in unstreamed.values())
    yield from map(rejected_patch, range(patches))
    if error := _sandbox_error(turn):
        yield Fault("sandbox_unavailable", error)
    has_script = any(call.get("name") == _SCRIPT_TOOL for call in turn.calls.values())
    if turn.is_complete and not has_script and turn.calls.keys() <= turn.outputs.keys():
        yield events.DenialsCounted()
        yield events.Received(tuple(map(shown, turn.outputs.values())))


def _call_events(call: str, made: Record, output: str) -> Iterator[Event]:
    """Yield the events of a call that the stream did not show."""
    name, exited = str(made.get("name")), _EXITED.search(output)
    if output.startswith(PATCH_REJECTED):
        return
    if name == "exec_command":
        arguments = decoded(str(made.get("arguments")).encode(errors="replace"))
        command = str(table(arguments).get("cmd", ""))
        if exited:
            yield events.command_call(call, "command_execution", command)
            yield from command_result(call, int(exited[1]), exited[2])
        elif "\nOutput:\n" not in output and _REJECTED.search(output):
            yield events.Denial(call, "command_execution", command)
    elif output.startswith("unsupported "):
        yield events.Denial(call, name)


def _sandbox_error(turn: _Turn) -> str | None:
    """Why no command could start. None if one did, or none was tried."""
    if any(item.get("exit_code") == 0 for item in turn.streamed.values()):
        return None
    for call, output in turn.outputs.items():
        exited = _EXITED.search(output)
        if exited and is_sandbox_error(int(exited[1]), exited[2]):
            return exited[2]
        is_script = turn.calls.get(call, {}).get("name") == _SCRIPT_TOOL
        if is_script and (found := _SANDBOX_ERROR_IN_SCRIPT.search(output)):
            return found[1]
    return None
