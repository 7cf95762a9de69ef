"""Writing a fix into the working tree, and taking it back. It never stages or commits."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from xreview_tui import clock
from xreview_tui.core.actors import require_person
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import SCRIPTED
from xreview_tui.core.findings import Finding
from xreview_tui.core.proof_views import PatchPreview
from xreview_tui.core.proofs import Applied, FileChange, Refinement
from xreview_tui.core.reviews import Review
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.other_branch import is_in_this_tree
from xreview_tui.workflow.proofs.execution.changes import sides, stored_change
from xreview_tui.workflow.proofs.execution.keeping import change_findings
from xreview_tui.workflow.proofs.execution.staging import require_writable, staged
from xreview_tui.workflow.proofs.execution.trials import proved
from xreview_tui.workflow.proofs.execution.working_tree import Rewrite, rewrites
from xreview_tui.workflow.proofs.rules import evidence
from xreview_tui.workflow.queries.lookup import get_finding, get_review, review_running_error
from xreview_tui.workflow.queries.published import publish
from xreview_tui.workflow.queries.review_view import view
from xreview_tui.workflow.views import finding_view

Changes = tuple[FileChange, ...]


def _review_here(ctx: Context, name: str) -> Review:
    """Return the named review. Refuses one of a branch that is not checked out."""
    review = get_review(ctx, name)
    if (branch := review.scope.branch) and not is_in_this_tree(ctx, review.scope):
        cause = f"{review.handle} is of the branch {branch}, which is not checked out here."
        raise XreviewError("other_branch", cause, "Check it out, and apply the fix again.")
    return review


def _patch_of(
    review: Review, finding: Finding, with_test: bool, proof_fix: bool, force: bool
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
    if fix.outcome == "failed" and not (force and fix.changes):
        hint = f"Run `xreview fix {where}` again, or fix it by hand."
        if fix.changes:
            hint += " To take it as it is, a person can give `apply` the flag --force."
        raise XreviewError("fix_failed", f"The fix for {finding.id} failed: {fix.reason}.", hint)
    outcome = "failed" if fix.outcome == "failed" else f"is {fix.outcome}"
    about = f"{fix.by}'s fix {outcome}: {fix.reason}."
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
    ctx: Context,
    name: str,
    finding_id: str | None,
    with_test: bool,
    proof_fix: bool,
    force: bool = False,
) -> PatchPreview:
    """Return what `apply` would write, and refuse whatever it would refuse."""
    review = _review_here(ctx, name)
    if finding_id is None:
        patch = _refinement_of(ctx, review)
        changes, shown = patch.changes, PatchPreview(patch.diff, f"refine ended: {patch.reason}.")
    else:
        changes, shown = _patch_of(
            review, get_finding(ctx, review, finding_id), with_test, proof_fix, force
        )
    _to_write(ctx, review, finding_id, changes)
    return shown


def _to_write(
    ctx: Context, review: Review, finding_id: str | None, changes: Changes
) -> list[Rewrite]:
    """Return the changes merged into the working tree's files. Refuses if none would change."""
    anew = "Run `xreview refine` again."
    if finding_id is not None:
        where = f"{review.handle} {get_finding(ctx, review, finding_id).id}"
        anew = f"Run `xreview sync {review.handle}`, then `xreview fix {where}` again."
    if len({change.path for change in changes}) < len(changes):
        cause = "The fix is older than the proof, and edits its test."
        raise XreviewError("conflict", cause, anew)
    if found := rewrites(ctx, changes, hint=anew):
        require_writable(ctx.root, found)
        return found
    hint = f"Run `xreview recheck {review.handle}`."
    raise XreviewError("already_applied", "The working tree has this patch.", hint)


def _write(ctx: Context, wanted: list[Rewrite], record: Callable[[Changes | None], None]) -> None:
    """Apply the changes, all or none. `record` stores what is written, or with None forgets it.

    The record comes first, so that `--undo` knows every file even after a kill.
    """
    with staged(ctx.root, wanted) as move_in:
        with ctx.ledger.writing():
            record(
                tuple(
                    stored_change(ctx, one.change.path, one.start, sides(ctx, one.change)[1])
                    for one in wanted
                )
            )
        try:
            move_in()
        except BaseException:
            with ctx.ledger.writing():
                record(None)
            raise


