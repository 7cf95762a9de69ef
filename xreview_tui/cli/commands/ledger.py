"""ledger: back it up, restore it, repair it or prune it."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, only_with
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.ledger_results import Repair
from xreview_tui.core.wording import counted, size_text


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=list(_ACTIONS), help="what to do")
    add("file", nargs="?", metavar="FILE", help="the backup to write, or to restore")
    add("--older-than", metavar="AGE", help="for `prune`: such as 90d, 12w, 6m or 1y")
    add("--dry-run", action="store_true", help="for `prune`: only say what would go")


def run(project: Project, args: Args) -> int:
    only_with(args, args.action in ("backup", "restore"), "`backup` or `restore`", "file")
    only_with(args, args.action == "prune", "`prune`", "older_than", "dry_run")
    return _ACTIONS[args.action](project, args)


def _backup(project: Project, args: Args) -> int:
    made = project.ledger.backup(args.file)
    line = f"Saved {counted(made.reviews, 'review')} ({size_text(made.size_bytes)}) in {made.path}"
    return output.result(args, made, [line])


def _restore(project: Project, args: Args) -> int:
    if args.file is None:
        raise XreviewError("bad_arguments", "Say which backup to restore.", "Add its path.")
    done = project.ledger.restore(args.file)
    lines = [f"Restored {counted(done.reviews, 'review')}.", *_kept(done.replaced)]
    return output.result(args, done, lines)


def _repair(project: Project, args: Args) -> int:
    done = project.ledger.repair()
    return output.result(args, done, _repair_lines(done))


def _prune(project: Project, args: Args) -> int:
    if args.older_than is None:
        raise XreviewError("bad_arguments", "Say how old.", "Add --older-than, such as 90d.")
    done = project.ledger.prune(args.older_than, dry_run=args.dry_run)
    line = (
        f"{'Would drop' if done.dry_run else 'Dropped'} {size_text(done.dropped_bytes)} of prompts "
        f"and diffs from {counted(done.reviews, 'review')}. "
        f"The ledger is {size_text(done.ledger_bytes)}."
    )
    return output.result(args, done, [line])


def _kept(path: str | None) -> list[str]:
    return [f"The ledger that was there is kept at {path}"] if path else []


def _repair_lines(done: Repair) -> Iterator[str]:
    if not done.damaged:
        yield "Every record can be read. Nothing was changed."
        return
    rows = [["records", "saved", "lost"]]
    for kind in dict.fromkeys([*done.saved, *done.lost, *done.uncounted]):
        lost = "unknown" if kind in done.uncounted else str(done.lost.get(kind, 0))
        rows.append([kind.replace("_", " "), str(done.saved.get(kind, 0)), lost])
    yield from output.table(rows)
    if done.lost or done.uncounted:
        yield "A lost record may have been a finding, so run the gate again on each open task."
    yield from _kept(done.replaced)


_ACTIONS = {"backup": _backup, "restore": _restore, "repair": _repair, "prune": _prune}
