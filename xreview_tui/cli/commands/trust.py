"""trust: allow the project's checks to run."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="do not ask")


def run(project: Project, args: Args) -> int:
    listed = project.checks_to_trust()
    output.note("Every gate would run, in the project and with your rights:")
    output.note(output.indented("\n".join(check.command for check in listed) or "(nothing)"))
    trusted = args.yes or output.confirm("Trust exactly this list?")
    if trusted:
        project.trust(listed)
    said = "Trusted." if trusted else "Not trusted."
    return output.result(args, {"trusted": trusted, "checks": listed}, [said], trusted)