def _take_back(ctx: Context, applied: Applied, record: Callable[[None], None]) -> None:
    """Undo what was written, all or none. The record goes last, for the same reason."""
    wanted = rewrites(ctx, applied.changes, undo=True, hint="Take it back by hand.")
    with staged(ctx.root, wanted) as move_in:
        move_in()
        with ctx.ledger.writing():
            record(None)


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
    ctx: Context, name: str, finding_id: str, with_test: bool, proof_fix: bool, force: bool = False
) -> FindingView:
    """Write a finding's fix into the working tree. `proof_fix` takes the reviewer's own instead."""
    ctx.require_unconfined()
    if proof_fix:
        require_person(ctx.actor, "adopt the reviewer's own fix")
    if force:
        require_person(ctx.actor, "apply a fix that failed")
    review = _review_here(ctx, name)
    with ctx.project_lock():
        finding = get_finding(ctx, review, finding_id)
        changes, _ = _patch_of(review, finding, with_test, proof_fix, force)
        wanted = _to_write(ctx, review, finding.id, changes)
        _write(ctx, wanted, partial(_record_fix, ctx, review, finding, proof_fix))
    publish(ctx, review)
    return finding_view(get_finding(ctx, review, finding_id))


def _record_fix(
    ctx: Context, review: Review, finding: Finding, proof_fix: bool, written: Changes | None
) -> None:
    """Add what was written to the finding's applied fixes, or with None drop the latest."""
    stored = get_finding(ctx, review, finding.id)  # It may have been marked meanwhile.
    applied = stored.applied[:-1]
    if written is not None:
        adopted = finding.proof.fix_diff if finding.proof and proof_fix else ""
        applied = (*stored.applied, Applied(clock.now(), ctx.actor, written, proof_fix, adopted))
        _add_author(ctx, review, finding.fix.family if finding.fix and not proof_fix else None)
        ctx.ledger.update_review(review.uid, touched_at=clock.now())
    ctx.ledger.save_finding(review.project_id, replace(stored, applied=applied))


def apply_shown(
    ctx: Context,
    name: str,
    finding_id: str | None,
    shown: str,
    with_test: bool,
    proof_fix: bool,
    force: bool,
) -> list[str]:
    """Apply a patch if it is still the one that was previewed. Return the files that changed."""
    if preview(ctx, name, finding_id, True, proof_fix, force).diff != shown:
        cause = "The patch was replaced while you read it, so nothing was changed."
        raise XreviewError("conflict", cause, "Preview it again.")
    if finding_id is None:
        patch = apply_refinement(ctx, name, undo=False).refinement
        applied = patch and patch.applied
    else:
        applied = apply_fix(ctx, name, finding_id, with_test, proof_fix, force).applied
    assert applied
    return applied.files


def undo_fix(ctx: Context, name: str, finding_id: str) -> FindingView:
    """Take a finding's last applied fix out of the working tree."""
    ctx.require_unconfined()
    review = get_review(ctx, name)
    with ctx.project_lock():
        finding = get_finding(ctx, review, finding_id)
        if not finding.applied:
            raise _nothing_applied(finding.id)
        if finding.applied[-1].proof_fix:
            require_person(ctx.actor, "take back a fix that a person adopted")
        _take_back(ctx, finding.applied[-1], partial(_record_fix, ctx, review, finding, False))
    publish(ctx, review)
    return finding_view(get_finding(ctx, review, finding_id))


def apply_refinement(ctx: Context, name: str, undo: bool) -> ReviewView:
    """Apply the patch that `refine` made and resolve its findings, or take both back."""
    require_person(ctx.actor, "apply the patch that `refine` made, or take it back")
    ctx.require_unconfined()
    with ctx.project_lock():
        review = get_review(ctx, name)
        patch = _refinement_of(ctx, review)
        record = partial(_record_refinement, ctx, review, patch)
        if not undo:
            _write(ctx, _to_write(ctx, review, None, patch.changes), record)
        elif patch.applied:
            _take_back(ctx, patch.applied, record)
        else:
            raise _nothing_applied(review.handle)
    publish(ctx, review)
    return view(ctx, review)


def _record_refinement(
    ctx: Context, review: Review, patch: Refinement, written: Changes | None
) -> None:
    """Store what was written and resolve the patch's findings, or with None reopen them."""
    now, applied = clock.now(), None
    if written is None:
        change_findings(ctx, review, patch.fixed, partial(evidence.without_patch, at=now))
    else:
        applied = Applied(now, ctx.actor, written)
        change_findings(ctx, review, patch.fixed, evidence.with_patch)
    ctx.ledger.update_review(review.uid, refinement=replace(patch, applied=applied))
