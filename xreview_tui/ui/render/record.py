"""The pages of a review's conversation and of its receipts."""

from collections.abc import Iterator

from textual.content import Content

from xreview_tui.core.findings import place_text
from xreview_tui.core.results import Reply, TurnEntry
from xreview_tui.core.standing import outcome_words
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import AttemptView, ReportedView, ReviewView
from xreview_tui.core.wording import clock_text, short_list, size_text
from xreview_tui.ui.render.activity import title_block, trouble_blocks, usage_text
from xreview_tui.ui.render.blocks import BLANK, Block, Page, labelled, paragraph
from xreview_tui.ui.render.findings import severity_tag, when
from xreview_tui.ui.render.markdown import said
from xreview_tui.ui.render.proofs import command_blocks, refinement_block
from xreview_tui.ui.render.reviews import ReviewRow
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, dotted, line, prose, verdict_style

_MAX_REPORTED = 100


def _reported(reported: ReportedView) -> Content:
    place = place_text(reported.file, reported.line)
    status = None if reported.status == "new" else f"{reported.id or ''} {reported.status}"
    return severity_tag(reported.severity).pad_right(1) + dotted(
        status, reported.title, line(place, MUTED)
    )


def _reply(reply: Reply, is_running: bool) -> Iterator[Block]:
    name, style = reply.reviewer, f"bold {WARN}"
    if reply.outcome is None:
        yield labelled(name, line("is working…" if is_running else "left no receipt", MUTED), style)
    elif reply.eligible:
        yield from said(name, reply.text or "(no message)", style)
    else:
        cause = outcome_words(reply.outcome)
        if reply.outcome == "completed":
            cause = "its receipt does not add up"
        yield labelled(name, dotted(line(f"{cause}: no verdict", BAD), reply.error), style)
        yield from [labelled("", prose(reply.text, MUTED))] if reply.text else []
        if reply.findings:
            yield labelled("", line("Unconfirmed, from an attempt that failed:", WARN))
    for reported in reply.findings[:_MAX_REPORTED]:
        yield labelled("", _reported(reported))
        if not reply.eligible and reported.explanation:
            yield labelled("", prose(reported.explanation, MUTED))
    if len(reply.findings) > _MAX_REPORTED:
        yield labelled("", line(f"and {len(reply.findings) - _MAX_REPORTED} more", MUTED))


def _entry(entry: TurnEntry, view: ReviewView) -> Iterator[Block]:
    verdict = line(entry.verdict_text, verdict_style(entry.verdict_text))
    about = line(f"{entry.number}. {entry.kind} {entry.finding_id or ''}", "bold")
    yield from (BLANK, Block(dotted(about, verdict, line(when(entry.at), MUTED))))
    if entry.text:
        by = "you" if "person" in entry.by else entry.by.partition(" ")[0]
        yield from said(by, entry.text, f"bold {ACCENT}")
    yield from (labelled("note", prose(notice, MUTED)) for notice in entry.notices)
    for reply in entry.replies:
        yield from _reply(reply, view.running and entry.number == view.turn)


def conversation_page(view: ReviewView, entries: list[TurnEntry], draft: Block | None) -> Page:
    body = [title_block(ReviewRow(view)), *trouble_blocks(view)]
    if view.state == "proposed":
        agent = view.owner.agent or "An agent"
        body += [
            BLANK,
            paragraph(f"{agent} proposed this review. Nothing is spent until you approve."),
        ]
    if view.refinement:
        body.append(refinement_block(view.refinement))
    if view.verdict_reason:
        body.append(labelled("verdict", view.verdict_reason, f"bold {BAD}"))
    if view.dispute_summary and view.escalate_to_user:
        body += said("dispute", view.dispute_summary, f"bold {BAD}")
    if view.foreign:
        body += [
            BLANK,
            paragraph("This ledger has no record of it, so it can only be read and closed."),
        ]
        body += [BLANK, labelled(view.reviewer or "", view.message)] if view.message else []
    body += [block for entry in entries for block in _entry(entry, view)]
    for reported in view.unconfirmed_findings:
        words = f"{reported.severity} {reported.title}\n{reported.explanation}"
        body += [BLANK, labelled("unconfirmed", words, WARN)]
    if view.coverage and view.coverage.unseen:
        body += [BLANK, labelled("coverage", str(view.coverage), WARN)]
    if view.not_assessed:
        body += [BLANK, labelled("unassessed", "\n".join(view.not_assessed), WARN)]
    is_talking = kind_of(view.turn_kind).shows_reply and not view.failure
    return Page([*body, BLANK, draft] if draft else body, follows=is_talking or draft is not None)


