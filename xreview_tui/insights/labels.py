"""Blind labels on findings, and how far two labellers agree."""

from collections import Counter, defaultdict
from itertools import combinations
from typing import Literal, get_args

from msgspec import Struct

from xreview_tui import clock
from xreview_tui.core.errors import XreviewError
from xreview_tui.insights import queries
from xreview_tui.insights.rates import Rate, rate
from xreview_tui.workflow.context import Context

Value = Literal["MATERIAL", "NON_MATERIAL", "UNCERTAIN"]
Source = Literal["person", "model", "scripted"]

VALUES: tuple[Value, ...] = get_args(Value)
MEANINGS: dict[Value, str] = {
    "MATERIAL": "the source bears it out, and it would matter if it shipped",
    "NON_MATERIAL": "it is wrong, or too slight to act on",
    "UNCERTAIN": "the source shown cannot decide it",
}
SOURCE_TEXT: dict[Source, str] = {
    "person": "labelled by you",
    "model": "model-labelled",
    "scripted": "labelled by a script",
}
PERSON = "operator"  # the name under which a person's labels are stored


class Label(Struct, frozen=True, gc=False):
    finding_serial: int
    review_uid: int
    finding_id: str
    labeller: str
    source: Source
    label: Value
    at: str


class Agreement(Struct, frozen=True, kw_only=True):
    """How far two labellers agree, over the packets that both have labelled."""

    labellers: tuple[str, str]
    sources: tuple[Source, Source]
    agreed: Rate
    kappa: float | None  # Cohen's; undefined where both gave one and the same label throughout
    table: dict[str, dict[str, int]]  # the first labeller's label, then the second's


def parse_label(word: str) -> Value:
    name = word.strip().upper().replace("-", "_").replace(" ", "_")
    for value in VALUES:
        if name in (value, value[0], value.replace("_", "")):
            return value
    raise XreviewError(
        "unknown_label", f"Unknown label {word[:40]!r}.", f"Use {', '.join(VALUES)}."
    )


def save_label(
    ctx: Context, serial: int, labeller: str, source: Source, label: Value, note: str | None
) -> None:
    queries.add_label(ctx.ledger, serial, labeller, source, label, clock.now(), note)


def label_history(ctx: Context) -> list[Label]:
    """Return every label, oldest first, with those that were corrected later."""
    return [Label(*row) for row in queries.labels(ctx.ledger)]


def current_labels(ctx: Context) -> list[Label]:
    """Return each labeller's latest label for each finding."""
    return list({(x.finding_serial, x.labeller, x.source): x for x in label_history(ctx)}.values())


def tallies(labels: list[Label]) -> dict[tuple[str, Source], Counter[str]]:
    """Count how often each labeller gave each label."""
    found: dict[tuple[str, Source], Counter[str]] = defaultdict(Counter)
    for label in labels:
        found[label.labeller, label.source][label.label] += 1
    return dict(sorted(found.items()))


def agreements(labels: list[Label]) -> list[Agreement]:
    """Return the agreement of every two labellers who have a packet in common."""
    given: dict[tuple[str, Source], dict[int, Value]] = defaultdict(dict)
    for label in labels:
        given[label.labeller, label.source][label.finding_serial] = label.label
    found = []
    for one, other in combinations(sorted(given, key=lambda who: (who[1] != "person", who)), 2):
        shared = given[one].keys() & given[other].keys()
        if pairs := Counter((given[one][serial], given[other][serial]) for serial in shared):
            found.append(
                Agreement(
                    labellers=(one[0], other[0]),
                    sources=(one[1], other[1]),
                    agreed=rate(sum(pairs[value, value] for value in VALUES), len(shared)),
                    kappa=_kappa(pairs),
                    table={a: {b: pairs[a, b] for b in VALUES} for a in VALUES},
                )
            )
    return found


def _kappa(pairs: Counter[tuple[Value, Value]]) -> float | None:
    n, agreed = pairs.total(), sum(pairs[value, value] for value in VALUES)
    by_chance = sum(
        sum(pairs[value, b] for b in VALUES) * sum(pairs[a, value] for a in VALUES)
        for value in VALUES
    )
    return None if by_chance == n * n else (n * agreed - by_chance) / (n * n - by_chance)
