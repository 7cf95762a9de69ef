"""Filing the user's requests without keeping the agent waiting. It imports next to nothing.

By default a hook has nothing else to do, and masking a request costs many times Python's start.
"""

import os
import time

from xreview_tui.config import sessions
from xreview_tui.integrations.hooks import transcript
from xreview_tui.integrations.hooks.hook_input import HookInput
from xreview_tui.snapshot import head


def _file(given: HookInput, event: str, root: str, branch: str, at: float) -> None:
    """Keep the request that begins an agent turn, or give it its branch when the turn ends."""
    from xreview_tui.workflow.context import open_context
    from xreview_tui.workflow.tasks import requests

    ctx = open_context(root)
    if not ctx.settings.hook.send_requests:
        return
    if event == "stop":
        requests.end_turn(ctx, given.session, branch)
    elif given.request and transcript.is_from_user(given.request):
        requests.keep(ctx, given.request, given.session, branch, at)


def file_later(given: HookInput, event: str, root: str) -> None:
    """File in a detached process. It has the lock from now on, so a gate waits for it.

    The branch and the time are read first, since the agent goes on while that process starts.
    """
    branch, at = head.branch(root), time.time()
    with sessions.request_lock():
        if os.fork():
            return
        try:
            os.setsid()
            for descriptor in (0, 1, 2):  # The agent waits for as long as these are open.
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            _file(given, event, root, branch, at)
        except Exception as error:  # noqa: BLE001 - nobody is left to tell, so it is logged.
            from xreview_tui.diagnostics import report_crash

            report_crash(error)
        finally:
            os._exit(0)


def file_in_order(given: HookInput, event: str, root: str) -> None:
    """File at once, after any that a detached process is still filing."""
    with sessions.request_lock():
        _file(given, event, root, head.branch(root), time.time())
