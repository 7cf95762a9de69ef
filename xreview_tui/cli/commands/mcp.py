"""mcp: serve xreview's tools to an agent."""

from importlib.util import find_spec

from xreview_tui.api import Project
from xreview_tui.cli.arguments import Args
from xreview_tui.core.errors import EXIT_OK, XreviewError


def run(project: Project, args: Args) -> int:
    if not find_spec("mcp"):
        raise XreviewError(
            "extra_missing",
            "The MCP server needs the package mcp.",
            "Install xreview with its extra `mcp`, or run `pipx inject xreview mcp`.",
        )
    from xreview_tui.cli.mcp.server import build

    build(args.directory).run()
    return EXIT_OK
