"""export: findings as SARIF, Markdown or JSON."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review
from xreview_tui.core.errors import EXIT_NO, EXIT_OK
from xreview_tui.core.wording import counted

_BY_SUFFIX = {".sarif": "sarif", ".sarif.json": "sarif", ".json": "json", ".md": "markdown"}


def configure(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)
    parser.add_argument(
        "--format",
        choices=["sarif", "markdown", "json"],
        type=str.lower,
        help="by default as --output's suffix says, else markdown",
    )
    parser.add_argument("--output", default="-", metavar="PATH", help="write there, not to stdout")


def run(project: Project, args: Args) -> int:
    output.name_last(project, args)
    named = (form for suffix, form in _BY_SUFFIX.items() if args.output.lower().endswith(suffix))
    form = args.format or next(named, "json" if args.json else "markdown")
    path = None if args.output == "-" else args.output
    done = project.export(args.id, format=form, output=path)
    if path is not None:
        facts = {
            "output": path,
            "format": form,
            "complete": not done.gap,
            "findings": done.findings,
        }
        output.result(args, facts, [f"Exported {counted(done.findings, 'finding')} to {path}."])
    elif form == "markdown":
        output.result(args, done.document, [done.text.removesuffix("\n")])
    else:
        output.print_json(done.document)
    if done.gap:
        output.note(f"xreview: the export is incomplete. {done.gap}")
    return EXIT_NO if done.gap else EXIT_OK
