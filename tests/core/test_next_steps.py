"""What to do next."""

from msgspec.structs import replace

from xreview_tui.core.actors import Actor
from xreview_tui.core.proof_views import AppliedView, FixView, ProofView
from xreview_tui.core.proofs import NOT_RUN
from xreview_tui.core.views import FindingView


def test_the_next_step_follows_the_evidence():
    def made(view, **fields):
        return view(**dict.fromkeys(view.__struct_fields__) | fields)

    def step(**fields):
        return made(FindingView, **{"open": True} | fields).next_step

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
