"""override: let the present content past the gate."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_text, text


def configure(parser: ArgumentParser) -> None:
    add_text(parser, "reason", "goes into the report", required=True)


def run(project: Project, args: Args) -> int:
    said = "The gate is overridden for the present content. An edit ends that."
    return output.result(args, project.override(text(args, "reason")), [said])
