"""Hooks, installation, the verdict file and the review skill, for the command line."""

import os
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass

from xreview_tui.core.errors import XreviewError
from xreview_tui.integrations.export import verdicts
from xreview_tui.integrations.export.verdict_format import schema as verdict_schema
from xreview_tui.integrations.hooks import git_hook
from xreview_tui.integrations.hooks.stop_input import read_stdin
from xreview_tui.integrations.install import installer
from xreview_tui.integrations.install.installer import (
    EVERYTHING,
    TARGETS,
    Installation,
    InstallRequest,
    Setup,
)
from xreview_tui.integrations.skill.providers import (
    BRIEF_FLAGS,
    PROVIDERS,
    Provider,
    version_notice,
)
from xreview_tui.runtime.sandbox import prepare_sandboxes
from xreview_tui.workflow.context import Context, Observer


@dataclass(frozen=True)
class Integrations:
    _ctx: Context

    def install(self, asked: InstallRequest) -> Installation:
        return installer.install(self._ctx, asked)

    def uninstall(self, asked: InstallRequest) -> Installation:
        return installer.uninstall(self._ctx, asked)

    def init(self, agrees: Callable[[Setup], bool]) -> Setup:
        return installer.set_up(self._ctx, agrees)

    def rule_to_offer(self, asked: InstallRequest) -> str | None:
        return installer.rule_to_offer(self._ctx, asked)

    def check_verdict_file(self, path: str, base: str | None) -> verdicts.VerdictCheck:
        return verdicts.judge(self._ctx, path, base)

    def git_hook(self, event: str, remote: str | None) -> list[git_hook.HookCheck]:
        ctx = self._ctx
        if not ctx.is_git:
            raise XreviewError(
                "not_git", f"{ctx.root} has no working tree.", "Run git from the project."
            )
        if event == "pre-push":
            return git_hook.judge_push(ctx, git_hook.updates_in(read_stdin(), os.environ), remote)
        return git_hook.judge_commit(ctx, os.environ.get("GIT_INDEX_FILE"))

    def skill(self, provider: Provider, args: Namespace, observer: Observer) -> object:
        """Runs one command of the skill's scripts. Gives text, or values to print as JSON."""
        from xreview_tui.integrations.skill.script import Script

        prepare_sandboxes(self._ctx.root)  # The skill's checkpoint lists it, and needs it there.
        return getattr(Script(self._ctx, provider, args, observer), args.command)()
