"""Opening the control room, on this project or on the demo's."""

import argparse
import os

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.core.errors import EXIT_OK, XreviewError
from xreview_tui.workflow.context import Context, open_context


def _require_terminal(instead: str) -> None:
    if not (os.isatty(0) and os.isatty(1)):
        cause = "its input or output is not one"
    elif os.environ.get("TERM") == "dumb":
        cause = "TERM is dumb"
    else:
        return
    raise XreviewError("no_terminal", f"The control room needs a terminal, and {cause}.", instead)


def _print_first_screen(ctx: Context) -> int:
    from xreview_tui.workflow.queries.status import overview
    from xreview_tui.workflow.queries.summary import summarise

    output.result(True, {"summary": summarise(ctx), "reviews": overview(ctx)}, ())
    return EXIT_OK


def run_control_room(args: Args) -> int:
    if args.json:
        return _print_first_screen(open_context(args.directory))
    _require_terminal(
        "From a script, use `xreview list` or `xreview --json`; see `xreview --help`."
    )
    ctx = open_context(args.directory, control_room=True)
    from xreview_tui.ui.app import run

    return run(ctx)


def configure_demo(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Open the control room on a throwaway project with a scripted reviewer. It needs no\n"
        "account, and leaves nothing behind. With --json, print its first screen and end."
    )


def run_demo(args: Args) -> int:
    from xreview_tui.demo.stage import staged

    if args.json:
        with staged() as demo:
            return _print_first_screen(demo.ctx)
    _require_terminal("Run it in one, or see what it holds with `xreview demo --json`.")
    output.note("Setting up a throwaway project with a scripted reviewer...")
    with staged() as demo:
        from xreview_tui.ui.app import run
        from xreview_tui.ui.demo_room import DemoRoom

        status = run(demo.ctx, DemoRoom)
    output.note("The demo is cleaned up. In a project of your own: xreview doctor, then xreview")
    return status
