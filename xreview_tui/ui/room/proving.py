"""The keys that prove and fix findings."""

from functools import partial
from typing import Literal

from xreview_tui.api import Observer, XreviewError
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.core.wording import short_list
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.room.runner import begin
from xreview_tui.ui.room.triage import named, say_skipped, say_what_lingers

Kind = Literal["prove", "fix"]

_DOING = {"prove": "Proving", "fix": "Fixing"}


def prove(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs import Confirm
    from xreview_tui.workflow.proofs.asking import to_ask_for

    chosen = room.state.chosen
    wanted = to_ask_for("prove", chosen, by_name=not room.state.selected)
    keys = {finding.key for finding in wanted}
    say_skipped(room, [finding for finding in chosen if finding.key not in keys], "proved already")
    if any(finding.is_proved for finding in wanted):
        about = "It is proved. The new try replaces that proof, whatever its outcome."
        question = Confirm(f"Prove {named(room, wanted)} again?", about, "Prove again")
        room.ask(question, lambda _: _ask(room, "prove", wanted))
    else:
        _ask(room, "prove", wanted)


def fix(room: RoomApp) -> None:
    _ask(room, "fix", room.state.chosen)


def _ask(room: RoomApp, kind: Kind, findings: list[FindingView]) -> None:
    """Starts a proof or a fix, one turn for each review.

    An answer that waits to be read is shown instead.
    """
    say_what_lingers(room)
    room.state.selected = frozenset()
    room.state.changed()
    for name in dict.fromkeys(finding.review_id for finding in findings):
        own = [finding for finding in findings if finding.review_id == name]
        unrun = [f.id for f in own if (got := getattr(f, kind_of(kind).recorded_as)) and got.unrun]
        if unrun:
            _run_shown(room, kind, name, unrun)
        else:
            _begin(room, kind, name, [finding.id for finding in own])


def _run_shown(room: RoomApp, kind: Kind, name: str, ids: list[str]) -> None:
    from xreview_tui.workflow.proofs.asking import run_shown

    project = room.project_of(name)
    run = partial(run_shown, project.context, kind, name, ids)
    begin(room, project, f"Running {short_list(ids)} unconfined", run)


def _begin(
    room: RoomApp,
    kind: Kind,
    name: str,
    ids: list[str],
    agent: str | None = None,
    unconfined: bool = False,
) -> None:
    from xreview_tui.ui.dialogs import Confirm, Prompt

    project, again = room.project_of(name), partial(_begin, room, kind, name, ids)

    def turn(observer: Observer) -> ReviewView:
        from xreview_tui.workflow.proofs.asking import ask_for, chosen

        findings = chosen(project.context, name, ids)
        return ask_for(project.context, kind, name, findings, observer, agent, unconfined)

    def offer_unconfined(refusal: XreviewError) -> None:
        about = (
            "You can ask all the same. Nothing runs until you press "
            f"{room.key_for(kind)} on the answer, read it, and agree to run it with your rights."
        )
        body = f"{refusal.message} {refusal.details['fix']}\n\n{about}"
        room.ask(Confirm("Ask without confinement?", body, "Ask"), lambda _: again(agent, True))

    def ask_for_agent(refusal: XreviewError) -> None:
        about = f"{refusal.message} The one that you name then counts as an author."
        room.ask(Prompt("Which CLI should fix it?", about, placeholder="claude"), again)

    remedies = {"confinement_unavailable": offer_unconfined, "no_fixer": ask_for_agent}
    begin(room, project, f"{_DOING[kind]} {short_list(ids)}", turn, remedies=remedies)
