"""What the tools return: one type for all, since any call's answer may arrive through `wait`."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field

from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import FindingView, ReviewView


class _Part(BaseModel):
    """Some of a view's fields, under the names that they have in the JSON output."""

    model_config = ConfigDict(from_attributes=True)


class Run(_Part):
    name: str
    exit_code: int | None
    output: str


class Trial(_Part):
    outcome: str
    reason: str
    diff: str
    runs: list[Run]


class Exchange(_Part):
    reply: str
    status: str


class Headline(_Part):
    review_id: str
    id: str
    severity: str
    title: str
    mark_text: str
    open: bool


class Finding(Headline):
    place: str
    anchor_text: str
    explanation: str
    suggestion: str | None
    debate: list[Exchange]
    proof: Trial | None
    fix: Trial | None


class Failure(_Part):
    code: str
    message: str
    hint: str


class Review(_Part):
    review_id: str
    state: str
    mode_text: str
    reviewer: str | None
    verdict: str | None
    verdict_text: str = Field(description="A PASS is current only if this is a bare PASS.")
    verdict_reason: str | None
    stale: bool | None
    message: str | None
    failure: Failure | None = Field(description="The attempt failed. This is never 'no findings'.")
    escalate_to_user: bool
    dispute_summary: str | None
    not_assessed: list[str]
    notices: list[str]


class Condition(_Part):
    name: str
    holds: bool
    detail: str
    fix: str | None


class Readiness(_Part):
    ok: bool
    completed: bool
    conditions: list[Condition]
    report: str | None
    unverified_fixes: list[str]
    other_branches: list[str]
    caveats: list[str] = Field(description="They block nothing. Tell the user.")


class Answer(BaseModel):
    running: bool = Field(default=False, description="There is no result yet: call `wait`.")
    review: Review | None = None
    findings: list[Finding] = []
    settled: list[Headline] = []
    readiness: Readiness | None = None
    checkpoint: int | None = None
    next: str = ""


def of_findings(findings: Sequence[FindingView], unjudged: Sequence[ReviewView] = ()) -> Answer:
    return Answer(
        findings=[Finding.model_validate(f) for f in findings if f.outstanding],
        settled=[Headline.model_validate(f) for f in findings if not f.outstanding],
        next=" ".join(words for view in unjudged for words in _about_unjudged(view)),
    )


def _about_unjudged(view: ReviewView) -> list[str]:
    return [*dict.fromkeys(filter(None, (view.caveat, _next(view))))]


def of_review(view: ReviewView, findings: Sequence[FindingView] | None = None) -> Answer:
    """By default with the findings that are open or have changed."""
    if view.running:
        return Answer(running=True, next=_next(view))
    answer = of_findings(view.news if findings is None else findings)
    answer.review, answer.next = Review.model_validate(view), _next(view)
    return answer


def _next(view: ReviewView) -> str:
    if view.running:
        return f"Call wait, with review_id {view.review_id}."
    if view.state == "proposed":
        return f"Stop, and ask the user to run `xreview approve {view.name}`."
    if view.escalate_to_user:
        return "Call close, stop, and give the user the dispute_summary word for word."
    if view.failure:
        return "Tell the user that it failed. Try again, or call close."
    if kind_of(view.turn_kind).gives_edits:
        return "Read each test and patch. Edit the code yourself, then call recheck."
    if any(finding.outstanding for finding in view.findings):
        return "Fix each finding and call recheck; or call prove, debate or mark. Then call close."
    if view.caveat:
        return view.caveat
    if view.patch_waits:
        return f"The verdict is for a patch. Ask the user to run `xreview apply {view.name}`."
    if view.stale:
        return "The PASS is stale: the content has changed since. Call recheck."
    return "Call close." if view.status == "open" else ""
