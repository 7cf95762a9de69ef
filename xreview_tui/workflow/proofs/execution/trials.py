"""Putting a proof or a fix to the test."""

import os
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from xreview_tui.core.answers import Proposal
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import check_name
from xreview_tui.core.proofs import NOT_RUN, FileChange, Fix, Proof, Run
from xreview_tui.core.settings import Check
from xreview_tui.prompts.compose import BASE_FOLDER
from xreview_tui.snapshot.git import EXECUTABLE, FILE, Git
from xreview_tui.snapshot.policy import workspace_name
from xreview_tui.workflow.prepare.snapshots import stored_changes
from xreview_tui.workflow.proofs.execution.changes import changes_from, diff_of, read_plain
from xreview_tui.workflow.proofs.execution.scratch import Files, Scratch
from xreview_tui.workflow.proofs.rules.outcomes import judge_fix, judge_test
from xreview_tui.workflow.proofs.rules.proposals import RefusedEdit, fix_flags, require_tests

Runner = Callable[[str, str, Files, float | None], Run]  # `Scratch.run`, or a wrapper of it


def files_of(scratch: Scratch, changes: Iterable[FileChange]) -> dict[str, bytes | None]:
    """Return each changed file's new bytes, to lay over a copy."""
    return {change.path: scratch.ctx.ledger.blob(change.after) for change in changes}


def proved(finding: Finding) -> Proof | None:
    """Return the finding's proof, if that proved it."""
    return finding.proof if finding.is_proved else None


def draft_proof(scratch: Scratch, finding: Finding, proposal: Proposal, blank: Proof) -> Proof:
    """Fill in `blank` with a model's test and fix. Its reason is NOT_RUN if it is ready to run."""
    if proposal.command is None:
        return replace(blank, outcome="untestable", reason="the reviewer offered no test")
    proof = replace(blank, outcome="inconclusive", command=proposal.command)
    against = scratch.ctx, scratch.workspace, scratch.snapshot
    own = [change.path for change in finding.proof.test] if finding.proof else []
    try:
        test = changes_from(*against, proposal.test, own)
        require_tests(paths := [change.path for change in test])
        fix = changes_from(*against, proposal.fix)
        flags = fix_flags([change.path for change in fix], paths, proposal.command)
    except RefusedEdit as refusal:
        return replace(proof, reason=f"the edits were refused: {refusal}")
    diffs = {"diff": diff_of(scratch.ctx, test), "fix_diff": diff_of(scratch.ctx, fix)}
    return replace(proof, reason=NOT_RUN, test=test, fix=fix, flags=flags, **diffs)


def run_proof(scratch: Scratch, proof: Proof, run: Runner) -> Proof:
    """Run a drafted proof, and return it with its outcome. A proved test also runs on the base."""
    assert proof.command
    command, test = proof.command, files_of(scratch, proof.test)
    fixed = test | files_of(scratch, proof.fix)
    outcome, reason, runs = judge_test(
        lambda name: run(name, command, test, None),
        (lambda name: run(name, command, fixed, None)) if proof.fix_diff else None,
    )
    introduced = None
    if outcome == "proved" and (base := _base_files(scratch)) is not None:
        runs.append(run("on the base", command, {**base, **test}, None))
        introduced = runs[-1].passed or None
    return replace(
        proof,
        outcome=outcome,
        reason=reason,
        runs=tuple(runs),
        confined_by=scratch.confinement.method,
        introduced=introduced,
        failing=outcome == "proved",
    )


def _base_files(scratch: Scratch) -> Files | None:
    """Return the files that turn the copy into the base, or None if that cannot be done.

    The old versions come from the workspace, where they are masked, and never from git.
    """
    ctx, snapshot = scratch.ctx, scratch.snapshot
    stored, withheld = stored_changes(ctx, snapshot), {item.path for item in snapshot.withheld}
    if stored.base is None or scratch.review.scope.paths:
        return None
    git, paths = Git(ctx.root), [c.path for c in stored.changes if c.path not in withheld]
    if git.commit(stored.base) is None:
        return None
    tree = git.tree(stored.base)
    files: dict[str, bytes | None] = dict.fromkeys(paths)
    for path in paths:
        if (entry := tree.get(path.encode())) is None:
            continue
        name = os.fsdecode(workspace_name(path.encode()))
        files[path] = read_plain(scratch.workspace, f"{BASE_FOLDER}/{name}")
        if files[path] is None or entry[0] not in (FILE, EXECUTABLE):
            return None
    return files


def draft_fix(scratch: Scratch, finding: Finding, proposal: Proposal, blank: Fix) -> Fix:
    """Fill in `blank` with a model's fix. Its reason is NOT_RUN if it is ready to run."""
    proof = proved(finding)
    tests, command = ([c.path for c in proof.test], proof.command or "") if proof else ([], "")
    try:
        changes = changes_from(scratch.ctx, scratch.workspace, scratch.snapshot, proposal.fix)
        flags = fix_flags([change.path for change in changes], tests, command)
    except RefusedEdit as refusal:
        return replace(blank, reason=f"the edits were refused: {refusal}")
    changes = tuple(change for change in changes if change.before != change.after)
    if not changes:
        return replace(blank, reason="it changes nothing")
    diff = diff_of(scratch.ctx, changes)
    return replace(blank, reason=NOT_RUN, changes=changes, diff=diff, flags=flags)


def run_checks(checks: Sequence[Check], files: Files, run: Runner) -> list[Run]:
    """Run the checks in order, up to the first that fails."""
    runs: list[Run] = []
    for check in checks:
        name = f"the check `{check_name(check)}`"
        runs.append(run(name, check.command, files, check.timeout_sec))
        if not runs[-1].passed:
            break
    return runs


def run_fix(
    scratch: Scratch, finding: Finding, fix: Fix, checks: Sequence[Check], run: Runner
) -> Fix:
    """Run the proof's test and the checks on a drafted fix, and return it with its outcome."""
    proof, runs = proved(finding), []
    files = files_of(scratch, (*fix.changes, *(proof.test if proof else ())))
    if proof and proof.command:
        runs.append(run("the proof's test", proof.command, files, None))
    if all(done.passed for done in runs):
        runs += run_checks(checks, files, run)
    outcome, reason = judge_fix(runs, proof is not None)
    method = scratch.confinement.method if runs else None
    return replace(fix, outcome=outcome, reason=reason, runs=tuple(runs), confined_by=method)
