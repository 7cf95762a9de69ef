"""task: list tasks, grant a round, drop failed checks, abandon a task, or print a report."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_text, text
from xreview_tui.core.results import TaskView
from xreview_tui.core.text import counted


def configure(parser: ArgumentParser) -> None:
    actions = ["list", "grant-round", "drop-checks", "abandon", "report"]
    parser.add_argument("action", nargs="?", choices=actions, default="list", help="what to do")
    parser.add_argument(
        "number", nargs="?", type=int, help="for `report`: a completed task's number"
    )
    parser.add_argument("--all", action="store_true", help="also list tasks that have ended")
    parser.add_argument("--branch", metavar="NAME", help="abandon another branch's task")
    add_text(parser, "reason", "why the task is abandoned, or its failed checks dropped")


def run(project: Project, args: Args) -> int:
    if args.action == "list":
        found = project.task.list(all=args.all)
        return output.result(args, found, _task_lines(found))
    if args.action == "report":
        report = project.task.report(args.number)
        return output.result(args, {"report": report}, [report])
    if args.action == "grant-round":
        return output.result(args, project.task.grant_round(), ["The gate has one more round."])
    if args.action == "drop-checks":
        task = project.task.drop_checks(text(args, "reason"))
        return output.result(args, task, ["The failed checks are dropped. The report will say so."])
    task = project.task.abandon(text(args, "reason"), branch=args.branch)
    return output.result(args, task, [f"The task on {task.branch} is abandoned."])


def _task_lines(found: list[TaskView]) -> Iterator[str]:
    rows = [
        [
            f"{'*' if task.current else ''}{task.id}",
            task.branch,
            task.status,
            (task.base or "none")[:10],
            task.gate_text,
            counted(len(task.reviews), "review"),
            f"{task.open_findings} open",
            task.title,
        ]
        for task in found
    ]
    heading = ["task", "branch", "status", "base", "gate", "reviews", "findings", "title"]
    yield from output.table([heading, *rows]) if rows else ["No task is open."]
    for task in found:
        if task.escalate_to_user:
            yield f"Task {task.id} waits for a person. The reviewer's dispute summary:"
            yield output.indented(task.dispute_summary or "(none was given)")
