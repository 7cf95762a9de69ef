"""Writes finished reviews straight into a ledger, where running each would take too long."""

from itertools import count

import msgspec

from xreview_tui.core.actors import Actor
from xreview_tui.core.answers import Answer, ReportedFinding
from xreview_tui.core.findings import Citation, Finding, MarkEntry, Source
from xreview_tui.core.outcomes import Fault
from xreview_tui.core.receipts import Ended, Started, Usage
from xreview_tui.core.reviews import Member, Request, Review, Scope, SnapshotRecord, Turn
from xreview_tui.insights.runs import record_origin
from xreview_tui.insights.turns import turns_project
from xreview_tui.workflow.scratch_projects import scratch_project

FAMILIES = {"codex": "openai", "claude": "anthropic", "kimi": "moonshot", "script": "scripted"}
EXPLANATION = "An empty list has no length to divide by, and no caller checks for one. " * 4
EXCERPT = "def mean(values):\n    total = sum(values)\n    return total / len(values)"
QUOTE = "return total / len(values)"

_numbers = count(1)


def change(path="calc.py", added=3):
    return {path: f"--- a/{path}\n+++ b/{path}\n@@ -0,0 +1,{added} @@\n" + "+line\n" * added}


def seed(
    ctx,
    marks=(),
    *,
    reviewer="codex",
    author="anthropic",
    outcome="completed",
    day="2026-03-02",
    purpose="task",
    kind="uncommitted",
    content=None,
    diff=None,
    usage=Usage(1000, 80),  # noqa: B008 - frozen
    model=None,
    anchor="exact",
    title="mean([]) divides by zero",
    **started,
):
    """One review with a finding for each of `marks`, where None leaves it open."""
    number, ledger, at = next(_numbers), ctx.ledger, f"{day}T12:00:00.000000+00:00"
    if purpose == "turn":
        user, ctx = ctx, turns_project(ctx)
        record_origin(ctx, user)
    elif purpose != "task":  # As the migration leaves a job that was stored as a review.
        ctx = scratch_project(ctx, ctx.home / purpose)
        ledger.save_fact("", "job_project", ctx.register(), purpose)
    name, project_id, completed = f"r{number}", ctx.register(), outcome == "completed"
    digest = content or f"{number:064x}"
    claims = tuple(
        ReportedFinding(
            severity=("BLOCK", "WARN", "INFO")[n % 3],
            title=title,
            file="calc.py",
            line=3,
            quote=QUOTE,
            explanation=EXPLANATION,
        )
        for n in range(len(marks))
    )
    answer = Answer("FAIL" if marks else "PASS", "I read the change. " * 20, claims)
    with ledger.writing():
        review = Review(
            project_id=project_id,
            review_id=name,
            status="closed",
            request=Request(),
            scope=Scope(kind),
            authors=(author,),
            reviewer=reviewer,
            created_at=at,
            touched_at=at,
        )
        review = ledger.save_review(review)
        blob = ledger.put_blob(msgspec.json.encode(change() if diff is None else diff))
        hashes = dict.fromkeys(("changes_sha256", "diff_sha256", "manifest_sha256"), blob)
        turn = Turn(
            number=1,
            kind="start",
            by=Actor("agent"),
            started_at=at,
            ended_at=at,
            snapshot=SnapshotRecord(content_digest=digest, files=2, bytes=90, changed=1, **hashes),
            members=(Member("main", reviewer),),
            verdict=answer.verdict if completed else None,
        )
        ledger.save_turn(review.uid, turn)
        fields = {
            "attempt_id": f"{number:024x}",
            "review_id": name,
            "turn": 1,
            "member": "main",
            "reviewer": reviewer,
            "cli": reviewer,
            "family": FAMILIES.get(reviewer),
            "pool": reviewer,
            "started_at": at,
            "timeout_sec": 1800,
            "content_digest": digest,
            "prompt_bytes": 4000,
            "prompt_sha256": digest,
            "prompt_version": "1",
            "cli_version": "1.0",
            "model_requested": None,
            "xreview_version": "0.1",
            "runtime_sha256": blob,
        }
        ended = Ended(
            attempt_id=fields["attempt_id"],
            started_sha256=ledger.add_receipt(review.uid, Started(**fields | started)),
            outcome=outcome or "timeout",
            faults=() if completed else (Fault(outcome or "timeout", "it failed"),),
            ended_at=at,
            elapsed_sec=30.0,
            exit_code=0,
            termination="exit",
            input_complete=True,
            output_valid=True,
            workspace_unchanged=True,
            models_reported=(model,) if model else (),
            model_evidence=(blob,) if model else (),
            usage=usage,
            answer=answer,
        )
        if outcome:
            ledger.add_receipt(review.uid, ended)
        for n, (claim, mark) in enumerate(zip(claims, marks, strict=True), 1):
            finding = Finding(
                review_id=name,
                id=f"F-{n:02}",
                severity=claim.severity,
                title=title,
                explanation=EXPLANATION,
                citation=Citation("calc.py", 3, QUOTE, anchor, excerpt=EXCERPT),
                raised_by=Actor("reviewer", reviewer),
                raised_at=at,
                sources=(Source("main", reviewer, claim.severity, title, EXPLANATION),),
                history=(MarkEntry(mark, Actor("person"), at, "A private note."),) if mark else (),
            )
            ledger.save_finding(project_id, finding)
    return review


def tamper(ctx, review):
    """Edit a review's last receipt, as someone with sqlite3 could."""
    ctx.ledger.rows("DROP TRIGGER IF EXISTS receipts_are_never_edited")
    ctx.ledger.rows(
        "UPDATE receipts SET body = replace(body, '30.0', '31.0') "
        "WHERE review_uid = ? AND kind = 'ended'",
        (review.uid,),
    )
