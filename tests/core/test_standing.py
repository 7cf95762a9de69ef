"""What a verdict is worth, and what to do next."""

import pytest
from msgspec.structs import replace

from xreview_tui.core.actors import Actor
from xreview_tui.core.proof_views import AppliedView, FixView, ProofView, RefinementView
from xreview_tui.core.proofs import NOT_RUN
from xreview_tui.core.standing import caveat, evidence_action, next_steps, steps_to_close
from xreview_tui.core.steps import Step
from xreview_tui.core.views import Failure, FindingView, ReviewView


def made(view, **fields):
    return view(**dict.fromkeys(view.__struct_fields__) | fields)


def review(**fields):
    usual = {"state": "answered", "verdict": "PASS", "judged_digest": "d", "stale": False}
    fields = usual | {"turn": 1, "turn_kind": "start"} | fields
    return ReviewView(review_id="long-id", handle="r", workspace="", **fields)


OPEN = made(FindingView, review_id="long-id", id="F-01", severity="BLOCK", open=True)
FAILED = {"state": "failed", "failure": Failure("timeout", "", "")}
REFUSED = {"verdict": "FAIL", "stale": None}
PATCH = made(RefinementView, diff="+x", content_digest="d", turn=1)


@pytest.mark.parametrize(
    ("fields", "kind", "commands"),
    [
        ({}, None, "close r"),
        ({"status": "closed"}, None, ""),
        ({"stale": True}, "stale", "recheck r; close r"),
        ({"stale": None}, "unchecked", "close r"),
        ({"stale": None, "judged_digest": None}, None, "close r"),
        ({"stale": True, "refinement": PATCH}, "patch", "apply r; close r"),
        ({"refinement": PATCH, "turn": 2, "judged_digest": "later"}, None, "close r"),
        ({"state": "active", "verdict": None}, "no_verdict", "wait r"),
        ({"state": "proposed", "verdict": None}, "no_verdict", "approve r"),
        (FAILED | {"verdict": None}, "no_verdict", "recheck r; log r; close r"),
        (FAILED | {"turn_kind": "ask"}, None, "ask r --question TEXT; log r; close r"),
        (
            FAILED | REFUSED | {"turn_kind": "debate", "findings": [OPEN]},
            None,
            "debate r --issue FINDING --position TEXT; log r; mark r F-01 MARK; close r",
        ),
        (REFUSED, "bare_fail", "close r"),
        (
            REFUSED | {"findings": [OPEN]},
            None,
            "mark r F-01 MARK; recheck r; prove r F-01; close r",
        ),
        (
            REFUSED | {"findings": [replace(OPEN, open=False, stands=True)]},
            None,
            "recheck r; prove r F-01; close r",
        ),
    ],
)
def test_a_reviews_caveat_and_next_steps(fields, kind, commands):
    view = review(**fields)
    assert getattr(caveat(view), "kind", None) == kind
    steps = next_steps(view)
    assert "; ".join(step.command().removeprefix("xreview ") for step in steps) == commands
    assert {step.review_id for step in steps} <= {"long-id"}


def test_an_escalation_comes_before_all_else():
    view = review(escalate_to_user=True, findings=[OPEN], **REFUSED)
    assert next_steps(view)[0] == Step("decide")
    assert Step("decide").command("x").count("x ") == 3


def test_only_a_block_or_a_warn_must_be_read_before_closing():
    def actions(**fields):
        return [step.action for step in steps_to_close(review(**fields))]

    assert actions(state="active") == ["wait", "close"]
    assert actions(findings=[OPEN]) == ["findings", "close"]
    assert actions(findings=[replace(OPEN, severity="INFO")]) == ["close"]


def test_the_next_step_follows_the_evidence():
    def step(**fields):
        return evidence_action(made(FindingView, **{"open": True} | fields))

    proved = made(ProofView, outcome="proved", failing=True)
    verified = made(FixView, outcome="verified", at="2")
    applied = AppliedView("3", Actor("person"), [], False, "")
    assert step() == step(proof=made(ProofView, outcome="inconclusive", reason=NOT_RUN)) == "prove"
    assert step(proof=proved) == step(fix=made(FixView, outcome="failed")) == "fix"
    assert step(proof=proved, fix=verified) == "apply"
    assert step(fix=replace(verified, at="4"), applied=applied) == "apply"
    assert step(open=False, stands=True) == "prove"
    assert step(proof=made(ProofView, outcome="not_reproduced")) is None
    assert step(proof=proved, fix=verified, applied=applied) is None
    assert step(proof=proved, applied=applied) is None
    assert step(proof=proved, open=False) is step(grounded=False) is None
