"""Which actions apply to what is under the cursor, and why the others do not."""

from collections.abc import Callable

from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.ui.room.state import RoomState

# A test that must pass, and what to say where it does not.
Need = tuple[Callable[[RoomState], object], str]


def _review(test: Callable[[ReviewView], object], why: str) -> Need:
    return lambda now: now.review is None or test(now.review), why


def _finding(test: Callable[[FindingView], object], why: str) -> Need:
    return lambda now: now.finding is None or test(now.finding), why


def _or_selected(need: Need) -> Need:
    return lambda now: now.selected or need[0](now), need[1]


def _or_reading(need: Need) -> Need:
    return lambda now: now.reading or need[0](now), need[1]


def _can_undo(now: RoomState) -> object:
    is_marked = now.finding and now.finding.marked_by_hand
    whole = now.review and now.review.refinement
    is_patched = now.applied or (now.finding and now.finding.applied) or (whole and whole.applied)
    return now.marked or now.unwritten or is_marked or is_patched


def _chosen_reviews(now: RoomState) -> set[str]:
    return {key.rpartition("/")[0] for key in now.selected} | {now.review_id}


def _or_refined(need: Need) -> Need:
    return lambda now: (now.review and now.review.patch_waits) or need[0](now), need[1]


_REVIEW: Need = lambda now: now.review, "There is no review under the cursor."
_FINDING: Need = lambda now: now.finding, "There is no finding under the cursor."
_OURS = _review(lambda r: not r.foreign, "This ledger has no record of it: read it, or close it.")
_BEGUN = _review(lambda r: r.state != "proposed", "It is only proposed: approve it first.")
_RESTING = _review(lambda r: not r.running, "It is still running: wait for it, or cancel it.")
_OPEN = _review(lambda r: r.status != "closed" or r.on_disk, "It is closed already.")
_IN_A_WORKTREE: Need = (
    lambda now: not any(map(now.board.is_background, _chosen_reviews(now))),
    "A background review only advises. Mark or copy its findings, or start a review.",
)
_FOR_EVIDENCE = (*map(_or_selected, (_FINDING, _OURS, _RESTING)), _IN_A_WORKTREE)

_NEEDS: dict[str, tuple[Need, ...]] = {
    "mark": (_or_selected(_FINDING), _or_selected(_OURS)),
    "acknowledge": (
        _or_selected(_FINDING),
        _or_selected(_finding(lambda f: f.awaits_person, "No transfer or dispute waits for you.")),
    ),
    "debate": (
        _FINDING,
        _OURS,
        _IN_A_WORKTREE,
        _finding(lambda f: not f.stalemate, "The debate is over. Give the finding a disposition."),
    ),
    "challenge": (_FINDING, _OURS, _IN_A_WORKTREE, _RESTING),
    "split": (_FINDING, _OURS, _finding(lambda f: f.sources[1:], "It is one reviewer's alone.")),
    "prove": _FOR_EVIDENCE,
    "fix": _FOR_EVIDENCE,
    "apply": (
        _or_refined(_FINDING),
        _OURS,
        _or_refined(_finding(lambda f: f.fix, "It has no fix yet.")),
    ),
    "adopt": (_FINDING, _OURS, _finding(lambda f: f.is_proved, "It is not proved.")),
    "read": (_REVIEW, _OURS, _BEGUN),
    "follow": (_REVIEW, _OURS, _BEGUN),
    "edit": (_or_reading(_FINDING), _finding(lambda f: f.file, "This finding cites no file.")),
    "reword": (
        _FINDING,
        _finding(lambda f: f.raised_by == "person", "Only a finding that you added can be edited."),
    ),
    "copy": (_or_selected(_FINDING),),
    "select": (
        _FINDING,
        _OURS,
        (
            lambda now: now.finding and now.finding.key in now.findings.items,
            "It is not in the list.",
        ),
    ),
    "undo": ((_can_undo, "There is no mark to undo."),),
    "approve": ((lambda now: proposal(now), "Nothing waits for your approval."),),
    "cancel": (_REVIEW, _OURS, _review(lambda r: r.running, "It is not running.")),
    "recheck": (_REVIEW, _OURS, _IN_A_WORKTREE, _BEGUN, _RESTING),
    "ask": (_REVIEW, _OURS, _IN_A_WORKTREE, _BEGUN),
    "add": (_REVIEW, _OURS, _BEGUN),
    "close": (_REVIEW, _OPEN),
    "raw_log": (_REVIEW, _review(lambda r: r.on_disk, "It has no sandbox, and so no raw log.")),
    "take_over": (
        _REVIEW,
        _OURS,
        _OPEN,
        _review(lambda r: r.owner.agent and not r.taken_over, "It is yours already."),
    ),
    "close_finished": (
        (
            lambda now: finished(now.board.reviews_beside(now.review_id)),
            "Nothing is left to close but what is running or proposed.",
        ),
    ),
    "escalation": ((lambda now: now.board.escalated, "The gate has not escalated."),),
}


def proposal(now: RoomState) -> ReviewView | None:
    """Returns the proposal under the cursor, or else the first that is listed."""
    return next((v for v in (now.review, *now.board.reviews) if v and v.state == "proposed"), None)


def finished(views: list[ReviewView]) -> list[ReviewView]:
    return [v for v in views if (v.on_disk or v.status == "open") and not v.running]


def why_not(action: str, now: RoomState) -> str | None:
    return next((why for is_met, why in _NEEDS.get(action, ()) if not is_met(now)), None)


def unavailable(now: RoomState) -> set[str]:
    return {action for action in _NEEDS if why_not(action, now)}
