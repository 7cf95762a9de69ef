"""Writing a fix into the working tree, and taking it back. It never stages or commits."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.config.files import write_atomically
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import SCRIPTED
from xreview_tui.core.findings import Finding
from xreview_tui.core.proof_views import PatchPreview
from xreview_tui.core.proofs import Applied, FileChange, Refinement
from xreview_tui.core.reviews import Review
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.proofs.execution.keeping import change_findings
from xreview_tui.workflow.proofs.execution.trials import proved
from xreview_tui.workflow.proofs.execution.working_tree import Rewrite, rewrites
from xreview_tui.workflow.proofs.rules import evidence
from xreview_tui.workflow.queries.lookup import get_finding, get_review, review_running_error
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.views import finding_view

Changes = tuple[FileChange, ...]


def _patch_of(
    review: Review, finding: Finding, with_test: bool, proof_fix: bool
) -> tuple[Changes, PatchPreview]:
    """Return the changes that applying a finding's fix would make, and their preview."""
    proof, fix, where = proved(finding), finding.fix, f"{review.handle} {finding.id}"
    test, test_diff = (proof.test, proof.diff) if proof and with_test else ((), "")
    if proof_fix:
        if proof is None:
            raise XreviewError(
                "no_proof", f"{finding.id} is not proved.", f"Run `xreview prove {where}`."
            )
        about = f"{proof.by} wrote this only to make its test pass, and will review the result."
        return (*proof.fix, *test), PatchPreview(proof.fix_diff + test_diff, about, proof.flags)
    if fix is None:
        raise XreviewError("no_fix", f"{finding.id} has no fix yet.", f"Run `xreview fix {where}`.")
    if fix.outcome == "failed":
        cause = f"The fix for {finding.id} failed: {fix.reason}."
        raise XreviewError(
            "fix_failed", cause, f"Run `xreview fix {where}` again, or fix it by hand."
        )
    about = f"{fix.by}'s fix is {fix.outcome}: {fix.reason}."
    return (*fix.changes, *test), PatchPreview(fix.diff + test_diff, about, fix.flags)


def _refinement_of(ctx: Context, review: Review) -> Refinement:
    """Return the patch that `refine` made. Refuses if it has none, or is still running."""
    if review.request.refine and ctx.run_files(review).is_locked() and view(ctx, review).running:
        raise review_running_error(review.handle)
    if review.refinement is None or not review.refinement.changes:
        raise XreviewError(
            "no_patch",
            f"{review.handle} has no patch from `refine`.",
            f"Name a finding: `xreview apply {review.handle} F-01`.",
        )
    return review.refinement


def preview(
    ctx: Context, name: str, finding_id: str | None, with_test: bool, proof_fix: bool
) -> PatchPreview:
    """Return what `apply` would write, and refuse whatever it would refuse."""
    review = get_review(ctx, name)
    if finding_id is None:
        patch = _refinement_of(ctx, review)
        changes, shown = patch.changes, PatchPreview(patch.diff, f"refine ended: {patch.reason}.")
    else:
        changes, shown = _patch_of(
            review, get_finding(ctx, review, finding_id), with_test, proof_fix
        )
    _to_write(ctx, changes)
    return shown


def _to_write(ctx: Context, changes: Changes) -> list[Rewrite]:
    """Return the changes merged into the working tree's files. Refuses if none would change."""
    if len({change.path for change in changes}) < len(changes):
        cause = "The fix is older than the proof, and edits its test."
        raise XreviewError("conflict", cause, "Run `xreview fix ID FINDING` again.")
    if found := rewrites(ctx, changes):
        return found
    raise XreviewError(
        "already_applied", "The working tree has this patch.", "Run `xreview recheck ID`."
    )


def _put(ctx: Context, name: str, data: bytes | None) -> None:
    """Write a file in the working tree. With None, delete it and the folders that this empties."""
    path = ctx.root / name
    if data is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data, 0o666)
        return
    path.unlink(missing_ok=True)
    with suppress(OSError):  # The first folder that contains anything else stays.
        for folder in Path(name).parents[:-1]:
            (ctx.root / folder).rmdir()


def _write(ctx: Context, wanted: Iterable[Rewrite]) -> Changes:
    """Write all of the files or none, and return their changes."""
    done: list[Rewrite] = []
    try:
        for rewrite in wanted:
            _put(ctx, rewrite.change.path, rewrite.merged)
            done.append(rewrite)
    except BaseException as error:
        for rewrite in done:
            _put(ctx, rewrite.change.path, rewrite.present)
        if isinstance(error, OSError):
            cause = f"Cannot write the patch, so nothing was changed: {error}."
            raise XreviewError("apply_failed", cause, "Fix that, and apply it again.") from error
        raise
    return tuple(rewrite.change for rewrite in done)


