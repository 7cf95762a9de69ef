"""What the program does before it has a `Project`. Importing this module costs next to nothing."""

import io
import os
import sys

from xreview_tui.config.roots import PROJECT_CONFIG, find_root, sandbox_names
from xreview_tui.core.errors import XreviewError

TYPE_CHECKING = False  # Importing `typing` for it would cost more than all the rest.
if TYPE_CHECKING:
    from xreview_tui.integrations.hooks.hook_reply import HookReply


def is_checkpoint_plainly_zero() -> bool:
    """Whether the project has no sandbox, which needs no parser and no ledger to tell."""
    try:
        return not sandbox_names(find_root("."))
    except (XreviewError, OSError):
        return False  # The full command reports it.


def has_nothing_to_do(event: str) -> bool:
    """Whether `hook stop` or `hook prompt` can end at once. Stdin stays readable afterwards."""
    from xreview_tui.integrations.hooks.hook_input import (
        HookInput,
        is_plainly_idle,
        may_switch_on,
        read_stdin,
    )

    stop = HookInput(read_stdin())
    sys.stdin = io.TextIOWrapper(io.BytesIO(stop.raw))  # The full command reads it again.
    if not is_plainly_idle(stop, event):
        return False
    root = stop.roots()[0]
    if may_switch_on(os.path.join(root, PROJECT_CONFIG), (b"send_requests",)):
        if os.environ.get("XREVIEW_ACTIVE") or stop.was_interrupted:
            return False  # The full command ignores those.
        from xreview_tui.integrations.hooks.request_filing import file_later

        try:
            file_later(stop, event, root)
        except (XreviewError, OSError):
            return False  # The full command reports it.
    return True


def answer_hook(event: str, agent: str | None, directory: str) -> "HookReply":
    """Run an agent's Stop or prompt hook on what stdin says, and return its reply.

    The hooks open their projects themselves: failing to is a reason to block.
    """
    from xreview_tui.integrations.hooks.hook_input import HookInput, read_stdin
    from xreview_tui.integrations.hooks.hook_reply import HookReply
    from xreview_tui.reviewers.environment import ACTIVE_MARKER

    stop = HookInput(read_stdin())
    if os.environ.get(ACTIVE_MARKER) or stop.was_interrupted:
        return HookReply()
    if event == "stop":
        from xreview_tui.integrations.hooks import stop_hook

        return stop_hook.answer(stop, stop.caller(agent), directory)
    from xreview_tui.integrations.hooks import prompt_hook

    return prompt_hook.answer(stop, stop.caller(agent), directory)
