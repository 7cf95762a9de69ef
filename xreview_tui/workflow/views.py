"""From stored records to the views of `core/views.py`."""

from collections.abc import Iterable
from typing import TypeVar

import msgspec

from xreview_tui.core import debate, marks
from xreview_tui.core.findings import Finding, worst_first
from xreview_tui.core.proof_views import AppliedView, FixView, ProofView, RefinementView
from xreview_tui.core.proofs import Applied, Refinement
from xreview_tui.core.receipts import Attempt, discrepancies, is_eligible
from xreview_tui.core.remarks import anchor_text, remarks
from xreview_tui.core.views import AttemptView, FindingView, SourceView

V = TypeVar("V")


def as_view(record: object, view: type[V]) -> V:
    """Copy from a record the fields that the view has."""
    return msgspec.convert(record, view, from_attributes=True)


def as_views(records: Iterable[object], view: type[V]) -> tuple[V, ...]:
    return tuple([as_view(record, view) for record in records])


def finding_view(finding: Finding) -> FindingView:
    cited, latest = finding.citation, finding.marks[-1] if finding.mark else None
    return FindingView(
        review_id=finding.review_id,
        id=finding.id,
        severity=finding.severity,
        title=finding.title,
        file=cited.file,
        line=cited.line,
        grounded=finding.grounded,
        mark=finding.mark,
        note=latest.note if latest else None,
        ref=latest.ref if latest else None,
        marked_by=latest.by.kind if latest else None,
        mark_text=marks.mark_text(finding),
        open=marks.is_open(finding),
        unverified=marks.is_unverified(finding),
        stands=marks.stands(finding),
        awaits_person=marks.awaits_person(finding),
        in_inbox=marks.in_inbox(finding),
        raised_by=finding.raised_by.name or finding.raised_by.kind,
        quote=cited.quote,
        anchor=cited.anchor,
        anchor_text=anchor_text(cited),
        explanation=finding.explanation,
        suggestion=finding.suggestion,
        excerpt=cited.excerpt,
        excerpt_start=cited.excerpt_start,
        sources=as_views(finding.sources, SourceView),
        history=finding.history,
        debate=finding.debate,
        stalemate=debate.stalemate(finding),
        end_line=cited.end_line,
        deleted=cited.deleted,
        related=finding.related,
        confidence=finding.confidence,
        preexisting=finding.preexisting,
        repeats=finding.repeats,
        opinions=finding.opinions,
        remarks=tuple(remarks(finding)),
        source_sha256=cited.source_sha256,
        rounds=finding.statements,
        proof=as_view(finding.proof, ProofView) if finding.proof else None,
        fix=as_view(finding.fix, FixView) if finding.fix else None,
        applied=_applied_view(finding.applied[-1]) if finding.applied else None,
    )


def _applied_view(applied: Applied) -> AppliedView:
    files = [change.path for change in applied.changes]
    return AppliedView(applied.at, applied.by, files, applied.proof_fix, applied.diff)


def refinement_view(refinement: Refinement) -> RefinementView:
    fields = {name: getattr(refinement, name) for name in RefinementView.__struct_fields__}
    fields["applied"] = refinement.applied and _applied_view(refinement.applied)
    return RefinementView(**fields)


def finding_views(findings: Iterable[Finding]) -> list[FindingView]:
    """Return the findings' views, worst first."""
    return [finding_view(finding) for finding in worst_first(findings)]


def attempt_view(attempt: Attempt, lost: bool = False) -> AttemptView:
    """Merge an attempt's receipts into a view. `lost` says that nobody is left to end it."""
    fields = {
        name: getattr(receipt, name)
        for receipt in filter(None, (attempt.started, attempt.ended))
        for name in AttemptView.__struct_fields__
        if hasattr(receipt, name)
    }
    if lost and not attempt.ended:
        fields |= {"outcome": "supervisor_lost", "termination": "lost"}
    return AttemptView(
        eligible=is_eligible(attempt), discrepancies=discrepancies(attempt), **fields
    )