def _ticked(label: str, is_met: bool | None) -> Content:
    sign, style = {True: ("✓", GOOD), False: ("✗", BAD), None: ("?", WARN)}[is_met]
    return Content.assemble((sign, style), f" {label}")


def _attempt(attempt: AttemptView) -> Iterator[Block]:
    counts = line("counts", GOOD) if attempt.eligible else line("does not count", BAD)
    outcome = line("running", ACCENT)
    if attempt.outcome:
        outcome = dotted(outcome_words(attempt.outcome), counts)
    yield from (BLANK, labelled(f"turn {attempt.turn}", dotted(attempt.reviewer, outcome), "bold"))
    ended = attempt.outcome is not None
    took = None if attempt.elapsed_sec is None else f"took {clock_text(attempt.elapsed_sec)}"
    status = None if attempt.exit_code is None else f"status {attempt.exit_code}"
    checked = dotted(
        _ticked("input complete", attempt.input_complete),
        _ticked("answer valid", attempt.output_valid),
        _ticked("workspace unchanged", attempt.workspace_unchanged),
    )
    reported = ", ".join(attempt.models_reported) or ("none reported" if ended else None)
    asked = attempt.model_requested and f"asked for {attempt.model_requested}"
    same_family = line("same family as the author", WARN) if attempt.same_family else None
    facts = {
        "cause": prose(attempt.message or "", BAD),
        "mismatch": prose("; ".join(attempt.discrepancies), BAD),
        "checked": checked if ended else Content(),
        "began": dotted(when(attempt.started_at), took, attempt.termination, status),
        "model": dotted(reported, asked, f"family {attempt.family or 'unknown'}", same_family),
        "cli": dotted(
            attempt.cli_version or "unknown version",
            f"pool {attempt.pool}",
            attempt.paid_by and f"paid by {attempt.paid_by}",
        ),
        "used": line(usage_text(attempt.usage) or ("not reported" if ended else "")),
        "content": line(attempt.content_digest[:16]),
        "prompt": dotted(size_text(attempt.prompt_bytes), attempt.prompt_sha256[:16]),
        "session": dotted(attempt.session_id, attempt.resumed_session and "resumed"),
    }
    yield from (labelled(label, text) for label, text in facts.items() if text)
    yield from (block for ran in attempt.commands for block in command_blocks(ran))


def receipt_page(view: ReviewView) -> Page:
    withheld = [*map(str, view.withheld)]
    counts = (
        "counts for completion" if view.counts_for_completion else "does not count for completion"
    )
    closure = view.closure
    facts = {
        "id": line(view.review_id if view.review_id != view.name else ""),
        "subject": dotted(view.subject, counts),
        "author": line(view.author or "unknown"),
        "started by": dotted(view.owner.agent, "taken over by you" if view.taken_over else None),
        "withheld": prose(short_list(withheld, 50), WARN),
        "workspace": line(view.workspace if view.on_disk else "", limit=1000),
        "closed": dotted(when(closure.at), closure.reason, closure.archive) if closure else None,
    }
    body = [title_block(ReviewRow(view)), *(labelled(k, text) for k, text in facts.items() if text)]
    for check in view.checks:
        body.append(labelled("check", _ticked("", check.status == "passed") + line(check.name)))
    body += [block for attempt in view.attempts for block in _attempt(attempt)]
    return Page(body if view.attempts else [*body, BLANK, paragraph("It has no receipts.", MUTED)])
