"""The log as every front shows it. These names are the JSON contract."""

from msgspec import Struct

from xreview_tui.core.wording import counted
from xreview_tui.insights.fences import Evidence, Fence
from xreview_tui.insights.labels import Source
from xreview_tui.insights.rates import Rate
from xreview_tui.insights.runs import ReviewFilter


class Amount(Struct, frozen=True):
    """A sum over the `known` of `n` attempts that reported it. None where none did."""

    total: float | None
    known: int
    n: int


def amount(values: list[float | None]) -> Amount:
    known = [value for value in values if value is not None]
    return Amount(round(sum(known), 6) if known else None, len(known), len(values))


class Totals(Struct, frozen=True, kw_only=True):
    """How much happened. Unlike quality, this may be summed across fences."""

    reviews: int
    answered: int
    excluded: int  # no verdict that counts; never taken for "no findings"
    carried: int  # a PASS for which no model was asked; neither answered nor excluded
    rounds: int
    findings: int
    by_severity: dict[str, int]
    added_findings: int  # by the user or the author; in no share
    failed_attempts: Rate  # of those that have ended
    exclusions: dict[str, int]  # attempts, by outcome, `unfinished` or `bad_receipt`
    seconds: Amount
    input_tokens: Amount
    output_tokens: Amount
    cost_usd: Amount
    escapes: dict[str, int]  # by class


class Labelled(Struct, frozen=True):
    """One labeller's blind labels. They share no figure with marks, or with another labeller."""

    labeller: str
    source: Source
    material: Rate
    uncertain: int


class Quality(Struct, frozen=True, kw_only=True):
    """What became of the findings within one fence, going by their marks."""

    fences: tuple[Fence, ...]  # several for a panel, or for reviews that straddle a change
    title: str
    purpose: str
    same_family: bool
    evidence: Evidence
    first_day: str
    last_day: str
    reviews: int
    findings: int
    with_findings: Rate  # of reviews
    incorporated: Rate  # these five divide the findings among them
    refuted: Rate
    transferred: Rate
    out_of_scope: Rate
    undecided: Rate
    ungrounded: Rate  # of the findings whose citation could be checked
    labels: list[Labelled]


class Group(Struct, frozen=True, kw_only=True):
    key: dict[str, str]
    title: str
    scripted: bool  # says nothing about any real model
    totals: Totals
    quality: list[Quality]


class ProofTally(Struct, frozen=True, kw_only=True):
    """One CLI's proofs, fixes and challenges. Their attempts are in no other figure."""

    reviewer: str
    scripted: bool
    proved: Rate  # of the findings that it was asked to prove, and answered
    proofs: dict[str, int]  # by outcome
    fixes: dict[str, int]
    challenges: dict[str, int]
    attempts: int
    failed_attempts: int
    cost_usd: Amount

    @property
    def title(self) -> str:
        return f"Proofs, fixes and challenges by {self.reviewer}{' (scripted)' * self.scripted}"


class StartFailures(Struct, frozen=True):
    """The turn reviews that could not start."""

    count: int
    latest_at: str
    latest: str

    def __str__(self) -> str:
        total = counted(self.count, "turn review")
        return f"{total} could not start. The latest, on {self.latest_at[:10]}: {self.latest}"


class InsightsReport(Struct, frozen=True, kw_only=True):
    by: tuple[str, ...]
    period: str
    scope: ReviewFilter
    empty: bool  # then the first note says how to fill it
    totals: Totals  # without scripted reviewers
    groups: list[Group]
    proofs: list[ProofTally]
    left_out: dict[str, int]  # the runs of each job that is no review
    notes: list[str]
