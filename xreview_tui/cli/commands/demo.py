"""demo: the control room on a throwaway project."""

import argparse

from xreview_tui.api import Project
from xreview_tui.api.demo import demo_project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.cli.control_room import print_first_screen, require_terminal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Open the control room on a throwaway project with a scripted reviewer. It needs no\n"
        "account, and leaves nothing behind. With --json, print its first screen and end."
    )


def run(project: Project, args: Args) -> int:
    if args.json:
        with demo_project() as demo:
            return print_first_screen(demo)
    require_terminal("Run it in one, or see what it contains with `xreview demo --json`.")
    output.note("Setting up a throwaway project with a scripted reviewer...")
    with demo_project() as demo:
        from xreview_tui.ui import app, demo_room

        status = app.run(demo, demo_room.DemoRoom)
    output.note("The demo is cleaned up. In a project of your own: xreview doctor, then xreview")
    return status
