"""task: list tasks, grant a round, drop failed checks, abandon a task, or print a report."""

import shlex
from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.api import Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_text, text
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.results import TaskView
from xreview_tui.core.wording import counted


def configure(parser: ArgumentParser) -> None:
    actions = ["list", "grant-round", "drop-checks", "abandon", "report"]
    parser.add_argument("action", nargs="?", choices=actions, default="list", help="what to do")
    parser.add_argument(
        "number",
        nargs="?",
        type=int,
        help="for `report`: a completed task. A decision is refused unless it acts on this one",
    )
    parser.add_argument("--all", action="store_true", help="also list tasks that have ended")
    parser.add_argument(
        "--branch", metavar="NAME", help="for `abandon` and `report`: that branch's task"
    )
    add_text(parser, "reason", "why the task is abandoned, or its failed checks dropped")


def run(project: Project, args: Args) -> int:
    if args.action == "list":
        if args.number is not None or args.branch is not None:
            cause = "`task list` takes no number and no --branch."
            raise XreviewError("bad_arguments", cause, "Leave it out, or use `task report`.")
        found = project.task.list(all=args.all)
        return output.result(args, found, _task_lines(found))
    if args.action == "report":
        report = project.task.report(_reported(project, args))
        return output.result(args, {"report": report}, [report])
    _require_named_task(project, args)
    if args.action == "grant-round":
        return output.result(args, project.task.grant_round(), ["The gate has one more round."])
    if args.action == "drop-checks":
        task = project.task.drop_checks(text(args, "reason"))
        return output.result(args, task, ["The failed checks are dropped. The report will say so."])
    task = project.task.abandon(text(args, "reason"), branch=args.branch)
    return output.result(args, task, [f"The task on {task.branch} is abandoned."])


def _is_named(task: TaskView, args: Args) -> bool:
    return args.number in (None, task.id) and args.branch in (None, task.branch)


def _reported(project: Project, args: Args) -> int | None:
    """Return the number of the completed task whose report is asked for. None is the latest."""
    number: int | None = args.number
    if args.branch is None:
        return number
    for task in project.task.list(all=True):
        if task.status == "completed" and _is_named(task, args):
            return task.id
    cause = f"There is no such completed task on {args.branch}."
    raise XreviewError("bad_arguments", cause, "See `xreview task list --all`.")


def _require_named_task(project: Project, args: Args) -> None:
    """Refuse a decision that would act on another task than the one that was named."""
    is_by_branch = args.action == "abandon"
    if args.number is None and (is_by_branch or args.branch is None):
        return
    acted_on = project.task.open_on(args.branch if is_by_branch else None)
    if acted_on and _is_named(acted_on, args):
        return
    named = f"the task on {args.branch}" if args.number is None else f"task {args.number}"
    tasks = project.task.list()
    meant = [t for t in tasks if (t.id == args.number if args.number else _is_named(t, args))]
    if not meant:
        cause = f"{named[0].upper()}{named[1:]} is not open."
        raise XreviewError("bad_arguments", cause, "See `xreview task list`.")
    branch = shlex.quote(meant[0].branch)
    hint = (
        f"Run `xreview task abandon --branch {branch} --reason TEXT`."
        if is_by_branch
        else f"Run `git switch {branch}`, then `xreview task {args.action}`."
    )
    other = f"task {acted_on.id} on {acted_on.branch}" if acted_on else "no task"
    cause = f"That would act on {other}, and you named {named}."
    raise XreviewError("bad_arguments", cause, hint)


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
