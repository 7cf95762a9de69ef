"""`xreview` alone: the control room, or with --json its first screen."""

import os

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.core.errors import EXIT_OK, XreviewError


def require_terminal(instead: str) -> None:
    """Refuse to go on without a usable terminal. `instead` is the hint."""
    if not (os.isatty(0) and os.isatty(1)):
        cause = "its input or output is not one"
    elif os.environ.get("TERM") == "dumb":
        cause = "TERM is dumb"
    else:
        return
    raise XreviewError("no_terminal", f"The control room needs a terminal, and {cause}.", instead)


def print_first_screen(project: Project) -> int:
    output.print_json({"summary": project.status(), "reviews": project.list(open=True)})
    return EXIT_OK


def run(project: Project, args: Args) -> int:
    if args.json:
        return print_first_screen(project)
    require_terminal("From a script, use `xreview list` or `xreview --json`; see `xreview --help`.")
    from xreview_tui.ui import app

    return app.run(Project.for_front(args.directory, "control room"))
