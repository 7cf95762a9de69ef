"""Codex marks its commands as offline, even those that it lets out of its sandbox."""

import os
import socket

from xreview_tui.core.actors import Actor
from xreview_tui.runtime.caller import Caller

MARKER = "CODEX_SANDBOX_NETWORK_DISABLED"


def is_really_offline() -> bool:
    """Sends nothing: the sandbox refuses the socket itself."""
    try:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
    except OSError:
        return True
    return False


def drop_if_stale() -> None:
    """Whoever else set the marker, with no Codex above this process, is taken at their word."""
    if not is_really_offline() and Caller(Actor("agent"), ("codex",)).owner().process:
        del os.environ[MARKER]
