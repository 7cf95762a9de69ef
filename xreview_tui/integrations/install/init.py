"""`xreview init`: what a new user needs, as one plan, and taking it out again.

It marks each setting that it adds with a comment. That is how `uninstall` knows which are its own.
"""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from xreview_tui.config.load import lookup, project_table, user_config_path, user_table
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import family_of_model
from xreview_tui.core.results import ReviewerHealth
from xreview_tui.integrations.install import agents, git_install
from xreview_tui.integrations.install.agent_settings import AgentSettings
from xreview_tui.integrations.install.changes import InstallPlan, read
from xreview_tui.integrations.install.json_edit import Address
from xreview_tui.integrations.install.settings_files import TomlFile
from xreview_tui.reviewers import profiles
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.setup.doctor import reviewer_health
from xreview_tui.workflow.tasks.bases import find_trunk
from xreview_tui.workflow.tasks.usual_tests import can_run, test_command
from xreview_tui.workflow.tasks.work import Work

When = Literal["finish", "background", "always"]
# From the loosest to the strictest.
WHEN: dict[When, str] = {
    "finish": "when you or your agent run `xreview finish`; git's hook checks pushes to the trunk",
    "background": "also after each change, in the background, without blocking anything",
    "always": "an agent that has changed something cannot stop before its gate has passed",
}
_REQUESTS = (
    "What you type to your agent in this project will be kept, with secrets masked, and sent to "
    "the reviewer, which is a second provider, so that it knows what was asked. "
    "`xreview config set --project hook.send_requests false` stops that."
)
_MARK = "added by xreview init"
_COPILOT_FAMILIES = ("openai", "anthropic", "google")


class Found(Struct, frozen=True):
    agents: list[str]
    reviewers: list[ReviewerHealth]  # those that are installed
    trunk: str | None
    test_command: str | None


class InitPlan(Struct, frozen=True):
    found: Found
    changes: InstallPlan
    when: When
    check: str | None  # the one that it adds. This and `hook` need a person's trust
    hook: dict[str, bool]


def chosen_when(ctx: Context) -> When | None:
    """Return when the settings have agents' work reviewed, or None if they do not say."""
    user, project = user_table(), project_table(ctx.root)
    if ctx.settings.hook.require_check:
        return "always"
    if ctx.settings.hook.background or lookup(project, "hook.background"):
        return "background"
    is_said = any(lookup(table, "hook.require_check") is not None for table in (user, project))
    return "finish" if is_said else None


def _when_settings(ctx: Context, when: When | None) -> dict[Address, object]:
    """Return the project's settings that make `when` the choice. Only a person may loosen it."""
    present = chosen_when(ctx)
    if present and when in (None, present):
        return {}
    when = when or "finish"
    if present and [*WHEN].index(when) < [*WHEN].index(present):
        require_person(ctx.actor, f"change when to review from {present} to {when}")
    if when != "always" and lookup(user_table(), "hook.require_check"):
        raise XreviewError(
            "bad_config",
            f"{user_config_path()} sets hook.require_check for all your projects.",
            "Run `xreview config set hook.require_check false` first.",
        )
    wanted: dict[Address, object] = {("hook", "require_check"): when == "always"}
    if "background" in (when, present) or ctx.settings.hook.background:
        wanted["hook", "background"] = when == "background"
    return wanted


def _plan_agents(plan: InstallPlan, ctx: Context, names: list[str]) -> None:
    """Plan each agent's install. For a person that includes the rule that spares them prompts."""
    for name in names:
        settings = AgentSettings(name, "user", ctx.root)
        consent = agents.rule_to_offer(ctx, settings)
        agents.install(plan, settings, bool(consent), True, ctx.root)
        if consent:
            plan.notices.append(" ".join(consent.split()))
        elif name == "claude" and not settings.has_rule():
            plan.notices.append(
                "`xreview install claude --permission-rule` spares you its prompts."
            )


def _plan_push_hook(plan: InstallPlan, root: Path) -> None:
    """Plan a hook that guards pushes to the trunk. One that is there keeps what it guards."""
    try:
        part = git_install.installed_part(git_install.hooks_folder(root).path / "pre-push")
        if part is None or git_install.TRUNK_ONLY.encode() in part:
            hook = git_install.install(root, "project", "pre-push", trunk_only=True)
            plan.steps += hook.steps
            plan.notices += hook.notices
    except XreviewError as refusal:
        plan.notices.append(f"Pushes are not guarded: {refusal.message} See `xreview install git`.")


