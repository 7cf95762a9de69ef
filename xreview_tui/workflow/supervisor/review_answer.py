"""What counts as an answer to a review, over all the attempts of one conversation."""

from dataclasses import dataclass
from typing import Any

from xreview_tui.core.answer_parsing import parse_answer, parse_opinions
from xreview_tui.core.answers import Answer
from xreview_tui.core.outcomes import Fault
from xreview_tui.core.quotations import without_quotes
from xreview_tui.core.reading import ReadTracker
from xreview_tui.core.receipts import Ended, Progress
from xreview_tui.core.wording import short_list
from xreview_tui.prompts.schema import PROMPT_VERSION, answer_schema, opinions_schema


@dataclass
class ReviewAnswerReader:
    """The `AnswerReader` for a review. It refuses a PASS that has not seen the change."""

    max_findings: int
    gives_verdict: bool
    is_all_in_diff: bool  # nothing else is under review
    must_see_all: bool
    tracker: ReadTracker
    prompt_version: str = PROMPT_VERSION
    private: tuple[str, ...] = ()  # the user's requests
    wants_opinions: bool = False
    wants_trace: bool = False
    has_objected: bool = False
    reads_ok: int = 0

    def schema(self, strict: bool) -> dict[str, Any]:
        if self.wants_opinions:
            return opinions_schema(strict)
        return answer_schema(strict, self.wants_trace)

    def parse(self, text: str) -> Answer:
        parse = parse_opinions if self.wants_opinions else parse_answer
        return without_quotes(parse(text, self.max_findings), self.private)

    def remember(self, ended: Ended) -> None:
        """Note the objections and reads of an attempt that the next one continues."""
        self.has_objected = self.has_objected or ended.delivered.objects
        self.reads_ok += ended.progress.reads_ok

    def owed(self) -> list[str]:
        """Return the files that the reviewer must still read before it may pass the work."""
        return self.tracker.coverage().owed(self.must_see_all)

    def fault(self, answer: Answer, progress: Progress) -> Fault | None:
        """Return a fault if a verdict retracts a FAIL or passes unread work, else None."""
        if not self.gives_verdict:
            return None
        if self.has_objected and not answer.objects:
            return Fault("invalid_output", "asked again, it turned its FAIL into a PASS")
        if answer.verdict != "PASS":
            return None
        if owed := self.owed():
            return Fault("unread", f"it passed the work without seeing {short_list(owed)}")
        if not (self.is_all_in_diff or self.reads_ok or progress.reads_ok):
            return Fault("unread", "it passed the work without reading it")
        return None
