"""hook: what the installed hooks call."""

import os
from argparse import ArgumentParser

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, context
from xreview_tui.core.errors import EXIT_NO, EXIT_OK, XreviewError
from xreview_tui.integrations.hooks.stop_input import Stop, read_stdin
from xreview_tui.reviewers.environment import ACTIVE_MARKER


def configure_hook(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("event", choices=["stop", "pre-push", "pre-commit"], type=str.lower, help="which hook")
    add("remote", nargs="*", metavar="REMOTE", help="pre-push: git's own arguments")
    add("--agent", choices=["claude", "codex"], type=str.lower, help="stop: who is calling")


def run_hook(args: Args) -> int:
    return _stop(args) if args.event == "stop" else _git(args)


def _stop(args: Args) -> int:
    from xreview_tui.integrations.hooks.stop_hook import answer

    stop = Stop(read_stdin())
    reply = {} if os.environ.get(ACTIVE_MARKER) else answer(stop, args.agent, args.directory)
    if reply or args.json:
        output.result(True, reply, ())
    return EXIT_OK


def _git(args: Args) -> int:
    from xreview_tui.integrations.hooks import git_hook

    ctx = context(args)
    if not ctx.is_git:
        raise XreviewError(
            "not_git", f"{ctx.root} has no working tree.", "Run git from the project."
        )
    if args.event == "pre-push":
        updates = git_hook.updates_in(read_stdin(), os.environ)
        judged = git_hook.judge_push(ctx, updates, args.remote[0] if args.remote else None)
    else:
        judged = git_hook.judge_commit(ctx, os.environ.get("GIT_INDEX_FILE"))
    refused = [judgement for judgement in judged if judgement.unmet]
    if args.json:
        output.result(True, {"ok": not refused, "judged": judged}, ())
    elif refused:
        output.note("\n".join(line for judgement in refused for line in judgement.lines()))
    return EXIT_NO if refused else EXIT_OK
