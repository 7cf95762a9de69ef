"""verify: recheck receipts."""

from argparse import ArgumentParser

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_review
from xreview_tui.core.wording import counted


def configure(parser: ArgumentParser) -> None:
    add_review(parser, optional=True)


def run(project: Project, args: Args) -> int:
    output.name_last(project, args)
    results = project.verify(args.id)
    ok = all(result.ok for result in results)
    attempts, eligible = sum(r.attempts for r in results), sum(r.eligible for r in results)
    lines = [f"{project.handle(r.review_id)}: {problem}" for r in results for problem in r.problems]
    lines.append(
        f"{counted(len(results), 'review')}, {counted(attempts, 'attempt')}, {eligible} eligible. "
        f"The receipts {'add' if ok else 'do not add'} up."
    )
    if ok and not attempts:
        lines = ["No receipts to verify."]
    return output.result(args, {"ok": ok, "reviews": results}, lines, ok)