def plan_init(ctx: Context, when: When | None = None) -> InitPlan:
    """Return what `init` finds, and what it would change and have a person trust."""
    if not ctx.is_git:
        hint = "Run it in your project, or run `git init` first."
        raise XreviewError("not_git", f"{ctx.root} is not a git project.", hint)
    plan, trunk, wanted = InstallPlan(), None, _when_settings(ctx, when)
    try:
        work = Work(ctx)
        trunk = find_trunk(work).name if work.tip else ctx.branch()
    except XreviewError as refusal:
        plan.notices.append(str(refusal))
    reviewers = [health for health in reviewer_health(ctx) if health.installed]
    found = Found(agents.present_agents(), reviewers, trunk, test_command(ctx.root))
    _plan_agents(plan, ctx, found.agents)
    _plan_push_hook(plan, ctx.root)
    _plan_settings(plan, user_config_path(), _more_reviewers(ctx, reviewers), private=True)

    written, when = project_table(ctx.root), when or chosen_when(ctx) or "finish"
    trusted = {}
    if when == "background" and not ctx.settings.hook.background:
        trusted["background"] = True
    is_open = (
        lookup(written, "hook.send_requests") is not False and not ctx.settings.hook.send_requests
    )
    if is_open and ctx.actor.kind == "person":
        wanted["hook", "send_requests"] = trusted["send_requests"] = True
        plan.notices.append(_REQUESTS)
    check = None if ctx.settings.check or "check" in written else found.test_command
    if check and not can_run(ctx.root, check):
        plan.notices.append(
            f"{check.split()[0]} is not on PATH, so `{check}` was not made a check."
        )
        check = None
    if check:
        wanted[("check",)] = [{"command": check}]
        plan.notices.append(
            f"Commit {PROJECT_CONFIG}: other clones and the hooks of other worktrees need it."
        )
    _plan_settings(plan, ctx.root / PROJECT_CONFIG, wanted)
    return InitPlan(found, plan, when, check, trusted)


def _more_reviewers(ctx: Context, reviewers: list[ReviewerHealth]) -> dict[Address, object]:
    """Returns settings that add reviewers, if the fallback order has under two families."""
    ready = [health for health in reviewers if health.ready]
    families = {health.family for health in ready if health.in_ladder} - {None}
    if len(families) > 1 or "reviewers" in user_table():
        return {}
    names = [h.name for h in ready if h.family not in (None, *families)]
    wanted: dict[Address, object] = {}
    if any(health.name == "copilot" for health in ready):
        copilot = profiles.resolve("copilot", ctx.settings)
        models = profiles.cli_named("copilot").offered_models(
            copilot, profiles.environment_for(copilot)
        )
        for family in _COPILOT_FAMILIES:
            model = next((model for model in models if family_of_model(model) == family), None)
            name = f"copilot-{family}"
            if model and name not in ctx.settings.profiles:
                wanted["profiles", name] = {"cli": "copilot", "model": model}
                names.append(name)
    return {("reviewers",): [*ctx.settings.reviewers, *names], **wanted} if names else {}


def _plan_settings(
    plan: InstallPlan, path: Path, wanted: dict[Address, object], private: bool = False
) -> None:
    """Plan writing these settings to a config file, each marked as added by init."""
    file = TomlFile(path, read(path))
    for address, value in wanted.items():
        spelled = _as_spelled(file, address)
        is_new = file.get(spelled) is None
        file.put(spelled, value)
        if is_new:
            file.comment((*spelled, 0, "command") if address == ("check",) else spelled, _MARK)
    if file.is_changed:
        plan.write(path, file.encoded(), private=private)


def _as_spelled(file: TomlFile, address: Address) -> Address:
    """Return a setting's address as the file spells it: in any letter case, or with dashes."""
    spelled: Address = ()
    for name in address:
        keys = file.get(spelled) or ()
        spelled += (next((key for key in keys if key.lower().replace("-", "_") == name), name),)
    return spelled


def remove_marked_settings(plan: InstallPlan, root: Path, users_too: bool) -> None:
    """Plan the removal of the config entries marked as added by `xreview init`."""
    for path in (root / PROJECT_CONFIG, *[user_config_path()] * users_too):
        file = TomlFile(path, read(path))
        while marked := file.commented(_MARK):
            file.remove(marked[-1][:-1] if marked[-1][-1] == "command" else marked[-1])
        if file.is_changed:
            plan.write(path, None if file.is_empty and not path.is_symlink() else file.encoded())
