"""checkpoint: how many sandboxes are left."""

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.core.errors import EXIT_NO, EXIT_OK
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import short_list


def run(project: Project, args: Args) -> int:
    names = project.sandboxes()
    output.result(args, {"checkpoint": len(names), "sandboxes": names}, [str(len(names))])
    if names:
        output.note(f"Left in .review-sandboxes: {short_list([*map(one_line, names)], 50)}")
        from xreview_tui.core.steps import Step
        from xreview_tui.workflow.queries.lookup import handle_of

        first = Step("close", names[0], handle_of(project.context, names[0]))
        output.note(f"Close them with `{one_line(first.command())}` or `xreview close --all`.")
    return EXIT_NO if names else EXIT_OK
