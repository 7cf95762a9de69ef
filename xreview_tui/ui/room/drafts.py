"""The new-review form's fields, which are kept until a review has started with them."""

import shlex
from dataclasses import dataclass, replace

from xreview_tui.core.reviews import Request

CHECK_SEPARATOR = " ;; "


@dataclass(frozen=True, slots=True)
class StartDraft:
    subject: str = "uncommitted"
    target: str = ""
    author: str = "as set"
    reviewers: str = ""
    model: str = ""
    effort: str = ""
    style: str = "plain"
    floor: str = "WARN"  # of what `refine` fixes
    task: str = ""
    goal: str = ""
    requirements: str = ""
    constraints: str = ""
    checks: str = ""
    claims: str = ""
    evidence: str = ""
    question: str = ""
    review_id: str = ""


def filled_from(last: Request | None) -> StartDraft:
    """With what the task's reviews were last asked with."""
    if last is None:
        return StartDraft()
    brief = last.brief
    draft = StartDraft(
        reviewers=" ".join(last.reviewers),
        model=last.model or "",
        effort=last.effort or "",
        task=brief.task or "",
        goal=brief.goal or "",
        requirements=brief.requirements or "",
        constraints=brief.constraints or "",
        checks=CHECK_SEPARATOR.join(last.checks),
        claims=last.claims or "",
        evidence=shlex.join(last.evidence),
    )
    return replace(draft, author=last.authors[0]) if len(last.authors) == 1 else draft
