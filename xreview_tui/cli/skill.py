"""skill: the command line of the review skill's scripts, which adapters/*.py hand over to."""

import argparse
import json
from collections.abc import Callable, Iterator

from xreview_tui.cli import output
from xreview_tui.cli.arguments import Args, context, seconds
from xreview_tui.core.errors import EXIT_INTERRUPTED, XreviewError
from xreview_tui.core.reviews import Brief, CheckResult, Request
from xreview_tui.core.text import well_formed
from xreview_tui.integrations.skill import sessions, shapes
from xreview_tui.integrations.skill.providers import PROVIDERS, Provider, version_notice
from xreview_tui.integrations.skill.replies import reply
from xreview_tui.runtime.sandbox import prepare_sandboxes
from xreview_tui.workflow.context import Context, Observer
from xreview_tui.workflow.queries.skill_files import Json
from xreview_tui.workflow.turns import waiting
from xreview_tui.workflow.views import ReviewView

_EXIT_ERROR = 1
_BRIEF = (
    "task",
    "goal",
    "requirements",
    "constraints",
    "primary-target",
    "open-concerns",
    "review-ask",
)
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


def configure_skill(parser: argparse.ArgumentParser) -> None:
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
    for name in _BRIEF:
        add(f"--{name}", type=well_formed, metavar="TEXT")
    add("--changed-files", nargs="*", type=well_formed, default=[], metavar="FILE")
    parser.set_defaults(reasoning_effort=None, artifact_type=None, skills=[])
    if provider.name == "codex":
        add("--reasoning-effort", metavar="LEVEL", help="(high)")
        add("--artifact-type", type=well_formed, metavar="TEXT")
        add("--skills", nargs="*", type=well_formed, default=[], metavar="SKILL")


def _parse(provider: Provider, words: list[str]) -> Args:
    """With argparse's own messages, exit status and flag prefixes, as the scripts had them."""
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
    """Notices wait until the end, since callers expect a failure's stderr to begin `Error:`."""

    def __init__(self) -> None:
        self.notices: dict[str, None] = {}

    def notice(self, text: str) -> None:
        self.notices[text] = None

    def created(self, review_id: str) -> None:
        output.say(f"review_id: {review_id}")


