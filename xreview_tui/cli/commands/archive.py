"""archive: list or empty the kept sandboxes."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args
from xreview_tui.core.wording import counted, size_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=["list", "empty"], default="list", help="`empty` deletes them"
    )


def run(project: Project, args: Args) -> int:
    emptying, rows = args.action == "empty", []
    entries = project.archive.empty() if emptying else project.archive.list()
    for entry in entries:
        size = "?" if entry.size_bytes is None else size_text(entry.size_bytes)
        rows.append([entry.name, entry.at[:10], size, entry.path, entry.reason])
    total = counted(len(entries), "kept folder") + (" deleted." if emptying else ".")
    return output.result(args, entries, [*output.table(rows), total])
