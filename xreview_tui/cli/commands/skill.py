"""skill: the command line of the review skill's scripts, which adapters/*.py hand over to."""

import argparse
from collections.abc import Iterator

from xreview_tui.api import Observer, Project
from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, seconds
from xreview_tui.core.errors import EXIT_INTERRUPTED, XreviewError
from xreview_tui.core.results import GateDenied
from xreview_tui.core.text import well_formed
from xreview_tui.integrations.skill.providers import (
    BRIEF_FLAGS,
    PROVIDERS,
    Provider,
    version_notice,
)
from xreview_tui.integrations.skill.script import run_command

_EXIT_ERROR = 1
_COMMANDS = {
    "start": "start a review",
    "ask": "ask a follow-up; in a gate, run the next round",
    "debate": "dispute one issue",
    "sync": "refresh the workspace from the project",
    "status": "print the live state",
    "show": "print everything that is known",
    "stats": "print tokens and tool calls",
    "log": "print the conversation",
    "close": "remove the sandbox",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--adapter-version", metavar="V", help="the calling script's stamp")
    parser.add_argument("provider", choices=list(PROVIDERS), help="the reviewer")
    parser.add_argument("words", nargs=argparse.REMAINDER, help="the script's own arguments")


def _add_start(parser: argparse.ArgumentParser, provider: Provider) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="without any, the whole project")
    add("--model", help=f"the reviewer's model ({provider.model})")
    add("--review-id", help="name the review")
    add("--full-context", action="store_true", help="with PATHs, copy the whole project too")
    add("--copy-mode", choices=["hardlink", "copy"], default="copy", help="a link is not frozen")
    for name in BRIEF_FLAGS:
        add(f"--{name}", type=well_formed, metavar="TEXT")
    add("--changed-files", nargs="*", type=well_formed, default=[], metavar="FILE")
    parser.set_defaults(reasoning_effort=None, artifact_type=None, skills=[])
    if provider.name == "codex":
        add("--reasoning-effort", metavar="LEVEL", help="(high)")
        add("--artifact-type", type=well_formed, metavar="TEXT")
        add("--skills", nargs="*", type=well_formed, default=[], metavar="SKILL")


def _parse(provider: Provider, words: list[str]) -> Args:
    """Parse a script's arguments, with argparse's own messages, exit status and flag prefixes."""
    about = f"A read-only review by {provider.name}, run by xreview."
    top = argparse.ArgumentParser(prog=provider.script, description=about)
    commands = top.add_subparsers(dest="command", required=True)
    parsers = {name: commands.add_parser(name, help=does) for name, does in _COMMANDS.items()}
    _add_start(parsers["start"], provider)
    for name, parser in parsers.items():
        if name != "start":
            parser.add_argument("review_id")
        if name in ("start", "ask"):
            parser.add_argument("--question", required=True, type=well_formed)
        if name in ("start", "ask", "debate"):
            parser.add_argument("--timeout-sec", type=seconds, metavar="N", help="(1800)")
    for flag in ("--issue", "--finding", "--position"):
        parsers["debate"].add_argument(flag, required=True, type=well_formed)
    parsers["log"].add_argument("--json", action="store_true")
    parsers["close"].add_argument("--keep-sandbox", action="store_true", help="archive it instead")
    args, unplaced = top.parse_known_args(words)
    if unplaced:  # PATHs on both sides of a flag, or a mistake.
        rest = words[words.index(args.command) + 1 :] if words[0] == args.command else unplaced
        args = parsers[args.command].parse_intermixed_args(rest, Args(command=args.command))
    return args


class _Caller(Observer):
    """An observer that keeps notices until the end: a failure's stderr must begin `Error:`."""

    def __init__(self) -> None:
        self.notices: dict[str, None] = {}

    def notice(self, text: str) -> None:
        self.notices[text] = None

    def created(self, review_id: str) -> None:
        output.say(f"review_id: {review_id}")


def _error_lines(refusal: XreviewError) -> Iterator[str]:
    if refusal.message.startswith("Path does not exist: "):  # A literal that callers match.
        yield f"Error: {refusal.message.removesuffix('.')}"
    else:
        yield f"Error: {str(refusal).strip()}"
    for check in refusal.failed if isinstance(refusal, GateDenied) else ():
        if check.output:
            yield output.indented(check.output[-4000:])
    if summary := refusal.details.get("dispute_summary"):
        yield from ("The reviewer's dispute summary:", output.indented(str(summary)))


def run(project: Project, outer: Args) -> int:
    provider, caller = PROVIDERS[outer.provider], _Caller()
    if outer.adapter_version and (notice := version_notice(provider, outer.adapter_version)):
        caller.notice(notice)
    try:
        reply = run_command(project.context, provider, _parse(provider, outer.words), caller)
        if not isinstance(reply, str):
            output.print_json(reply)
        elif reply:
            output.say(reply)
    except SystemExit as usage:
        return int(usage.code or 0)
    except XreviewError as refusal:
        output.note("\n".join(_error_lines(refusal)))
        return _EXIT_ERROR
    except KeyboardInterrupt:
        output.note("Error: interrupted.")
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        raise
    except OSError as error:
        output.note(f"Error: {error}")
        return _EXIT_ERROR
    finally:
        for notice in caller.notices:
            output.note(f"Note: {notice}")
    return 0
