"""trust: allow the project's checks to run, and its looser settings to apply."""

import json
from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="do not ask")


def run(project: Project, args: Args) -> int:
    asked = project.to_trust()
    if asked.settings:
        output.note("These settings in .xreview.toml would apply:")
    for setting in asked.settings:
        output.note(output.indented(f"{setting.key} = {json.dumps(setting.value)}"))
        output.note(f"        {setting.effect}")
    if asked.checks is not None:
        output.note("Every gate would run, in the project and with your rights:")
        commands = "\n".join(check.command for check in asked.checks)
        output.note(output.indented(commands or "(nothing)"))
    trusted = args.yes or output.confirm("Trust exactly this list?")
    if trusted:
        project.trust(asked)
    said = "Trusted." if trusted else "Not trusted."
    settings = {setting.key: setting.value for setting in asked.settings}
    result = {"trusted": trusted, "checks": asked.checks or (), "settings": settings}
    return output.result(args, result, [said], trusted)
