"""task, override and trust: a person's decisions."""

from argparse import ArgumentParser
from collections.abc import Iterator

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, add_text, context, text
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import EXIT_NO, EXIT_OK, XreviewError
from xreview_tui.core.text import counted
from xreview_tui.workflow.tasks import checks, lifecycle


def configure_task(parser: ArgumentParser) -> None:
    actions = ["list", "grant-round", "abandon", "report"]
    parser.add_argument("action", nargs="?", choices=actions, default="list", help="what to do")
    parser.add_argument(
        "number", nargs="?", type=int, help="for `report`: a completed task's number"
    )
    parser.add_argument("--all", action="store_true", help="also list tasks that have ended")
    parser.add_argument("--branch", metavar="NAME", help="abandon another branch's task")
    add_text(parser, "reason", "why the task is abandoned")


def _task_lines(found: list[lifecycle.TaskView]) -> Iterator[str]:
    rows = [
        [
            f"{'*' if task.current else ''}{task.id}",
            task.branch,
            task.status,
            (task.base or "none")[:10],
            f"{task.gate} ({task.fails_in_a_row} of {task.max_rounds} FAILs)"
            if task.fails_in_a_row
            else task.gate,
            counted(len(task.reviews), "review"),
            f"{task.open_findings} open",
        ]
        for task in found
    ]
    heading = ["task", "branch", "status", "base", "gate", "reviews", "findings"]
    yield from output.table([heading, *rows]) if rows else ["No task is open."]
    for task in found:
        if task.escalate_to_user:
            yield f"Task {task.id} waits for a person. The reviewer's dispute summary:"
            yield output.indented(task.dispute_summary or "(none was given)")


def run_task(args: Args) -> int:
    ctx = context(args)
    if args.action == "list":
        found = lifecycle.list_tasks(ctx, args.all)
        output.result(args.json, found, _task_lines(found))
    elif args.action == "report":
        report = lifecycle.stored_report(ctx, args.number)
        output.result(args.json, {"report": report}, [report])
    elif args.action == "grant-round":
        output.result(args.json, lifecycle.grant_round(ctx), ["The gate has one more round."])
    else:
        task = lifecycle.abandon(ctx, text(args, "reason"), args.branch)
        output.result(args.json, task, [f"The task on {task.branch} is abandoned."])
    return EXIT_OK


def configure_override(parser: ArgumentParser) -> None:
    add_text(parser, "reason", "goes into the report", required=True)


def run_override(args: Args) -> int:
    task = lifecycle.override(context(args), text(args, "reason"))
    output.result(
        args.json, task, ["The gate is overridden for the present content. An edit ends that."]
    )
    return EXIT_OK


def configure_trust(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="do not ask")


def run_trust(args: Args) -> int:
    ctx = context(args)
    require_person(ctx.actor, "trust a project's checks")
    listed = checks.pending_trust(ctx)
    task = lifecycle.open_task(ctx)
    if not listed and not (task and task.checks):
        raise XreviewError(
            "no_checks", "The project has no checks.", "Add [[check]] entries to .xreview.toml."
        )
    output.note("Every gate would run, in the project and with your rights:")
    output.note(output.indented("\n".join(check.command for check in listed) or "(nothing)"))
    trusted = args.yes or output.confirm("Trust exactly this list?")
    if trusted:
        checks.trust(ctx, listed)
    output.result(
        args.json,
        {"trusted": trusted, "checks": listed},
        ["Trusted." if trusted else "Not trusted."],
    )
    return EXIT_OK if trusted else EXIT_NO
