"""What counts as an answer to a review."""

from dataclasses import dataclass
from typing import Any

from xreview_tui.core.answers import Answer, parse_answer
from xreview_tui.core.outcomes import Fault, unread_fault
from xreview_tui.core.receipts import Progress
from xreview_tui.prompts.schema import PROMPT_VERSION, answer_schema


@dataclass
class ReviewAnswerReader:
    max_findings: int
    gives_verdict: bool
    material_inline: bool  # the prompt alone held all that is under review
    prompt_version: str = PROMPT_VERSION

    def schema(self, strict: bool) -> dict[str, Any]:
        return answer_schema(strict)

    def parse(self, text: str) -> Answer:
        return parse_answer(text, self.max_findings)

    def fault(self, answer: Answer, progress: Progress) -> Fault | None:
        if self.gives_verdict and answer.verdict == "PASS":
            return unread_fault(progress.reads_ok, progress.reads_failed, self.material_inline)
        return None
