"""Codex marks its commands as offline, even those that it lets out of its sandbox."""

import os
import socket

from xreview_tui.core.actors import Actor
from xreview_tui.runtime.caller import Caller

MARKER = "CODEX_SANDBOX_NETWORK_DISABLED"


def is_really_offline() -> bool:
    """Whether a sandbox refuses this process a socket. The test sends nothing."""
    try:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
    except OSError:
        return True
    return False


def drop_if_stale() -> None:
    """Removes the marker if Codex set it, and has let this process out of its sandbox."""
    if not is_really_offline() and Caller(Actor("agent"), ("codex",)).owner().process:
        del os.environ[MARKER]
