"""The keys that spend a reviewer's time: start, approve and recheck."""

from dataclasses import replace
from functools import partial

from textual.content import Content

from xreview_tui.core.views import ReviewView
from xreview_tui.ui.base_app import RoomApp
from xreview_tui.ui.room.availability import proposal
from xreview_tui.ui.room.drafts import StartDraft, filled_from, start_options
from xreview_tui.ui.room.runner import begin
from xreview_tui.workflow.reviews.start import preview_proposal


def new(room: RoomApp, subject: str = "", refine: bool = False) -> None:
    """Open the form for a new review, and start the review when it is submitted."""
    from xreview_tui.ui.dialogs.start import StartForm

    state, project = room.state, room.project

    def submitted(draft: StartDraft) -> None:
        def started(view: ReviewView) -> None:
            state.start_draft = None
            if state.moves == moves:  # Otherwise the user has turned to something else.
                state.return_to(view.review_id)

        state.start_draft, moves = draft, state.moves
        options = start_options(draft)
        start = partial(project.start, detach=True, **options)
        if draft.style == "refine":
            del options["mode"], options["prove"]  # It implies both.
            start = partial(project.refine, detach=True, min_severity=draft.floor, **options)
        begin(
            room, project, "Starting a review", lambda observer: start(observer=observer), started
        )

    draft = state.start_draft or filled_from(state.board.last_request)
    draft = replace(draft, style="refine") if refine else draft
    room.ask(StartForm(replace(draft, subject=subject or draft.subject)), submitted)


def approve(room: RoomApp) -> None:
    from xreview_tui.ui.dialogs import Confirm
    from xreview_tui.ui.render.preview import proposal_lines

    if (review := proposal(room.state)) is None:
        return
    project, name = room.project_of(review.review_id), review.review_id
    launch, handle = partial(project.approve, name, detach=True), room.state.board.label(name)

    def show(lines: list[Content]) -> None:
        room.ask(
            Confirm(f"Approve {handle}?", lines, "Approve", danger=False),
            lambda _: begin(
                room, project, f"Starting {handle}", lambda observer: launch(observer=observer)
            ),
        )

    room.work("", lambda: proposal_lines(*preview_proposal(project.context, name)), show)


def recheck(room: RoomApp, name: str = "") -> None:
    from xreview_tui.ui.dialogs import Prompt

    name = name or room.state.review_id
    project, handle = room.project_of(name), room.state.board.label(name)

    def submitted(question: str) -> None:
        again = partial(project.recheck, name, question=question or None, detach=True)
        begin(room, project, f"Rechecking {handle}", lambda observer: again(observer=observer))

    about = "The reviewer gets a new snapshot, and is asked about the fixes and regressions."
    hint = "anything to tell it (optional)"
    room.ask(Prompt(f"Recheck {handle}?", about, placeholder=hint, required=False), submitted)


def challenge(room: RoomApp) -> None:
    if finding := room.state.finding:
        project = room.project_of(finding.review_id)
        ask = partial(project.challenge, finding.review_id, finding.id, detach=True)
        begin(room, project, f"Challenging {finding.id}", lambda observer: ask(observer=observer))
