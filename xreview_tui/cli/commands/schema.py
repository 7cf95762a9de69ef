"""schema: the verdict file's JSON Schema."""

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.core.errors import EXIT_OK
from xreview_tui.integrations.export.verdict_format import schema as verdict_schema


def run(project: Project, args: Args) -> int:
    output.print_json(verdict_schema())
    return EXIT_OK