def _nothing_applied(what: str) -> XreviewError:
    return XreviewError("not_applied", f"Nothing is applied for {what}.", "See `git diff`.")


def _add_author(ctx: Context, review: Review, family: str | None) -> None:
    """Add a fix's family to the review's and the task's authors, so that it never reviews it."""
    if family is None or family in (*review.authors, SCRIPTED):
        return
    ctx.ledger.update_review(review.uid, authors=(*review.authors, family))
    if review.task_id:
        task = ctx.ledger.task(review.task_id)
        ctx.ledger.save_task(replace(task, authors=tuple(dict.fromkeys((*task.authors, family)))))


def apply_fix(
    ctx: Context, name: str, finding_id: str, with_test: bool, proof_fix: bool
) -> FindingView:
    """Write a finding's fix into the working tree. `proof_fix` takes the reviewer's own instead."""
    ctx.require_unconfined()
    if proof_fix:
        require_person(ctx.actor, "adopt the reviewer's own fix")
    review = get_review(ctx, name)
    with ctx.ledger.writing():
        finding = get_finding(ctx, review, finding_id)
        written = _write(ctx, _to_write(ctx, _patch_of(review, finding, with_test, proof_fix)[0]))
        adopted = finding.proof.fix_diff if finding.proof and proof_fix else ""
        applied = Applied(clock.now(), ctx.actor, written, proof_fix, adopted)
        finding = replace(finding, applied=(*finding.applied, applied))
        ctx.ledger.save_finding(review.project_id, finding)
        _add_author(ctx, review, finding.fix.family if finding.fix and not proof_fix else None)
        ctx.ledger.update_review(review.uid, touched_at=clock.now())
    publish(ctx, review)
    return finding_view(finding)


def apply_shown(
    ctx: Context, name: str, finding_id: str | None, shown: str, with_test: bool, proof_fix: bool
) -> list[str]:
    """Apply a patch if it is still the one that was previewed. Return the files that changed."""
    if preview(ctx, name, finding_id, True, proof_fix).diff != shown:
        cause = "The patch was replaced while you read it, so nothing was changed."
        raise XreviewError("conflict", cause, "Preview it again.")
    if finding_id is None:
        patch = apply_refinement(ctx, name, undo=False).refinement
        applied = patch and patch.applied
    else:
        applied = apply_fix(ctx, name, finding_id, with_test, proof_fix).applied
    assert applied
    return applied.files


def undo_fix(ctx: Context, name: str, finding_id: str) -> FindingView:
    """Take a finding's last applied fix out of the working tree."""
    ctx.require_unconfined()
    review = get_review(ctx, name)
    with ctx.ledger.writing():
        finding = get_finding(ctx, review, finding_id)
        if not finding.applied:
            raise _nothing_applied(finding.id)
        if finding.applied[-1].proof_fix:
            require_person(ctx.actor, "take back a fix that a person adopted")
        _write(ctx, rewrites(ctx, finding.applied[-1].changes, undo=True))
        finding = replace(finding, applied=finding.applied[:-1])
        ctx.ledger.save_finding(review.project_id, finding)
    publish(ctx, review)
    return finding_view(finding)


def apply_refinement(ctx: Context, name: str, undo: bool) -> ReviewView:
    """Apply the patch that `refine` made and resolve its findings, or take both back."""
    require_person(ctx.actor, "apply the patch that `refine` made, or take it back")
    ctx.require_unconfined()
    with ctx.ledger.writing():
        review = get_review(ctx, name)
        patch, now, applied = _refinement_of(ctx, review), clock.now(), None
        if not undo:
            applied = Applied(now, ctx.actor, _write(ctx, _to_write(ctx, patch.changes)))
        elif patch.applied:
            _write(ctx, rewrites(ctx, patch.applied.changes, undo=True))
        else:
            raise _nothing_applied(review.review_id)
        reopen = partial(evidence.without_patch, at=now)
        change_findings(ctx, review, patch.fixed, reopen if undo else evidence.with_patch)
        ctx.ledger.update_review(review.uid, refinement=replace(patch, applied=applied))
    publish(ctx, review)
    return view(ctx, review)
