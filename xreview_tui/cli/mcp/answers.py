"""What the tools return: one type for all, since any call's answer may arrive through `wait`."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field

from xreview_tui.core import standing
from xreview_tui.core.results import Finishing
from xreview_tui.core.steps import Step
from xreview_tui.core.views import FindingView, ReviewView

_FIX_THEN_FINISH = "Fix each finding, or call prove, debate or mark. Then call finish."
_ESCALATED = "Call close, stop, and give the user the dispute_summary word for word."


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
    completed: bool | None = Field(default=None, description="From `finish`: the task is done.")
    review: Review | None = None
    findings: list[Finding] = []
    settled: list[Headline] = []
    readiness: Readiness | None = None
    checkpoint: int | None = None
    next: str = ""


def of_findings(findings: Sequence[FindingView], unjudged: Sequence[ReviewView] = ()) -> Answer:
    """Answer with findings, and with a caveat for each review that has no verdict."""
    return Answer(
        findings=[Finding.model_validate(f) for f in findings if f.outstanding],
        settled=[Headline.model_validate(f) for f in findings if not f.outstanding],
        next=" ".join(map(_next, unjudged)),
    )


def of_review(view: ReviewView, findings: Sequence[FindingView] | None = None) -> Answer:
    """Answer with a review and its next step; by default with its open and changed findings."""
    if view.running:
        return Answer(running=True, next=_advice(view))
    answer = of_findings(view.news if findings is None else findings)
    answer.review, answer.next = Review.model_validate(view), _next(view)
    return answer


def of_finishing(done: Finishing) -> Answer:
    """Answer with how far `finish` got, what waits, and the one next step."""
    answer = Answer()
    if done.review and not done.review.running:
        answer = of_review(done.review)
    answer.completed, answer.next = done.completed, ""
    if done.readiness:
        answer.readiness = Readiness.model_validate(done.readiness)
    if step := done.next:
        advice = f"Next: `{step.command()}`."
        if done.needs_fixes:
            advice = _FIX_THEN_FINISH
        elif step.action == "mark":
            advice = "Fix each finding, or call mark. Then call finish."
        elif step.action == "wait":
            advice = "Call finish once it has ended and is closed, or tell the user."
        elif step.action in ("approve", "apply"):
            advice = f"Stop, and ask the user to run `{step.command()}`."
        elif step.action == "decide":
            advice = _ESCALATED
        answer.next = " ".join([*done.waiting, advice])
    return answer


def _next(view: ReviewView) -> str:
    """Return the review's caveat, if it has one, and what to do next."""
    return f"{standing.caveat(view) or ''} {_advice(view)}".strip()


def _advice(view: ReviewView) -> str:
    """Word the review's most pressing step for an agent that has these tools."""
    step = next(iter(standing.next_steps(view)), None)
    match step:
        case None:
            return ""
        case Step(again=True):
            return "Tell the user that it failed. Try again, or call close."
        case Step(action="wait"):
            return f"Call wait, with review_id {view.review_id}."
        case Step(action="approve"):
            return f"Stop, and ask the user to run `{step.command()}`."
        case Step(action="decide"):
            return _ESCALATED
        case Step(action="apply", findings=()):
            return f"A patch waits. Ask the user to run `{step.command()}`."
        case Step(action="apply" | "fix"):
            return "Read each test and patch. Edit the code yourself, then call recheck."
        case Step(action="close"):
            return "Call close."
    is_open = any(finding.outstanding for finding in view.findings)
    if standing.round_step(view).action == "finish":
        return _FIX_THEN_FINISH if is_open or view.verdict == "FAIL" else "Call finish."
    if is_open:
        return "Fix each finding and call recheck; or call prove, debate or mark. Then call close."
    return "Call recheck."
