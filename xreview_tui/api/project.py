"""`Project`. Each method imports what it needs, so that a quick command pays for no other."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from xreview_tui.config.roots import find_root, sandbox_names
from xreview_tui.core.errors import XreviewError
from xreview_tui.workflow.context import Context, open_context
from xreview_tui.workflow.observer import SILENT, Observer
from xreview_tui.workflow.queries import status
from xreview_tui.workflow.queries.lookup import get_review, handle_of
from xreview_tui.workflow.queries.staleness import NOT_READ

if TYPE_CHECKING:
    from builtins import list as List  # In the class, `list` is the command.

    from xreview_tui.api.ledger import LedgerCare
    from xreview_tui.api.options import Names, StrPath
    from xreview_tui.api.subcommands import Archive, Config, Tasks
    from xreview_tui.core import results
    from xreview_tui.core.actors import Actor
    from xreview_tui.core.budget import DailyUse
    from xreview_tui.core.proof_views import PatchPreview
    from xreview_tui.core.reviews import Mode, Request
    from xreview_tui.core.settings import Settings
    from xreview_tui.core.views import FindingView, ReviewView, Summary
    from xreview_tui.integrations.hooks.git_hook import HookCheck
    from xreview_tui.runtime.caller import Front
    from xreview_tui.workflow.reviews.finishing import FinishPlan


class Project:
    """The project that contains `directory`, from which relative paths start, as they do with -C.

    Methods are named for the commands, and keywords for their flags. A refusal is an
    `XreviewError`. A script is not a person, so a person's decisions are refused too.
    """

    def __init__(self, directory: StrPath = ".") -> None:
        self._directory = os.path.abspath(directory)
        self._open: Callable[[], Context] = partial(open_context, self._directory, "script")
        find_root(self._directory)

    @classmethod
    def for_front(cls, directory: StrPath, front: Front) -> Project:
        """Return a project for one of xreview's own fronts.

        It reads nothing yet, so cannot refuse.
        """
        project = cls.__new__(cls)
        project._directory = os.fspath(directory)
        project._open = partial(open_context, project._directory, front)
        return project

    @classmethod
    def for_context(cls, ctx: Context) -> Project:
        project = cls.for_front(ctx.cwd, "script")
        project._ctx = ctx
        return project

    @classmethod
    def for_mcp(
        cls, directory: str, client: str, command: str, given: dict[str, object]
    ) -> Project:
        """Return a project for one call of an MCP client.

        Refuse what an agent may not do unasked.
        """
        from xreview_tui.integrations.restricted.admission import admit
        from xreview_tui.runtime.caller import of_client

        caller = of_client(client)
        admit(command, given, caller.actor.name == "codex", directory)
        ctx = open_context(directory, "script")
        ctx.caller = caller
        return cls.for_context(ctx)

    def beside(self, root: Path) -> Project:
        """Return another project of the same ledger, for the control room to switch to."""
        return self.for_context(open_context(root, "control room", self._ctx.home))

    @cached_property
    def _ctx(self) -> Context:
        """The context, opened at first use: what needs no settings works while they are broken."""
        return self._open()

    @property
    def context(self) -> Context:
        """What xreview's own fronts pass to a use case that is no method here. It is not public."""
        return self._ctx

    @cached_property
    def root(self) -> Path:
        return Path(find_root(self._directory))

    @property
    def settings(self) -> Settings:
        return self._ctx.settings

    @property
    def actor(self) -> Actor:
        return self._ctx.actor

    def path(self, name: StrPath) -> str:
        """Return a path as given to a method, made absolute from the project's `directory`."""
        return os.path.join(self._directory, os.path.expanduser(name))

    # Review

    def start(self, *, mode: Mode = "advisory", **options: Any) -> ReviewView:
        """Review a change, paths or a plan. Waits for the answer, unless `detach` is set."""
        from xreview_tui.api.options import to_request
        from xreview_tui.api.turns import run_turn
        from xreview_tui.workflow.reviews.start import start

        verdict_file = self.void_verdict_file(options.get("verdict_file"))
        request = to_request(options, "start", mode)
        self._correct_authors(request, options)
        return run_turn(self._ctx, partial(start, self._ctx, request), options, verdict_file)

    def _correct_authors(self, request: Request, options: dict[str, Any]) -> None:
        if request.authors:  # A plain `finish` should not pay for the import.
            from xreview_tui.workflow.prepare.wrong_authors import correct_authors

            correct_authors(self._ctx, request, options.get("observer", SILENT))

    def gate(self, **options: Any) -> ReviewView:
        """Run the blocking review of the whole task. A failed check raises `GateDenied`."""
        return self.start(mode="gate", **options)

    def preview(self, *, mode: Mode = "advisory", **options: Any) -> results.Preview:
        """Return what `start` would send, as `--dry-run` shows it."""
        from xreview_tui.api.options import to_request
        from xreview_tui.workflow.reviews.start import preview

        request = to_request(options, "start", mode)
        return preview(self._ctx, request, options.get("observer", SILENT))

    def recheck(self, review_id: str, **options: Any) -> ReviewView:
        """Take a new snapshot, and review the fixes."""
        from xreview_tui.api.options import to_request
        from xreview_tui.api.turns import run_turn
        from xreview_tui.workflow.reviews.follow_ups import recheck

        verdict_file = self.void_verdict_file(options.get("verdict_file"))
        request, name = to_request(options, "recheck"), get_review(self._ctx, review_id).review_id
        begin = partial(recheck, self._ctx, name, request)
        return run_turn(self._ctx, begin, options, verdict_file, name)

    def ask(self, review_id: str, question: str, **options: Any) -> ReviewView:
        """Ask the reviewer a question about the snapshot that it has."""
        return self._ask(review_id, question, None, options)

    def debate(self, review_id: str, issue: str, position: str, **options: Any) -> ReviewView:
        """Dispute the finding `issue` with the reviewer that raised it."""
        return self._ask(review_id, position, issue, options)

    def _ask(self, name: str, text: str, issue: str | None, options: dict[str, Any]) -> ReviewView:
        from xreview_tui.api.options import to_request
        from xreview_tui.api.turns import run_turn
        from xreview_tui.workflow.reviews.follow_ups import ask

        asked = to_request(options, "ask" if issue is None else "debate")
        begin = partial(ask, self._ctx, name, text, issue, timeout_sec=asked.timeout_sec)
        return run_turn(self._ctx, partial(begin, close=asked.close), options)

    def challenge(
        self,
        review_id: str,
        *findings: str,
        reviewer: str | None = None,
        **options: Any,
    ) -> ReviewView:
        """Get a second opinion on findings, by default each open BLOCK and WARN. It marks none."""
        from xreview_tui.api.options import to_request
        from xreview_tui.api.turns import run_turn
        from xreview_tui.workflow.reviews.challenge import challenge

        asked = to_request(options, "challenge")
        begin = partial(challenge, self._ctx, review_id, findings, reviewer)
        begin = partial(begin, timeout_sec=asked.timeout_sec, close=asked.close)
        return run_turn(self._ctx, begin, options)

    def sync(self, review_id: str, *, observer: Observer = SILENT) -> ReviewView:
        """Refresh the snapshot without asking anything."""
        from xreview_tui.workflow.reviews.follow_ups import sync

        return sync(self._ctx, review_id, observer)

    def approve(
        self, review_id: str, *, detach: bool = False, observer: Observer = SILENT
    ) -> ReviewView:
        """Let a review that an agent has proposed run. Only a person may."""
        from xreview_tui.api.turns import run_turn
        from xreview_tui.workflow.reviews.start import approve

        begin = partial(approve, self._ctx, review_id)
        return run_turn(self._ctx, begin, {"detach": detach, "observer": observer})

    def suggest(
        self, *, base: str | None = None, staged: bool = False, commit: str | None = None
    ) -> results.Suggestion:
        """Advise whether the present change deserves a review. Nothing is spent."""
        from xreview_tui.core.reviews import Request
        from xreview_tui.workflow.reviews.suggest import suggest

        return suggest(self._ctx, Request(base=base, staged=staged, commit=commit))

    def void_verdict_file(self, name: StrPath | None) -> str | None:
        """Void an existing verdict file, and return its path.

        It comes first in a gate, so that no refusal leaves an older PASS.
        """
        if name is None:
            return None
        from xreview_tui.integrations.export.verdicts import withdraw

        withdraw(self.path(name))
        return self.path(name)

    # Watch

    def list(self, *, open: bool = False, closed: int | None = None) -> List[ReviewView]:
        """Return the open reviews and sandboxes, then the latest `closed` closed ones, or all."""
        limit = 0 if open else -1 if closed is None else closed
        return status.overview(self._ctx, limit)

    @overload
    def status(self, review_id: None = None) -> Summary: ...
    @overload
    def status(self, review_id: str) -> ReviewView: ...
    def status(self, review_id: str | None = None) -> ReviewView | Summary:
        """Return one review, or the project's counts.

        It is quick, since it does not read the project, and so cannot say whether a PASS is stale.
        """
        if review_id is None:
            return status.summarise(self._ctx)
        return status.status(self._ctx, review_id, NOT_READ)

    def handle(self, review_id: str) -> str:
        """Return the short name of the review with this id."""
        return handle_of(self._ctx, review_id)

    def show(self, review_id: str) -> ReviewView:
        """Return one review, and read the project to say whether its PASS is stale."""
        return status.status(self._ctx, review_id)

    def log(self, review_id: str, *, prompts: bool = False) -> List[results.TurnEntry]:
        """Return a review's turns and replies; with `prompts`, also what was sent."""
        from xreview_tui.workflow.queries.history import conversation

        return conversation(self._ctx, review_id, prompts)

    def stats(self, review_id: str) -> results.ReviewTotals:
        from xreview_tui.workflow.queries.history import totals

        return totals(self._ctx, review_id)

    def wait(
        self, review_id: str, *, timeout_sec: float | None = None, observer: Observer = SILENT
    ) -> ReviewView:
        """Wait for a review's turn to end. After `timeout_sec`, return it still `running`."""
        from xreview_tui.workflow.turns.waiting import wait

        return wait(self._ctx, review_id, observer, timeout_sec)

    def cancel(self, review_id: str) -> ReviewView:
        """Stop a review's running turn, and keep its sandbox."""
        from xreview_tui.workflow.turns.cancelling import cancel

        return cancel(self._ctx, review_id)

    def verify(self, review_id: str | None = None) -> List[results.Verification]:
        """Recheck the receipts of one review, or of all."""
        from xreview_tui.workflow.queries.verify import verify

        return verify(self._ctx, review_id)

    # Triage

    def findings(
        self, review_id: str | None = None, *, open: bool = False, register: bool = False
    ) -> List[FindingView]:
        """Return the findings of one review, of the register, or of the task and the inbox."""
        from xreview_tui.workflow.findings import triage

        found = triage.list_findings(self._ctx, review_id, register)
        return [finding for finding in found if finding.in_inbox or not open]

    def unjudged(self) -> List[ReviewView]:
        """Return the reviews without a verdict, which keep `findings()` from being an all-clear."""
        from xreview_tui.workflow.tasks.listing import unjudged

        return unjudged(self._ctx)

    @overload
    def mark(  # type: ignore[overload-overlap]
        self, review_id: str, finding: str, mark: str, note: str | None = ..., ref: str | None = ...
    ) -> FindingView: ...
    @overload
    def mark(
        self,
        review_id: str,
        finding: Names,
        mark: str,
        note: str | None = ...,
        ref: str | None = ...,
    ) -> List[FindingView]: ...
    def mark(
        self,
        review_id: str,
        finding: Names,
        mark: str,
        note: str | None = None,
        ref: str | None = None,
    ) -> FindingView | List[FindingView]:
        """Give one finding or several a mark, or `undo` or `seen`. All change, or none does."""
        from xreview_tui.workflow.findings import triage

        names = [finding] if isinstance(finding, str) else dict.fromkeys(finding)
        marked = triage.mark(self._ctx, [(review_id, name) for name in names], mark, note, ref)
        return marked[0] if isinstance(finding, str) else marked

    def split(self, review_id: str, finding: str, *members: str) -> List[FindingView]:
        """Take these members, or all, out of a panel's group. Each gets an open finding."""
        from xreview_tui.workflow.findings import grouped

        return grouped.split(self._ctx, review_id, finding, members)

    def add(
        self,
        review_id: str,
        title: str,
        severity: str,
        *,
        file: str | None = None,
        line: int | None = None,
        end_line: int | None = None,
        quote: str | None = None,
        explanation: str | None = None,
    ) -> FindingView:
        """Add a finding of your own."""
        from xreview_tui.workflow.findings import triage

        return triage.add(
            self._ctx, review_id, title, severity, file, line, quote, explanation, end_line
        )

    # Prove and fix

    def prove(self, review_id: str, *findings: str, **options: Any) -> List[FindingView]:
        """Have the reviewer show findings with a test. An attempt that fails raises TurnFailed."""
        from xreview_tui.api.proofs import run_proof_turn

        return run_proof_turn(self._ctx, "prove", review_id, findings, options)

    def fix(self, review_id: str, *findings: str, **options: Any) -> List[FindingView]:
        """Have the author's CLI write fixes, and test them. The working tree stays as it is."""
        from xreview_tui.api.proofs import run_proof_turn

        return run_proof_turn(self._ctx, "fix", review_id, findings, options)

    @overload
    def apply(
        self,
        review_id: str,
        finding: str,
        *,
        no_test: bool = ...,
        proof_fix: bool = ...,
        force: bool = ...,
        undo: bool = ...,
    ) -> FindingView: ...
    @overload
    def apply(self, review_id: str, finding: None = None, *, undo: bool = ...) -> ReviewView: ...
    def apply(
        self,
        review_id: str,
        finding: str | None = None,
        *,
        no_test: bool = False,
        proof_fix: bool = False,
        force: bool = False,
        undo: bool = False,
    ) -> FindingView | ReviewView:
        """Write a fix and its test into the working tree; without a finding, `refine`'s patch."""
        from xreview_tui.workflow.proofs import applying

        if finding is None:
            return applying.apply_refinement(self._ctx, review_id, undo)
        if undo:
            return applying.undo_fix(self._ctx, review_id, finding)
        return applying.apply_fix(self._ctx, review_id, finding, not no_test, proof_fix, force)

    def preview_patch(
        self,
        review_id: str,
        finding: str | None = None,
        *,
        no_test: bool = False,
        proof_fix: bool = False,
        force: bool = False,
    ) -> PatchPreview:
        """Return what `apply` would write, as `--dry-run` shows it."""
        from xreview_tui.workflow.proofs.applying import preview

        return preview(self._ctx, review_id, finding, not no_test, proof_fix, force)

    def refine(self, **options: Any) -> ReviewView:
        """Gate, prove, fix and recheck in a copy. The result's `refinement` has the patch."""
        from xreview_tui.api.proofs import run_refine

        return run_refine(self._ctx, options, self.void_verdict_file(options.get("verdict_file")))

    def daily_use(self) -> DailyUse:
        """Return today's attempts and cost in all projects, and the budget."""
        from xreview_tui.workflow.tasks.budget import daily_use

        return daily_use(self._ctx)

    # Finish

    def finish(self, **options: Any) -> results.Finishing:
        """Take the task as far as it can go without a decision. It takes the options of `gate`."""
        from xreview_tui.api.options import to_request
        from xreview_tui.workflow.queries.content import looking_ahead

        verdict_file = self.void_verdict_file(options.get("verdict_file"))
        request = to_request(options, "finish", "gate")
        self._correct_authors(request, options)

        def take_turn(begin: Callable[[Observer], ReviewView]) -> ReviewView:
            from xreview_tui.api.turns import run_turn

            return run_turn(self._ctx, begin, options, verdict_file)

        observer, detach = options.get("observer", SILENT), bool(options.get("detach"))
        with looking_ahead(self._ctx) as look:
            from xreview_tui.workflow.reviews.finishing import finish

            return finish(self._ctx, request, observer, take_turn, detach, look)

    def preview_finish(self, **options: Any) -> FinishPlan:
        """Return what `finish` would do next, and whether that asks a model: its `--dry-run`."""
        from xreview_tui.api.options import to_request
        from xreview_tui.workflow.reviews.finishing import plan_finish

        return plan_finish(self._ctx, to_request(options, "finish", "gate"))

    def close(
        self,
        *review_ids: str,
        orphans: bool = False,
        all: bool = False,
        force: bool = False,
        keep_sandbox: bool = False,
        reason: str | None = None,
    ) -> results.Closing:
        """Remove sandboxes. The records stay."""
        from xreview_tui.workflow.reviews import closing

        if sum(map(bool, (review_ids, orphans, all))) != 1:
            hint = "Pass ids, or --orphans, or --all."
            raise XreviewError("bad_arguments", "Say what to close.", hint)
        if reason is not None and not keep_sandbox:
            hint = "Add that, or leave it out."
            raise XreviewError("bad_arguments", "--reason goes with --keep-sandbox.", hint)
        keep_reason = (reason or "") if keep_sandbox else None
        if review_ids:
            return closing.close(self._ctx, [*review_ids], force, keep_reason)
        return closing.close_many(self._ctx, orphans, force, keep_reason)

    def checkpoint(self) -> int:
        """Count the sandboxes that are left."""
        return len(self.sandboxes())

    def sandboxes(self) -> List[str]:
        return sandbox_names(str(self.root))

    def stray_notices(self) -> List[str]:
        """Walk the project, and name the sandboxes that older tools left in subfolders."""
        from xreview_tui.workflow.reviews.cleanup import stray_notices

        return stray_notices(self._ctx)

    def check(self) -> results.Readiness:
        """Return whether the task could complete, and what blocks it."""
        from xreview_tui.workflow.queries.content import looking_ahead

        with looking_ahead(self._ctx) as look:
            from xreview_tui.workflow.tasks.completion import check

            return check(self._ctx, look)

    def complete(self) -> results.Readiness:
        """Complete the task and write its report, or change nothing and say what blocks it."""
        from xreview_tui.workflow.tasks.completion import complete

        return complete(self._ctx)

    def git_hook(self, event: str, remote: str | None, trunk_only: bool = False) -> List[HookCheck]:
        """Run `check` on what git is about to push or commit."""
        from xreview_tui.integrations.hooks.git_hook import judge

        return judge(self._ctx, event, remote, trunk_only)

    def override(self, reason: str | None, shown: str | None = None) -> results.TaskView:
        """Let the present content past the gate, if it has the digest `shown`. For a person."""
        from xreview_tui.workflow.tasks.decisions import override

        return override(self._ctx, reason, shown)

    def trust_notices(self) -> List[str]:
        from xreview_tui.workflow.tasks.trust import notices

        return notices(self._ctx)

    def to_trust(self) -> results.TrustRequest:
        """Return the project's checks and settings that need a person's trust."""
        from xreview_tui.workflow.tasks.trust import to_trust

        return to_trust(self._ctx)

    def trust(self, shown: results.TrustRequest) -> None:
        """Trust what the person was `shown`, and so no edit that was made since then."""
        from xreview_tui.workflow.tasks.trust import trust

        trust(self._ctx, shown)

    def export(
        self,
        review_id: str | None = None,
        *,
        format: str = "markdown",
        output: StrPath | None = None,
    ) -> results.Exported:
        """Export one review, or this branch's latest task, as "markdown", "json" or "sarif"."""
        from xreview_tui.integrations.export.formats import export

        return export(self._ctx, review_id, format, None if output is None else self.path(output))

    def doctor(self) -> results.Diagnosis:
        from xreview_tui.integrations.install.health import installation_notices
        from xreview_tui.workflow.setup.doctor import diagnose

        diagnosis = diagnose(self._ctx)
        diagnosis.notices.extend(installation_notices(self._ctx))
        return diagnosis

    def probe(self, *reviewers: str, observer: Observer = SILENT) -> results.Probes:
        """Ask each reviewer to write, to see it refused: `doctor --probe`. It spends allowance."""
        from xreview_tui.workflow.setup.probe import probe

        return probe(self._ctx, [*reviewers], observer)

    # Commands with actions of their own

    @property
    def task(self) -> Tasks:
        from xreview_tui.api.subcommands import Tasks

        return Tasks(self._ctx)

    @property
    def archive(self) -> Archive:
        from xreview_tui.api.subcommands import Archive

        return Archive(self._ctx)

    @property
    def config(self) -> Config:
        from xreview_tui.api.subcommands import Config

        return Config(self._ctx)

    @property
    def ledger(self) -> LedgerCare:
        from xreview_tui.api.ledger import LedgerCare

        return LedgerCare(self._ctx, self.path)
