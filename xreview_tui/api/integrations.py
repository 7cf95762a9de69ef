"""Installation, the verdict file and the review skill, for the command line."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass

from xreview_tui.integrations.export import verdicts
from xreview_tui.integrations.export.verdict_format import schema as verdict_schema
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

    def skill(self, provider: Provider, args: Namespace, observer: Observer) -> object:
        """Runs one command of the skill's scripts. Gives text, or values to print as JSON."""
        from xreview_tui.integrations.skill.script import Script

        prepare_sandboxes(self._ctx.root)  # The skill's checkpoint lists it, and needs it there.
        return getattr(Script(self._ctx, provider, args, observer), args.command)()
