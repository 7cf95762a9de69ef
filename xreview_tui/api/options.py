"""The keywords of the methods that run a reviewer. Each is named for its flag."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import msgspec

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.reviews import Brief, CopyMode, Request
from xreview_tui.core.text import well_formed
from xreview_tui.core.views import ReviewView
from xreview_tui.workflow.context import Observer

StrPath = str | os.PathLike[str]
Names = str | Sequence[str]  # A flag that can be repeated takes one value or several.
Paths = StrPath | Sequence[StrPath]


class TurnOptions(TypedDict, total=False):
    timeout_sec: float | None
    detach: bool
    close: bool
    observer: Observer


class ProveOptions(TurnOptions, total=False):
    unconfined: bool


class FixOptions(ProveOptions, total=False):
    agent: str | None


class RoundOptions(TurnOptions, total=False):
    author: Names
    question: str | None
    check: Names
    trust_checks: bool
    claims: str | None
    evidence: Paths
    verdict_file: StrPath | None
    prove: bool


class StartOptions(RoundOptions, total=False):
    paths: Paths
    base: str | None
    staged: bool
    commit: str | None
    plan: StrPath | None
    committed: bool
    reuse: bool
    full_context: bool
    reviewer: Names
    model: str | None
    effort: str | None
    allow_same_family: bool
    parts: Names | None
    cold: bool
    review_id: str | None
    copy_mode: CopyMode | None
    task: str | None
    goal: str | None
    requirements: str | None
    constraints: str | None
    artifact_type: str | None
    primary_target: str | None
    changed_files: Names
    open_concerns: str | None
    review_ask: str | None


class RefineOptions(StartOptions, total=False):
    min_severity: str
    agent: str | None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C came while a turn was waited for, and the turn is cancelled."""

    def __init__(self, review: ReviewView) -> None:
        self.review = review


def as_list(given: Any) -> list[str]:
    several = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(item) for item in several]


def to_request(options: Mapping[str, Any], known: type, mode: str = "advisory") -> Request:
    """`known` is the TypedDict of the method that was called."""
    if unknown := sorted(options.keys() - known.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    given = {name: value for name, value in options.items() if value is not None}

    def listed(flag: str) -> list[str]:
        return as_list(given.pop(flag, ()))

    def names(flag: str) -> list[str]:
        return [
            name.strip().lower() for words in listed(flag) if words for name in words.split(",")
        ]

    brief: dict[str, object] = {"changed_files": list(map(well_formed, listed("changed_files")))}
    brief |= {name: given.pop(name) for name in Brief.__struct_fields__ if name in given}
    fields: dict[str, object] = {
        "mode": mode,
        "brief": brief,
        "authors": listed("author"),
        "reviewers": names("reviewer"),
        "parts": names("parts"),
        "checks": listed("check"),
        "paths": listed("paths"),
        "evidence": listed("evidence"),
        "plan": next(iter(listed("plan")), None),
    }
    if given.get("verdict_file"):  # It holds the receipts of a reviewer that saw this very content.
        fields["reuse"] = False
    try:
        request = msgspec.convert(given | fields, Request)
    except msgspec.ValidationError as error:
        raise XreviewError("bad_arguments", f"{error}.", "Correct that argument.") from error
    if request.timeout_sec is not None and not 0 < request.timeout_sec < float("inf"):
        raise XreviewError("bad_arguments", "timeout_sec is not above 0.", "Correct it.")
    return request
