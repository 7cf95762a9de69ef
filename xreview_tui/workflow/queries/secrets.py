"""What xreview knows of a project's secrets, for masking whatever leaves the machine."""

import os
from collections.abc import Collection
from typing import TypeVar

from xreview_tui.core.redaction import redact_all, secret_values
from xreview_tui.core.secrets.memory import SecretMemory
from xreview_tui.core.secrets.values import is_placeholder
from xreview_tui.workflow.context import Context

T = TypeVar("T")


def _stored(ctx: Context) -> tuple[str, SecretMemory] | None:
    """Return the repository's memory of secrets, and the id of the worktree that keeps it."""
    for project_id in sorted(ctx.worktree_ids()):
        if memory := ctx.ledger.fact(project_id, "secrets", "", SecretMemory):
            return project_id, memory
    return None


def secret_memory(ctx: Context) -> SecretMemory:
    """Return the project's keyed hashes of known secrets, or an empty memory with a new key."""
    stored = _stored(ctx)
    return stored[1] if stored else SecretMemory(os.urandom(16))


def remember_secrets(ctx: Context, memory: SecretMemory, values: Collection[bytes]) -> None:
    """Add what a snapshot has found to the project's memory. Call it while writing the ledger."""
    owner, stored = _stored(ctx) or (ctx.project_id, None)
    merged = (stored or memory).with_files(memory.contents, memory.copies, memory.newest_commit)
    merged = merged.with_values(values)
    if merged != stored:
        ctx.ledger.save_fact(owner, "secrets", "", merged)


def redacted(ctx: Context, value: T, memory: SecretMemory | None = None) -> T:
    """Return a text or a record without its secrets, so that it may be sent or shared.

    Beside what the rules find, it loses the project's known secrets and those of the environment.
    `memory` is that of a snapshot which is not yet in the ledger.
    """
    # With `DB_PASSWORD=postgres`, a brief may still speak of postgres.
    known = [one for one in secret_values(os.environ) if not is_placeholder(os.fsencode(one))]
    return redact_all(value, known, memory or secret_memory(ctx))
