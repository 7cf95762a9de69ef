"""The new-review form's fields, kept until a review has started, and the options that they mean."""

import shlex
from dataclasses import dataclass, replace
from typing import Any

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Request

CHECK_SEPARATOR = " ;; "
# Each subject, and what it needs to be told.
SUBJECTS = {
    "uncommitted": "",
    "task gate": "",
    "base": "the ref that this branch left, such as main",
    "branch": "another branch, which need not be checked out",
    "staged": "",
    "commit": "a commit, such as HEAD",
    "paths": "files or folders, separated by spaces",
    "plan": "the plan's file",
}
BRIEF = ("task", "goal", "requirements", "constraints")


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
    """Returns the form's fields, filled in from the task's last request."""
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


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise XreviewError("bad_arguments", f"{error}.", "Quote a path that has spaces.") from error


def start_options(draft: StartDraft) -> dict[str, Any]:
    """Turns the form's fields into the keywords of `Project.start`."""
    subject, target = draft.subject, draft.target.strip()
    if SUBJECTS[subject] and not target:
        raise XreviewError("bad_arguments", "Say which:", f"{SUBJECTS[subject]}.")
    if draft.style == "refine" and subject != "task gate":
        raise XreviewError("bad_arguments", "refine works on the whole task.", "Choose task gate.")
    paths = _words(target) if subject == "paths" else []
    about: dict[str, dict[str, Any]] = {
        "task gate": {"mode": "gate"},
        "base": {"base": target},
        "branch": {"branch": target},
        "staged": {"staged": True},
        "commit": {"commit": target},
        "paths": {"paths": paths},
        "plan": {"plan": target},
    }
    if subject == "task gate":
        checks = (check.strip() for check in draft.checks.split(CHECK_SEPARATOR.strip()))
        about[subject] |= {
            "check": list(filter(None, checks)),
            "claims": draft.claims or None,
            "evidence": _words(draft.evidence),
        }
    texts = {name: getattr(draft, name) or None for name in ("model", "effort", *BRIEF)}
    return (
        about.get(subject, {})
        | texts
        | {
            "author": () if draft.author == "as set" else draft.author,
            "reviewer": draft.reviewers.replace(",", " ").split(),
            "parts": "auto" if draft.style == "split" else None,
            "prove": draft.style in ("prove", "refine"),
            "cold": draft.style == "cold",
            "allow_same_family": draft.style == "same family",
            "question": draft.question.strip() or None,
            "review_id": draft.review_id.strip() or None,
        }
    )
