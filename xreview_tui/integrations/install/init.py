"""`xreview init`: what a new user needs, as one plan, and taking it out again.

It only adds settings that are absent, and marks each with a comment. That is how `uninstall` knows
which are its own.
"""

import re
import shutil
from pathlib import Path

from msgspec import Struct

from xreview_tui.config.load import lookup, project_table, user_config_path, user_table
from xreview_tui.config.roots import PROJECT_CONFIG
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import family_of_model
from xreview_tui.core.results import ReviewerHealth
from xreview_tui.core.text import decode
from xreview_tui.integrations.install import agents
from xreview_tui.integrations.install.agent_settings import AgentSettings
from xreview_tui.integrations.install.changes import InstallPlan, read
from xreview_tui.integrations.install.json_edit import Address
from xreview_tui.integrations.install.settings_files import TomlFile
from xreview_tui.reviewers import profiles
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.setup.doctor import reviewer_health
from xreview_tui.workflow.tasks.bases import find_trunk
from xreview_tui.workflow.tasks.work import Work

_MARK = "added by xreview init"
_COPILOT_FAMILIES = ("openai", "anthropic", "google")
# A file, what it must contain, and the command that then runs the tests. The first that fits wins.
_TEST_COMMANDS = (
    ("Makefile", r"(?m)^test\s*:(?!=)", "make test"),
    ("justfile", r"(?m)^test\b.*:", "just test"),
    ("package.json", r'"test"\s*:\s*"(?!echo)', "npm test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    *(
        (name, "pytest", "pytest")
        for name in ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")
    ),
    *((name, "", "pytest") for name in ("conftest.py", "tests/conftest.py", ".venv/bin/pytest")),
)
# A file that says which tool runs it.
_RUNNERS = {
    "npm test": {
        "pnpm-lock.yaml": "pnpm test",
        "yarn.lock": "yarn test",
        "bun.lock": "bun run test",
    },
    "pytest": {
        "uv.lock": "uv run pytest",
        "poetry.lock": "poetry run pytest",
        ".venv/bin/pytest": ".venv/bin/pytest",
    },
}


class Found(Struct, frozen=True):
    agents: list[str]
    reviewers: list[ReviewerHealth]  # those that are installed
    trunk: str | None
    test_command: str | None


def test_command(root: Path) -> str | None:
    for name, sign, command in _TEST_COMMANDS:
        if (root / name).is_file() and re.search(sign, decode((root / name).read_bytes())):
            runners = _RUNNERS.get(command, {}).items()
            return next((run for file, run in runners if (root / file).exists()), command)
    return None


def plan_init(ctx: Context) -> tuple[Found, InstallPlan, str | None]:
    """Returns what `init` found, its plan, and the check that it adds, which needs trust."""
    if not ctx.is_git:
        hint = "Run it in your project, or run `git init` first."
        raise XreviewError("not_git", f"{ctx.root} is not a git project.", hint)
    plan, trunk = InstallPlan(), None
    try:
        work = Work(ctx)
        trunk = find_trunk(work).name if work.tip else ctx.branch()
    except XreviewError as refusal:
        plan.notices.append(str(refusal))
    reviewers = [health for health in reviewer_health(ctx) if health.installed]
    found = Found(agents.present_agents(), reviewers, trunk, test_command(ctx.root))
    for name in found.agents:
        agents.install(plan, AgentSettings(name, "user", ctx.root), False, True, ctx.root)
    _plan_settings(plan, user_config_path(), _more_reviewers(ctx, reviewers), private=True)
    has_checks = ctx.settings.check or "check" in project_table(ctx.root)
    check, wanted = None if has_checks else found.test_command, dict[Address, object]()
    if check and not shutil.which(word := check.split()[0]) and not (ctx.root / word).exists():
        plan.notices.append(f"{word} is not on PATH, so `{check}` was not made a check.")
        check = None
    if all(
        lookup(t, "hook.require_check") is None for t in (user_table(), project_table(ctx.root))
    ):
        wanted["hook", "require_check"] = True
    if check:
        wanted[("check",)] = [{"command": check}]
    _plan_settings(plan, ctx.root / PROJECT_CONFIG, wanted)
    return found, plan, check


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
        # A file may spell a table's name in any letter case.
        address = (
            next((k for k in file.settings if k.lower() == address[0]), address[0]),
            *address[1:],
        )
        file.put(address, value)
        file.comment((*address, 0, "command") if address == ("check",) else address, _MARK)
    if file.is_changed:
        plan.write(path, file.encoded(), private=private)


def remove_marked_settings(plan: InstallPlan, root: Path, users_too: bool) -> None:
    """Plan the removal of the config entries marked as added by `xreview init`."""
    for path in (root / PROJECT_CONFIG, *[user_config_path()] * users_too):
        file = TomlFile(path, read(path))
        while marked := file.commented(_MARK):
            file.remove(marked[-1][:-1] if marked[-1][-1] == "command" else marked[-1])
        if file.is_changed:
            plan.write(path, None if file.is_empty and not path.is_symlink() else file.encoded())
