"""export and schema."""

from argparse import ArgumentParser

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review, context, resolved
from xreview_tui.core.errors import EXIT_NO, EXIT_OK
from xreview_tui.core.text import counted

_BY_SUFFIX = {".sarif": "sarif", ".sarif.json": "sarif", ".json": "json", ".md": "markdown"}


def configure_export(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)
    parser.add_argument(
        "--format",
        choices=["sarif", "markdown", "json"],
        type=str.lower,
        help="by default as --output's suffix says, else markdown",
    )
    parser.add_argument("--output", default="-", metavar="PATH", help="write there, not to stdout")


def run_export(args: Args) -> int:
    from xreview_tui.integrations.export import exports, sarif

    named = (form for suffix, form in _BY_SUFFIX.items() if args.output.lower().endswith(suffix))
    form = args.format or next(named, "json" if args.json else "markdown")
    ctx = context(args)
    export = exports.gather(ctx, args.id)
    if form == "markdown":
        text = exports.as_markdown(export)
        document = {"format": form, "complete": export.complete, "text": text}
    else:
        document = sarif.as_sarif(ctx, export) if form == "sarif" else exports.as_json(export)
        text = output.json_text(document) + "\n"
    if args.output == "-":
        output.result(args.json or form != "markdown", document, [text.removesuffix("\n")])
    else:
        exports.save(ctx, resolved(args, args.output), text)
        count = len(export.findings)
        facts = {"output": args.output, "format": form, "complete": export.complete}
        said = f"Exported {counted(count, 'finding')} to {args.output}."
        output.result(args.json, facts | {"findings": count}, [said])
    if export.complete:
        return EXIT_OK
    output.note(f"xreview: the export is incomplete. {exports.gap(export.reviews[-1])}")
    return EXIT_NO


def configure_schema(parser: ArgumentParser) -> None:
    """It has no options of its own."""


def run_schema(args: Args) -> int:
    from xreview_tui.integrations.export.verdict_format import schema

    output.result(True, schema(), ())
    return EXIT_OK
