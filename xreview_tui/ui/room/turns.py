"""The keys that spend a reviewer's time: start, approve, recheck, ask and debate."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import CheckResult, Request
from xreview_tui.core.settings import Check
from xreview_tui.ui.jobs import ProgressObserver
from xreview_tui.ui.room.drafts import About, Draft, settled
from xreview_tui.ui.room.panes import Panes
from xreview_tui.ui.text import ACCENT, MUTED, prose
from xreview_tui.workflow.context import Observer
from xreview_tui.workflow.views import ReviewView

if TYPE_CHECKING:
    from xreview_tui.ui.widgets.composer import Composer

Begin = Callable[[Observer], ReviewView]


class TurnActions(Panes):
    composer: "tuple[About, Composer] | None" = None
    _request: Request | None = None  # the form as it was left by a start that did not happen

    def begin(
        self,
        doing: str,
        turn: Begin,
        then: Callable[[ReviewView], object] | None = None,
        failed: Callable[[], object] | None = None,
    ) -> None:
        """Shows its progress, and deals with a gate that is denied."""
        room, token = self.room, object()

        def show(text: str) -> None:
            if token in self.under_way:
                self.under_way[token] = f"{doing}: {text}"
                self.show_alerts()

        def ended(outcome: ReviewView | XreviewError) -> None:
            self.under_way.pop(token, None)
            self.show_alerts()
            if isinstance(outcome, XreviewError):
                if failed:
                    failed()
                self._refused(outcome, partial(self.begin, doing, turn, then, failed))
            elif then:
                then(outcome)

        observer = ProgressObserver(
            lambda text: room.call_later(show, text),
            lambda text: room.call_later(room.say, text, "information", False),
        )
        self.under_way[token] = f"{doing}…"
        self.show_alerts()
        room.work(doing, lambda: turn(observer), ended, ended)

    def _refused(self, refusal: XreviewError, again: Callable[[], None]) -> None:
        from xreview_tui.ui.dialogs import Reader
        from xreview_tui.workflow.tasks.checks import pending_trust

        room, results = self.room, refusal.details.get("checks")
        if refusal.code == "checks_untrusted":
            room.work("", partial(pending_trust, room.ctx), partial(self._offer_trust, again))
        elif isinstance(results, list):
            checks = [r for r in results if isinstance(r, CheckResult) and r.status != "passed"]
            output = ["\n".join(check.output.rstrip().split("\n")[-200:]) for check in checks]
            room.say("\n".join([str(refusal), *output]), "error", toast=False)
            body: list[str | Content] = [str(refusal), "", *(prose(text, MUTED) for text in output)]
            room.push_screen(Reader("A check failed", body, danger=True))
        elif refusal.code == "escalated":
            key = room.key_for("escalation")
            room.say(f"{refusal.message} Press {key} to decide.", "error")
        else:
            room.say(str(refusal), "error")

    def _offer_trust(self, again: Callable[[], None], checks: tuple[Check, ...]) -> None:
        from xreview_tui.ui.dialogs import Confirm
        from xreview_tui.workflow.tasks.checks import trust

        room = self.room
        commands = [prose(f"  $ {check.command}", ACCENT, limit=10**6) for check in checks]
        about = (
            "The project's .xreview.toml names these commands. A gate runs them in the real "
            "project, as you. No round was used."
            if checks
            else "The project's .xreview.toml no longer names the checks that the task began with."
        )

        def agreed(_: bool) -> None:
            room.work("trusting the checks", partial(trust, room.ctx, checks), lambda _: again())

        self.ask(Confirm("Trust these checks?", [about, "", *commands], "Trust and run"), agreed)

    def action_new(self, gate: bool = False) -> None:
        from xreview_tui.ui.dialogs.start import StartForm
        from xreview_tui.workflow.reviews.start import start

        def submitted(request: Request) -> None:
            def started(view: ReviewView) -> None:
                self._request = None
                if self.moves == moves:  # Otherwise the operator has turned to something else.
                    self.return_to(view.review_id)

            self._request, moves = request, self.moves
            self.begin("Starting a review", partial(start, self.room.ctx, request), started)

        self.ask(StartForm(self._request, gate), submitted)

    def action_gate(self) -> None:
        self.action_new(gate=True)

    def action_approve(self) -> None:
        from xreview_tui.ui.dialogs import Confirm
        from xreview_tui.ui.dialogs.start import proposal_lines
        from xreview_tui.workflow.reviews.start import approve

        if (review := self.review_for("approve")) is None:
            return
        ctx, name = self.room.ctx, review.review_id

        def confirm(lines: list[Content]) -> None:
            self.ask(
                Confirm(f"Approve {name}?", lines, "Approve", danger=False),
                lambda _: self.begin(f"Starting {name}", partial(approve, ctx, name)),
            )

        self.room.work("", partial(proposal_lines, ctx, name), confirm)

    def action_recheck(self) -> None:
        if review := self.review_for("recheck"):
            self.recheck(review.review_id)

    def recheck(self, name: str) -> None:
        from xreview_tui.ui.dialogs import Prompt
        from xreview_tui.workflow.reviews import follow_ups

        def submitted(question: str) -> None:
            new = follow_ups.Amendments(question=question or None)
            self.begin(f"Rechecking {name}", partial(follow_ups.recheck, self.room.ctx, name, new))

        about = "The reviewer gets a new snapshot, and is asked about the fixes and regressions."
        hint = "anything to tell it (optional)"
        self.ask(Prompt(f"Recheck {name}?", about, placeholder=hint, required=False), submitted)

    async def action_debate(self) -> None:
        if self.allows("debate") and (finding := self.finding):
            await self._write(
                (finding.review_id, finding.id), "Finding", f"Your case on {finding.id}"
            )

    async def action_ask(self) -> None:
        if review := self.review_for("ask"):
            await self._write((review.review_id, None), "Conversation", f"Ask {review.reviewer}")

    async def _write(self, about: About, tab: str, title: str) -> None:
        from xreview_tui.ui.widgets.composer import Composer

        draft = self.drafts.get(about, Draft(""))
        if draft.sending:
            self.room.say("The reviewer has not answered your last message yet.", "warning")
            return
        self.drafts.pop(about, None)
        self.composer = about, (box := Composer(title, draft.text, self.put_away))
        self.detail.tab = tab
        self.add_class("-writing")
        self.room.clear_notifications()  # They lie where the text box does.
        self.sync()
        await self.detail.mount(box)
        self.set_focus(box)
        self.call_after_refresh(self.detail.document.move, 10**9)

    def put_away(self, send: bool = False) -> None:
        """Closes the text box. What was written is kept, whatever becomes of it."""
        if self.composer is None:
            return
        (about, box), self.composer = self.composer, None
        if self.focused is box:
            self.set_focus(self.findings if self.findings_lead else self.reviews)
        if text := box.text.strip():
            self.drafts[about] = Draft(text, sending=send)
        box.remove()
        self.remove_class("-writing")
        if text and send:
            self._send(about, text)
        self.sync()
        self.call_after_refresh(self.detail.document.move, 10**9 if text else 0)

    def _send(self, about: About, text: str) -> None:
        from xreview_tui.workflow.reviews import follow_ups

        ctx, (name, finding_id) = self.room.ctx, about

        def turn(observer: Observer) -> ReviewView:
            if finding_id:
                return follow_ups.debate(ctx, name, finding_id, text, observer)
            return follow_ups.ask(ctx, name, text, observer)

        def keep(draft: Draft) -> None:
            self.drafts = settled(self.drafts | {about: draft}, self.board)
            self.sync()

        self.begin(
            f"Writing to {name}",
            turn,
            lambda view: keep(Draft(text, sending=True, turn=view.turn)),
            lambda: keep(Draft(text)),
        )
