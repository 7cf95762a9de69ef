"""Findings as a labeller sees them: shuffled, under opaque ids, and with nobody's name."""

import os
from hashlib import blake2s

from msgspec import Struct

from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Finding
from xreview_tui.core.remarks import anchor_text
from xreview_tui.core.text import clip
from xreview_tui.insights import queries
from xreview_tui.insights.blinding import scrubber
from xreview_tui.insights.labels import (
    PERSON,
    Agreement,
    Source,
    Value,
    agreements,
    current_labels,
    parse_label,
    save_label,
    tallies,
)
from xreview_tui.insights.runs import EVERYTHING, LoggedReview, ReviewFilter, answered_reviews
from xreview_tui.insights.study.store import first_uid
from xreview_tui.ledger.errors import Pruned
from xreview_tui.ledger.store import decode
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.records import stored_diff
from xreview_tui.workflow.queries.secrets import redacted

_DIFF_LINES = 30  # on each side of the cited one
_MAX_TEXT = 6000


class Packet(Struct, frozen=True, kw_only=True):
    """One finding for a labeller, without names, severity or marks."""

    id: str
    title: str
    explanation: str
    place: str
    line: int | None
    quote: str | None
    anchor_text: str
    excerpt: str
    excerpt_start: int
    diff: str  # the change around the cited line

    def source_lines(self) -> list[str]:
        numbered = enumerate(self.excerpt.split("\n") if self.excerpt else (), self.excerpt_start)
        return [f"{'>' if n == self.line else ' '}{n:>5}  {text}" for n, text in numbered]


class Candidate(Struct, frozen=True, gc=False):
    """The finding and the review behind a packet. It is never shown to a labeller."""

    packet_id: str
    serial: int
    review: LoggedReview


class Labeller(Struct, frozen=True):
    labeller: str
    source: Source
    labels: dict[str, int]


class LabelSummary(Struct, frozen=True, kw_only=True):
    packets: int
    waiting: int  # for a person's label
    labellers: list[Labeller]
    agreements: list[Agreement]


def _salt(ctx: Context) -> bytes:
    if (salt := ctx.ledger.fact("", "packet_salt", "", bytes)) is None:
        ctx.require_unconfined()
        with ctx.ledger.writing():
            salt = ctx.ledger.fact("", "packet_salt", "", bytes) or os.urandom(16)
            ctx.ledger.save_fact("", "packet_salt", "", salt)
    return salt


def candidates(ctx: Context, scope: ReviewFilter = EVERYTHING) -> list[Candidate]:
    """Return the findings to label, in one shuffled order for all labellers.

    A study's come first.
    """
    reviews = {review.uid: review for review in answered_reviews(ctx, scope)}
    if not reviews:
        return []
    salt, studied_from = _salt(ctx), first_uid(ctx)
    found = [
        Candidate(
            blake2s(b"%d" % serial, digest_size=6, key=salt).hexdigest(), serial, reviews[uid]
        )
        for serial, uid in queries.raised_findings(ctx.ledger)
        if uid in reviews
    ]
    return sorted(found, key=lambda c: (c.review.uid < studied_from, c.packet_id))


def packet_of(ctx: Context, candidate: Candidate) -> Packet:
    finding = decode(queries.finding(ctx.ledger, candidate.serial), Finding)
    cited, fences = finding.citation, [run.fence for run in candidate.review.runs]
    models = [model for fence in fences for model in (fence.model or "").split(", ")]
    scrub = scrubber([*(fence.reviewer for fence in fences), *models])
    diff = _diff_around(ctx, candidate.review, finding)

    def blind(text: str) -> str:
        # A reviewer may cite a file by its whole path, which contains the review's id.
        text = text.replace(f"/{finding.review_id}/workspace", "")
        return clip(scrub(redacted(ctx, text), cited.excerpt + diff), _MAX_TEXT)

    return Packet(
        id=candidate.packet_id,
        title=blind(finding.title),
        explanation=blind(finding.statements[-1].explanation),
        place=blind(finding.place),
        line=cited.line,
        quote=cited.quote and blind(cited.quote),
        anchor_text=anchor_text(cited),
        excerpt=blind(cited.excerpt),
        excerpt_start=cited.excerpt_start,
        diff=blind(diff),
    )


def _diff_around(ctx: Context, review: LoggedReview, finding: Finding) -> str:
    snapshots = [turn.snapshot for turn in ctx.ledger.turns(review.uid)]
    seen_in = next((s for s in snapshots if s.content_digest == finding.content_digest), None)
    try:
        sections = stored_diff(ctx, seen_in or snapshots[0])
    except Pruned as pruned:
        return pruned.message
    file, quote = finding.citation.file, (finding.citation.quote or "").strip().partition("\n")[0]
    lines = (sections.get(file, "") if file else "".join(sections.values())).rstrip().split("\n")
    at = next((n for n, line in enumerate(lines) if quote and quote in line), 0)
    start = max(0, at - _DIFF_LINES)
    return "\n".join(clip(line, 200) for line in lines[start : start + 2 * _DIFF_LINES + 1])


class LabelSession:
    """A person's sitting: reads the ledger once, then serves packets and takes labels."""

    def __init__(self, ctx: Context, scope: ReviewFilter = EVERYTHING) -> None:
        self._ctx = ctx
        self._candidates = {c.packet_id: c for c in candidates(ctx, scope)}
        done = {x.finding_serial for x in current_labels(ctx) if x.source == "person"}
        self._waiting = {key: c for key, c in self._candidates.items() if c.serial not in done}

    @property
    def waiting(self) -> list[str]:
        """The ids of the packets that no person has labelled."""
        return list(self._waiting)

    def _candidate(self, packet_id: str) -> Candidate:
        if found := self._candidates.get(packet_id.strip().lower()):
            return found
        raise XreviewError(
            "unknown_packet",
            f"Unknown packet {packet_id[:40]!r}.",
            "See `xreview adjudicate --list`.",
        )

    def packet(self, packet_id: str) -> Packet:
        return packet_of(self._ctx, self._candidate(packet_id))

    def label(self, packet_id: str, word: str) -> Value:
        """Store the person's label for a packet, in place of any earlier one."""
        require_person(self._ctx.actor, "give a label of their own")
        self._ctx.require_unconfined()
        candidate, value = self._candidate(packet_id), parse_label(word)
        save_label(self._ctx, candidate.serial, PERSON, "person", value, None)
        self._waiting.pop(candidate.packet_id, None)
        return value

    def summary(self) -> LabelSummary:
        serials = {candidate.serial for candidate in self._candidates.values()}
        labels = [label for label in current_labels(self._ctx) if label.finding_serial in serials]
        return LabelSummary(
            packets=len(serials),
            waiting=len(self._waiting),
            labellers=[Labeller(*who, dict(tally)) for who, tally in tallies(labels).items()],
            agreements=agreements(labels),
        )
