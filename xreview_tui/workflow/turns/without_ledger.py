"""Stopping a review and removing its sandbox when the ledger cannot say what they are.

This is the user's last resort, so it needs only the sandbox's name and the run files.
"""

import os
from typing import TYPE_CHECKING

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import path_text
from xreview_tui.core.wording import short_list
from xreview_tui.ledger.errors import LedgerError
from xreview_tui.runtime.locks import runs_of
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.foreign import foreign_processes

if TYPE_CHECKING:
    import psutil


def ledger_to_blame(ctx: Context, failure: Exception) -> LedgerError | None:
    """Return the ledger's error behind a failure, if any. Damage can show as any error at all."""
    if isinstance(failure, LedgerError):
        return failure
    from xreview_tui.ledger.soundness import examine

    try:
        if ctx.ledger.path.exists():
            examine(ctx.ledger)
    except LedgerError as damage:
        return damage
    return None


def sandbox_named(name: str, on_disk: list[str], trouble: LedgerError) -> str:
    """Return the one sandbox on disk that a name or a prefix means, or raise the ledger's error."""
    shown = {path_text(os.fsencode(entry)): entry for entry in on_disk}
    begun = [e for text, e in shown.items() if name == "last" or (name and text.startswith(name))]
    if name in shown or len(begun) == 1:
        return shown[name] if name in shown else begun[0]
    hint = f"Give a sandbox's whole name: {short_list([*shown])}." if shown else trouble.hint
    raise XreviewError(trouble.code, trouble.message, hint)


def processes(ctx: Context, name: str) -> "list[psutil.Process]":
    """Return a sandbox's live processes, found without the ledger."""
    from xreview_tui.runtime.processes import belonging_to

    sandbox = ctx.sandbox(name)
    reviewers = foreign_processes(sandbox)
    runs = runs_of(ctx.home / "run", sandbox.path)
    known = [process for run in runs for process in run.registered()]
    return list({*belonging_to(known, set()), *reviewers})


def stop_processes(ctx: Context, name: str) -> int:
    from xreview_tui.runtime.processes import stop

    return stop(lambda: processes(ctx, name))


def notice(trouble: LedgerError) -> str:
    return f"This is not recorded. {trouble}"
