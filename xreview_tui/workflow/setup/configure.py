"""Seeing and changing settings."""

from msgspec.structs import replace

from xreview_tui.config import edit
from xreview_tui.config.load import lookup, merge, project_table, user_config_path
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.actors import require_person
from xreview_tui.core.results import Saved, Setting
from xreview_tui.core.trust import PERSON_ONLY
from xreview_tui.reviewers.profiles import resolve
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.authors import authors_named
from xreview_tui.workflow.tasks import check_lists, trust


def list_values(ctx: Context) -> list[Setting]:
    """Return each setting as it applies now, with the project's value where that lacks trust."""
    ctx.reload_settings()
    settings = edit.listing(ctx.settings_root(), ctx.untrusted)
    if check_lists.is_file_trusted(ctx):
        return settings
    checks = project_table(ctx.settings_root())["check"]
    return [replace(s, untrusted=checks) if s.key == "check" else s for s in settings]


def set_value(ctx: Context, key: str, text: str, in_project: bool = False) -> Saved:
    """Save a setting in the user's file or the project's. What a person sets is thereby trusted."""
    ctx.require_unconfined()
    change = edit.as_table(key, text, in_project)
    key, value = next(edit.leaves(change))
    if any(lookup(change, guarded) is not None for guarded in PERSON_ONLY):
        require_person(ctx.actor, f"change {key}")
    authors_named(ctx, tuple(change.get("author", ())))
    for name in change.get("reviewers", ()):
        resolve(name, ctx.settings)
    path = ctx.settings_root() / PROJECT_CONFIG if in_project else user_config_path()
    edit.update(path, change, in_project)
    if in_project and ctx.actor.kind == "person":
        if "check" in change:
            check_lists.trust(ctx, check_lists.checks_in(change))
        else:
            trust.keep_trusted(ctx, merge(ctx.trusted_values(), change))
    notices = []
    if trust.repin(ctx, change.get("gate", {})):
        notices.append("It applies to this project's open tasks too.")
    if not in_project and lookup(project_table(ctx.settings_root()), key) not in (None, value):
        notices.append(f"{PROJECT_CONFIG} also sets {key}; pass --project to change it there.")
    ctx.reload_settings()
    if in_project:
        notices += trust.notices(ctx)
    return Saved(key, edit.masked(key, value), str(path), notices)
