"""The commands of the review skill's scripts, with the output that their callers read."""

import json
from argparse import Namespace
from collections.abc import Iterator

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Brief, Request
from xreview_tui.core.standing import pass_caveat
from xreview_tui.core.text import one_line
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import ReviewView
from xreview_tui.integrations.skill import sessions, shapes
from xreview_tui.integrations.skill.providers import BRIEF_FLAGS, Provider
from xreview_tui.integrations.skill.replies import reply
from xreview_tui.runtime.sandbox import prepare_sandboxes
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.queries.records import record_named
from xreview_tui.workflow.queries.skill_files import Json
from xreview_tui.workflow.turns import cancelling, waiting


def run_command(ctx: Context, provider: Provider, args: Namespace, caller: Observer) -> object:
    """Run one command of the skill's scripts. Returns text, or values to print as JSON."""
    prepare_sandboxes(ctx.root)  # The skill's checkpoint lists that folder, and needs it there.
    return getattr(Script(ctx, provider, args, caller), args.command)()


class Script:
    """Each method is a command. It returns text to print, or values to print as JSON."""

    def __init__(self, ctx: Context, provider: Provider, args: Namespace, caller: Observer) -> None:
        self.ctx, self.provider, self.args, self.caller = ctx, provider, args, caller

    @property
    def timeout_sec(self) -> float:
        """The call's own timeout, or the setting. It is never inherited from `start`."""
        return float(self.args.timeout_sec or self.ctx.settings.timeout_sec)

    def start(self) -> str:
        args = self.args
        if (args.changed_files or args.skills) and not (args.paths or args.full_context):
            self.caller.notice(
                "No PATH was given, so the whole project is copied. "
                "Names after --changed-files or --skills are not PATHs: put PATHs first."
            )
        texts = {
            field: getattr(args, field) for field in (n.replace("-", "_") for n in BRIEF_FLAGS)
        }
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
        view = self._wait_for_answer(sessions.begin(self.ctx, self.provider, request, self.caller))
        lines = (
            f"session_id: {shapes.session_id(view) or 'null'}",
            f"workspace: {view.workspace}",
            " | ".join(f"{name}: {value}" for name, value in self._counters(view)),
            "",
            self._reply(view),
        )
        return "\n".join(lines)

    def ask(self) -> str:
        args = self.args
        return self._follow_up(
            sessions.ask(self.ctx, args.review_id, args.question, self.timeout_sec, self.caller)
        )

    def debate(self) -> str:
        texts = {name: getattr(self.args, name) for name in ("issue", "finding", "position")}
        view = sessions.debate(
            self.ctx,
            self.provider,
            self.args.review_id,
            timeout_sec=self.timeout_sec,
            observer=self.caller,
            **texts,
        )
        return self._follow_up(view)

    def sync(self) -> str:
        view = sessions.sync(self.ctx, self.args.review_id, self.caller)
        self._pass_on(view)
        return f"Synced review workspace: {view.workspace}"

    def status(self) -> Json:
        found = self._standing()
        head = {"review_id": self.args.review_id, "status": found.status}
        return head | {"runtime": found.runtime, "stats": found.stats}

    def show(self) -> Json:
        """Return one review's metadata, counts and runtime state."""
        found = self._standing()
        return {"meta": found.meta, "stats": found.stats, "runtime": found.runtime}

    def stats(self) -> Json:
        """Return one review's token and tool counts, in the skill script's format."""
        return self._standing().stats

    def log(self) -> list[Json] | str:
        """Return one review's prompts, responses and errors, as JSON entries or text."""
        view = sessions.find(self.ctx, self.args.review_id)
        if view.damage:
            self.caller.notice(f"The sandbox is damaged: {view.damage}.")
        entries = shapes.log_entries(self.ctx, self.provider, view)
        return entries if self.args.json else "\n".join(_log_lines(entries))

    def close(self) -> str:
        closed = sessions.close(self.ctx, self.args.review_id, self.args.keep_sandbox)
        if closed.archive:
            self.caller.notice(f"The sandbox is kept at {closed.archive}")
        done = "Closed and deleted review sandbox"
        return (
            f"{'Marked review as closed' if self.args.keep_sandbox else done}: {closed.review_id}"
        )

    def _standing(self) -> shapes.Standing:
        view = sessions.find(self.ctx, self.args.review_id)
        return shapes.standing(self.ctx, self.provider, view)

    def _pass_on(self, view: ReviewView) -> None:
        for notice in view.notices:
            self.caller.notice(notice)

    def _wait_for_answer(self, begun: ReviewView) -> ReviewView:
        """Wait for the turn, print its notices and return the view. Raise if it failed."""
        name = begun.review_id
        if begun.state == "proposed":
            hint = f"A person can run `xreview approve {name}`."
            raise XreviewError(
                "not_approved", f"{name} is only proposed, and nothing was spent.", hint
            )
        try:
            view = waiting.wait(self.ctx, name)
        except KeyboardInterrupt:
            cancelling.cancel(self.ctx, name)
            raise
        self._pass_on(view)
        for gap in view.gaps_in_work if kind_of(view.turn_kind).gives_verdict else ():
            self.caller.notice(f"Not assessed: {one_line(gap, 1000)}")
        if view.stale:
            self.caller.notice(str(pass_caveat(view)))
        if error := shapes.error_text(self.provider, view):
            raise XreviewError("attempt_failed", error, "")
        return view

    def _counters(self, view: ReviewView) -> list[tuple[str, str]]:
        stats = shapes.standing(self.ctx, self.provider, view).stats
        return [(name, json.dumps(stats[key])) for name, key in self.provider.counters.items()]

    def _reply(self, view: ReviewView) -> str:
        record = record_named(self.ctx, view.review_id)
        return reply(record, record.turns[view.turn - 1])

    def _follow_up(self, begun: ReviewView) -> str:
        """Wait for the turn, and return its reply under a line of counters."""
        view = self._wait_for_answer(begun)
        counters = " ".join(f"{name}={value}" for name, value in self._counters(view))
        return f"[review {view.review_id}] {counters}\n{self._reply(view)}"


def _log_lines(entries: list[Json]) -> Iterator[str]:
    for number, entry in enumerate(entries, 1):
        yield f"[{number}] {entry.get('ts')} {entry.get('type')}"
        for key in ("prompt", "response", "error"):
            yield from (f"{key.capitalize()}:", str(entry[key])) if entry.get(key) else ()
        yield ""
