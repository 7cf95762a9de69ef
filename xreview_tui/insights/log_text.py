"""The log's figures in words, for the command line and the screen."""

from collections.abc import Iterator

from xreview_tui.core.wording import clock_text, counted
from xreview_tui.insights.figures import Amount, ProofTally, Quality, Totals
from xreview_tui.insights.labels import SOURCE_TEXT, Agreement, Source
from xreview_tui.insights.rates import Rate


def amount_text(amount: Amount, text: str) -> str:
    if amount.total is None:
        return "unknown"
    unknown = amount.n - amount.known
    return (
        f"{text} (unknown for {unknown:,} of {counted(amount.n, 'attempt')})" if unknown else text
    )


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def totals_rows(totals: Totals) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each total."""
    added = f"; {totals.added_findings:,} added by you or the author" * bool(totals.added_findings)
    excluded = f", {totals.excluded:,} excluded" * bool(totals.excluded)
    carried = f", {totals.carried:,} carried" * bool(totals.carried)
    answered = f"{totals.answered:,} answered in {counted(totals.rounds, 'round')}"
    yield "reviews", f"{totals.reviews:,}: {answered}{carried}{excluded}"
    if totals.answered:
        yield "findings", f"{totals.findings:,}: {_tally(totals.by_severity)}{added}"
    yield "failed attempts", str(totals.failed_attempts)
    if totals.exclusions:
        yield "exclusions", _tally(totals.exclusions)
    yield "time", amount_text(totals.seconds, clock_text(totals.seconds.total or 0))
    for name, tokens in (("tokens in", totals.input_tokens), ("tokens out", totals.output_tokens)):
        yield name, amount_text(tokens, f"{tokens.total or 0:,.0f}")
    yield "cost", amount_text(totals.cost_usd, f"${totals.cost_usd.total or 0:,.2f}")
    if totals.escapes:
        yield "escaped", _tally(totals.escapes)


def proof_rows(tally: ProofTally) -> Iterator[tuple[str, str]]:
    if tally.proofs:
        yield "proved", str(tally.proved)
        yield "proofs", _tally(tally.proofs)
    if tally.fixes:
        yield "fixes", _tally(tally.fixes)
    if tally.challenges:
        yield "challenges", _tally(tally.challenges)
    yield "attempts", f"{tally.attempts:,}, of which {tally.failed_attempts:,} failed"
    yield "cost", amount_text(tally.cost_usd, f"${tally.cost_usd.total or 0:,.2f}")


def quality_heading(quality: Quality) -> str:
    days = " to ".join(dict.fromkeys((quality.first_day, quality.last_day)))
    return f"{quality.title}, {days}: {quality.evidence}"


def quality_rates(quality: Quality) -> Iterator[tuple[str, Rate]]:
    yield "reviews with findings", quality.with_findings
    if quality.findings:
        yield "incorporated", quality.incorporated
        yield "refuted", quality.refuted
        yield "transferred", quality.transferred
        yield "out of scope", quality.out_of_scope
        yield "undecided", quality.undecided
        yield "ungrounded", quality.ungrounded
    for labelled in quality.labels:
        yield f"MATERIAL, {labeller_text(labelled.labeller, labelled.source)}", labelled.material


def labeller_text(labeller: str, source: Source) -> str:
    return SOURCE_TEXT[source] + ("" if source == "person" else f" ({labeller})")


def agreement_text(agreement: Agreement) -> str:
    names = [
        "You" if source == "person" else f"{name}, {SOURCE_TEXT[source]},"
        for name, source in zip(agreement.labellers, agreement.sources, strict=True)
    ]
    kappa = "undefined" if agreement.kappa is None else f"{agreement.kappa:.2f}"
    return f"{' and '.join(names)} agree on {agreement.agreed}. Cohen's kappa: {kappa}."
