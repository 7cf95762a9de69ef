"""The `xreview` program. What agents call all the time has a lean path."""

import gc
import os
import sys

from xreview_tui.api.quick import has_nothing_to_do, is_checkpoint_plainly_zero
from xreview_tui.core.errors import EXIT_NO, EXIT_OK, EXIT_REFUSED

_SUPERVISED = ("start", "gate", "recheck", "ask", "debate", "challenge")
_AGENT_HOOKS = (["hook", "stop"], ["hook", "prompt"])


def _import_msgspec() -> None:
    """Import msgspec without typing_extensions, which would take an eighth of `status`'s time."""
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        try:
            __import__("msgspec")
        finally:
            del sys.modules["typing_extensions"]


def _dispatch(argv: list[str]) -> int:
    if argv and argv[0] in _SUPERVISED:
        from xreview_tui.workflow.turns.detach import prepare

        prepare()  # It imports beside this process, which saves a quarter of a `start`.
    _import_msgspec()
    from xreview_tui.cli.dispatch import run

    return run(argv)


def _run(argv: list[str]) -> int:
    import signal

    # Where the caller ignores SIGCHLD, every child process would seem to exit with 0.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if argv[:2] in _AGENT_HOOKS:
        # To an agent, 2 means "block", and it would do so for ever. 1 shows the error.
        return EXIT_NO if _dispatch(argv) else EXIT_OK
    if argv[:1] in (["--from-sandbox"], ["--from-agent"]):
        from xreview_tui.cli.restricted import run_restricted

        return run_restricted(argv[1:], by_codex=argv[0] == "--from-sandbox")
    if os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"):
        from xreview_tui.integrations.codex_marker import drop_if_stale

        drop_if_stale()
    if (status := _dispatch(argv)) == EXIT_REFUSED:
        from xreview_tui.cli.restricted import advise_launcher

        advise_launcher()
    return status


def _is_plain_hook(argv: list[str]) -> bool:
    """Whether it is an agent's hook with no option but --agent, and so can take the lean path."""
    return argv[:2] in _AGENT_HOOKS and (len(argv), argv[2:3]) in ((2, []), (4, ["--agent"]))


def main() -> None:
    argv = sys.argv[1:]
    if argv == ["checkpoint"] and is_checkpoint_plainly_zero():
        os.write(1, b"0\n")
    elif not (_is_plain_hook(argv) and has_nothing_to_do(argv[1])):
        gc.set_threshold(50_000)  # With the freeze, a sixth of the time of `status`.
        status = _run(argv)
        gc.freeze()  # Spares the interpreter a last collection.
        sys.exit(status)
