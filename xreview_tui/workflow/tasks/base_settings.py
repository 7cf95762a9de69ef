"""The settings that a task is judged by. A change cannot write those for its own review."""

import msgspec

from xreview_tui.config.files import MAX_CONFIG_BYTES, parse_toml
from xreview_tui.config.load import (
    Table,
    loosenings_in,
    merge,
    project_table,
    tightened,
    user_table,
    validate,
)
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Base
from xreview_tui.core.settings import Settings
from xreview_tui.snapshot.git import Git
from xreview_tui.workflow.context import Context


def project_table_at(ctx: Context, base: Base) -> Table:
    """Return the project's settings at a base, without what loosens and is not trusted."""
    table = _written_at(ctx, base)
    return tightened(table, ctx.untrusted_among(loosenings_in(table)))


def _written_at(ctx: Context, base: Base) -> Table:
    """Read the project's settings file at a base. Without a commit, read the present one."""
    if base.commit is None:
        return project_table(ctx.settings_root())
    git, commit = Git(ctx.root), base.pinned_at if PROJECT_CONFIG in base.pinned else base.commit
    row = git.run("ls-tree", commit, "--", PROJECT_CONFIG).split() if commit else []
    if not row or not row[0].startswith(b"100"):
        return {}
    source = f"{PROJECT_CONFIG} at the base"
    (data,) = git.blobs([row[2].decode()], MAX_CONFIG_BYTES + 1)
    try:
        return validate(parse_toml(data or b"", source), source, from_project=True)
    except XreviewError:
        return {}  # History cannot be corrected, and a file that never loaded never had any force.


def with_persons_values(ctx: Context, at_base: Table) -> Table:
    """Add what a person has set or trusted. It counts uncommitted, while the file has it."""
    working, trusted = project_table(ctx.settings_root()), ctx.trusted_values()
    chosen = {
        section: {
            key: value
            for key, value in trusted.get(section, {}).items()
            if working.get(section, {}).get(key) == value
        }
        for section in ("gate", "secrets", "limits")
    }
    return merge(at_base, chosen)


def task_settings(ctx: Context, at_base: Table) -> Settings:
    """Return the settings that judge a task with this base. `check` has only the project's."""
    table = merge(user_table(), with_persons_values(ctx, at_base))
    return msgspec.convert(table | {"check": at_base.get("check", [])}, Settings)
