"""What became of the proofs, fixes and challenges that each reviewer was asked for."""

from collections import Counter, defaultdict

from xreview_tui.insights.figures import ProofTally, amount
from xreview_tui.insights.rates import rate
from xreview_tui.insights.runs import LoggedReview, LoggedRun
from xreview_tui.workflow.context import Context

_Who = tuple[bool, str]  # whether scripted, and the reviewer


def proof_tallies(ctx: Context, reviews: list[LoggedReview]) -> list[ProofTally]:
    """Count, for each reviewer, the findings' latest proofs and fixes, and every opinion."""
    runs: dict[_Who, list[LoggedRun]] = defaultdict(list)
    proofs: dict[_Who, Counter[str]] = defaultdict(Counter)
    fixes: dict[_Who, Counter[str]] = defaultdict(Counter)
    challenges: dict[_Who, Counter[str]] = defaultdict(Counter)
    for review in reviews:
        for run in review.side_runs:
            runs[review.scripted, run.started.reviewer].append(run)
        for finding in ctx.ledger.findings(review.uid) if review.side_runs else ():
            if finding.proof:
                proofs[review.scripted, finding.proof.by][finding.proof.outcome] += 1
            if finding.fix:
                fixes[review.scripted, finding.fix.by][finding.fix.outcome] += 1
            for opinion in finding.opinions:
                challenges[review.scripted, opinion.reviewer][opinion.outcome] += 1
    return [
        ProofTally(
            reviewer=who[1],
            scripted=who[0],
            proved=rate(proofs[who]["proved"], proofs[who].total()),
            proofs=dict(proofs[who].most_common()),
            fixes=dict(fixes[who].most_common()),
            challenges=dict(challenges[who].most_common()),
            attempts=len(own),
            failed_attempts=sum(run.exclusion not in (None, "unfinished") for run in own),
            cost_usd=amount([run.ended.usage.cost_usd if run.ended else None for run in own]),
        )
        for who, own in sorted(runs.items())
    ]