class _Script:
    def __init__(self, ctx: Context, provider: Provider, args: Args, caller: _Caller) -> None:
        self.ctx, self.provider, self.args, self.caller = ctx, provider, args, caller

    @property
    def timeout_sec(self) -> float:
        """Never inherited from `start`."""
        return float(self.args.timeout_sec or self.ctx.settings.timeout_sec)

    def start(self) -> None:
        args = self.args
        if (args.changed_files or args.skills) and not (args.paths or args.full_context):
            self.caller.notice(
                "No PATH was given, so the whole project is copied. "
                "Names after --changed-files or --skills are not PATHs: put PATHs first."
            )
        texts = {field: getattr(args, field) for field in (n.replace("-", "_") for n in _BRIEF)}
        if args.skills:
            skills = f"Skills that apply: {', '.join(args.skills)}"
            texts["constraints"] = "\n".join(filter(None, (args.constraints, skills)))
        request = Request(
            paths=tuple(args.paths),
            full_context=args.full_context,
            model=args.model,
            effort=args.reasoning_effort,
            review_id=args.review_id,
            timeout_sec=self.timeout_sec,
            copy_mode=args.copy_mode,
            question=args.question,
            brief=Brief(
                artifact_type=args.artifact_type, changed_files=tuple(args.changed_files), **texts
            ),
        )
        view = self._answered(sessions.begin(self.ctx, self.provider, request, self.caller))
        output.say(
            f"session_id: {shapes.session_id(view) or 'null'}",
            f"workspace: {view.workspace}",
            " | ".join(f"{name}: {value}" for name, value in self._counters(view)),
            "",
            self._reply(view),
        )

    def ask(self) -> None:
        args = self.args
        self._follow_up(
            sessions.ask(self.ctx, args.review_id, args.question, self.timeout_sec, self.caller)
        )

    def debate(self) -> None:
        texts = {name: getattr(self.args, name) for name in ("issue", "finding", "position")}
        view = sessions.debate(
            self.ctx,
            self.provider,
            self.args.review_id,
            timeout_sec=self.timeout_sec,
            observer=self.caller,
            **texts,
        )
        self._follow_up(view)

    def sync(self) -> None:
        view = sessions.sync(self.ctx, self.args.review_id, self.caller)
        self._pass_on(view)
        output.say(f"Synced review workspace: {view.workspace}")

    def status(self) -> None:
        found = self._standing()
        head = {"review_id": self.args.review_id, "status": found.status}
        output.result(True, head | {"runtime": found.runtime, "stats": found.stats}, ())

    def show(self) -> None:
        found = self._standing()
        output.result(
            True, {"meta": found.meta, "stats": found.stats, "runtime": found.runtime}, ()
        )

    def stats(self) -> None:
        output.result(True, self._standing().stats, ())

    def log(self) -> None:
        view = sessions.find(self.ctx, self.args.review_id)
        if view.damage:
            self.caller.notice(f"The sandbox is damaged: {view.damage}.")
        entries = shapes.log_entries(self.ctx, self.provider, view)
        output.result(self.args.json, entries, _log_lines(entries))

    def close(self) -> None:
        closed = sessions.close(self.ctx, self.args.review_id, self.args.keep_sandbox)
        if closed.archive:
            self.caller.notice(f"The sandbox is kept at {closed.archive}")
        done = "Closed and deleted review sandbox"
        output.say(
            f"{'Marked review as closed' if self.args.keep_sandbox else done}: {closed.review_id}"
        )

    def _standing(self) -> shapes.Standing:
        view = sessions.find(self.ctx, self.args.review_id)
        return shapes.standing(self.ctx, self.provider, view)

    def _pass_on(self, view: ReviewView) -> None:
        for notice in view.notices:
            self.caller.notice(notice)

    def _answered(self, begun: ReviewView) -> ReviewView:
        name = begun.review_id
        if begun.state == "proposed":
            hint = f"A person can run `xreview approve {name}`."
            raise XreviewError(
                "not_approved", f"{name} is only proposed, and nothing was spent.", hint
            )
        try:
            view = waiting.wait(self.ctx, name)
        except KeyboardInterrupt:
            waiting.cancel(self.ctx, name)
            raise
        self._pass_on(view)
        if error := shapes.error_text(self.provider, view):
            raise XreviewError("attempt_failed", error, "")
        return view

    def _counters(self, view: ReviewView) -> list[tuple[str, str]]:
        stats = shapes.standing(self.ctx, self.provider, view).stats
        return [(name, json.dumps(stats[key])) for name, key in self.provider.counters.items()]

    def _reply(self, view: ReviewView) -> str:
        record = sessions.record_of(self.ctx, view)
        return reply(record, record.turns[view.turn - 1])

    def _follow_up(self, begun: ReviewView) -> None:
        view = self._answered(begun)
        counters = " ".join(f"{name}={value}" for name, value in self._counters(view))
        output.say(f"[review {view.review_id}] {counters}", self._reply(view))


def _log_lines(entries: list[Json]) -> Iterator[str]:
    for number, entry in enumerate(entries, 1):
        yield f"[{number}] {entry.get('ts')} {entry.get('type')}"
        for key in ("prompt", "response", "error"):
            yield from (f"{key.capitalize()}:", str(entry[key])) if entry.get(key) else ()
        yield ""


def _error_lines(refusal: XreviewError) -> Iterator[str]:
    if refusal.message.startswith("Path does not exist: "):  # A literal that callers match.
        yield f"Error: {refusal.message.removesuffix('.')}"
    else:
        yield f"Error: {str(refusal).strip()}"
    results = refusal.details.get("checks")
    for check in results if isinstance(results, list) else ():
        if isinstance(check, CheckResult) and check.status != "passed" and check.output:
            yield output.indented(check.output[-4000:])
    if summary := refusal.details.get("dispute_summary"):
        yield from ("The reviewer's dispute summary:", output.indented(str(summary)))


def run_skill(outer: Args) -> int:
    provider, caller = PROVIDERS[outer.provider], _Caller()
    if outer.adapter_version and (notice := version_notice(provider, outer.adapter_version)):
        caller.notice(notice)
    try:
        args, ctx = _parse(provider, outer.words), context(outer)
        prepare_sandboxes(ctx.root)  # The skill's checkpoint lists it, and would fail without it.
        command: Callable[[], None] = getattr(_Script(ctx, provider, args, caller), args.command)
        command()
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
