"""One reviewer's part in a turn: its answer, then at most one repair and one follow-up."""

from collections.abc import Mapping
from functools import partial

import msgspec
from msgspec.structs import replace

from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.reading import ReadTracker
from xreview_tui.core.receipts import Ended, Sequel
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.prompts import compose
from xreview_tui.reviewers.profiles import cli_named
from xreview_tui.runtime.attempt import Message, run_attempt
from xreview_tui.workflow.prepare.assignments import Assignment, Prompt
from xreview_tui.workflow.supervisor.review_answer import ReviewAnswerReader
from xreview_tui.workflow.turns.turn_spec import TurnSpec

_CANNOT_GO_ON = {"resume_failed": "could not be resumed", "context_overflow": "is full"}


def _diff(spec: TurnSpec) -> Mapping[str, str]:
    """Return the turn's diff by file. A plan is given as added lines."""
    stored = spec.ledger.blob(spec.turn.snapshot.diff_sha256)
    diff = msgspec.json.decode(stored, type=dict[str, str])
    if spec.review.scope.kind != "plan":
        return diff
    return {name: "\n@@\n+" + text.replace("\n", "\n+") for name, text in diff.items()}


class Dialogue:
    """The attempts of one reviewer for one member of a turn."""

    def __init__(self, spec: TurnSpec, assignment: Assignment, reviewer: Reviewer) -> None:
        self._spec, self._assignment, self._reviewer = spec, assignment, reviewer
        self._cli = cli_named(reviewer.cli)
        kind = kind_of(spec.turn.kind)
        self.reader = ReviewAnswerReader(
            spec.limits.findings,
            kind.gives_verdict,
            assignment.is_all_in_diff,
            assignment.must_see_all,
            self._new_tracker(assignment.opening),
            assignment.prompt_version,
            assignment.private,
            wants_opinions=kind.asks_about_findings,
            wants_trace=kind.gives_verdict and spec.review.gives_rounds,
        )
        self._builds_on = assignment.opening.builds_on

    def run(self) -> Ended:
        """Ask until the answer needs no repair or follow-up, and return the last ending."""
        ended = self._open()
        asked: list[Sequel] = []
        while (sequel := self._sequel(ended)) and sequel not in asked:
            asked.append(sequel)
            self.reader.remember(ended)
            ended = self._go_on(ended, sequel)
        return ended

    def _new_tracker(self, prompt: Prompt) -> ReadTracker:
        tracker = ReadTracker(self._assignment.files, prompt.unshown, partial(_diff, self._spec))
        tracker.read(prompt.removals)
        return tracker

    def _begin(self, prompt: Prompt, **more: object) -> Ended:
        """Send a turn's first prompt. Nothing that was seen before it counts, unless it says so."""
        self.reader.tracker, self._builds_on = self._new_tracker(prompt), prompt.builds_on
        return self._ask(prompt.text, **more)

    def _ask(self, prompt: str, **more: object) -> Ended:
        message = Message(
            member=self._assignment.member.name,
            reviewer=self._reviewer,
            prompt=prompt,
            reader=self.reader,
            tracker=self.reader.tracker if self.reader.gives_verdict else None,
            builds_on=self._builds_on,
            private=self._assignment.private,
        )
        ended = run_attempt(self._spec, replace(message, **more)).ended
        assert ended
        return ended

    def _open(self) -> Ended:
        """Make the first attempt: resume the member's conversation, or else send its transcript."""
        if earlier := self._assignment.conversation:
            name = self._reviewer.name
            why = _CANNOT_GO_ON["context_overflow" if earlier.is_full else "resume_failed"]
            is_own = earlier.reviewer == name and earlier.session and not earlier.is_full
            if is_own and self._cli.can_resume:
                place = {"session": earlier.session, "session_usage": earlier.usage}
                ended = self._begin(earlier.prompt, **place)
                if ended.outcome not in _CANNOT_GO_ON:
                    return ended
                self.reader.has_objected = ended.delivered.objects
                why = _CANNOT_GO_ON[ended.outcome]
            self._spec.notices.append(
                f"The conversation with {earlier.reviewer} {why}; "
                f"{name} continued from the ledger's transcript."
            )
        return self._begin(self._assignment.opening)

    def _sequel(self, ended: Ended) -> Sequel | None:
        """Return what to ask for next: a repair, a reading of unseen files, or nothing."""
        outcomes = {fault.outcome for fault in ended.faults}
        if outcomes == {"invalid_output"} and ended.answer is None:
            return "repair" if self._assignment.may_repair else None
        can_read = ended.session_id and self._cli.can_resume
        return "follow_up" if outcomes == {"unread"} and can_read and self.reader.owed() else None

    def _go_on(self, ended: Ended, sequel: Sequel) -> Ended:
        """Ask for the repair or the further reading, in the same conversation if possible."""
        name, assignment = self._reviewer.name, self._assignment
        if sequel == "repair":
            prompt = compose.repair(ended.message or "", self._spec.turn.kind)
            self._spec.notices.append(f"{name} was asked to repair its answer: {ended.message}.")
        else:
            prompt = compose.follow_up([assignment.summaries[p] for p in self.reader.owed()])
            self._spec.notices.append(f"{name} was sent back to read: {ended.message}.")
        if ended.session_id and self._cli.can_resume:
            place = {"session": ended.session_id, "session_usage": ended.session_usage}
            result = self._ask(prompt, sequel=sequel, **place)
            if result.outcome != "resume_failed" or sequel != "repair":
                return result
        # A new conversation restates what the old one found, so what that one read still counts.
        quoted = compose.fenced("your answer", ended.answer_text)
        return self._ask(f"{assignment.prompt}\n{quoted}\n\n{prompt}", sequel=sequel)
