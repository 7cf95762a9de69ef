"""Putting a proof or a fix to the test."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from xreview_tui.core.answers import Proposal
from xreview_tui.core.file_kinds import is_test
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import check_name
from xreview_tui.core.proofs import NOT_RUN, FileChange, Fix, Proof, Run
from xreview_tui.core.settings import Check
from xreview_tui.prompts.compose import BASE_FOLDER
from xreview_tui.snapshot.git import EXECUTABLE, FILE, Git
from xreview_tui.snapshot.policy import workspace_name
from xreview_tui.workflow.prepare.snapshots import stored_changes
from xreview_tui.workflow.proofs.execution.changes import changes_from, diff_of, read_plain, sides
from xreview_tui.workflow.proofs.execution.scratch import Files, Scratch
from xreview_tui.workflow.proofs.rules.outcomes import (
    COMMAND,
    Checked,
    Texts,
    Trial,
    judge_fix,
    judge_test,
    why_no_real_pass,
)
from xreview_tui.workflow.proofs.rules.proposals import (
    RefusedEdit,
    fix_flags,
    is_plain_test,
    named_files,
    require_tests,
    scripts_of,
)

Runner = Callable[[str, str, Files, float | None], Run]  # `Scratch.run`, or a wrapper of it


def files_of(scratch: Scratch, changes: Iterable[FileChange]) -> dict[str, bytes | None]:
    """Return each changed file's new bytes, to lay over a copy."""
    return {change.path: scratch.ctx.ledger.blob(change.after) for change in changes}


def proved(finding: Finding) -> Proof | None:
    """Return the finding's proof, if that proved it."""
    return finding.proof if finding.is_proved else None


def draft_proof(scratch: Scratch, earlier: Proof | None, proposal: Proposal, blank: Proof) -> Proof:
    """Fill in `blank` with a model's test and fix. Its reason is NOT_RUN if it is ready to run."""
    if proposal.command is None:
        return replace(blank, outcome="untestable", reason="the reviewer offered no test")
    proof = replace(blank, outcome="inconclusive", command=proposal.command)
    against = scratch.ctx, scratch.workspace, scratch.snapshot
    own = [change.path for change in earlier.test] if earlier else []
    try:
        test = changes_from(*against, proposal.test, own)
        require_tests(paths := [change.path for change in test])
        fix = changes_from(*against, proposal.fix)
        flags = fix_flags([change.path for change in fix], paths, proposal.command)
    except RefusedEdit as refusal:
        return replace(proof, reason=f"the edits were refused: {refusal}")
    diffs = {"diff": diff_of(scratch.ctx, test), "fix_diff": diff_of(scratch.ctx, fix)}
    return replace(proof, reason=NOT_RUN, test=test, fix=fix, flags=flags, **diffs)


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _texts(scratch: Scratch, files: Files, paths: Iterable[str]) -> dict[str, str]:
    """Return the text of those paths that exist in the copy with `files` laid over it."""
    found = {}
    for path in paths:
        with suppress(RefusedEdit, OSError):  # It is a folder or a link, or only a word.
            data = files[path] if path in files else read_plain(scratch.workspace, path)
            if data is not None:
                found[path] = _text(data)
    return found


def _trial(scratch: Scratch, proof: Proof, fix: Files, run: Runner) -> Trial:
    """Return a trial of the proof's test, on the copy with `fix` laid over it."""
    assert proof.command
    command, files = proof.command, {**fix, **files_of(scratch, proof.test)}

    def run_test(name: str, texts: Texts) -> Run:
        altered = {path: text.encode(errors="surrogateescape") for path, text in texts.items()}
        altered.pop(COMMAND, None)
        return run(name, texts.get(COMMAND, command), files | altered, None)

    paths = [change.path for change in proof.test] or filter(is_plain_test, named_files(command))
    brief = scratch.review.request.brief
    asked = "\n".join(filter(None, (brief.task, brief.goal, brief.requirements, brief.constraints)))
    return Trial(run_test, _texts(scratch, files, paths), time.monotonic, command, asked)


def _own_fix(proof: Proof) -> list[FileChange]:
    """Return the reviewer's fix without its edits to tests, which could hide a contradiction."""
    return [change for change in proof.fix if not is_test(change.path)]


def run_proof(scratch: Scratch, proof: Proof, checks: Sequence[Check], run: Runner) -> Proof:
    """Run a drafted proof, and return it with its outcome. A proved test also runs on the base."""
    assert proof.command
    trial, fix = _trial(scratch, proof, {}, run), _own_fix(proof)
    versions = {change.path: sides(scratch.ctx, change) for change in fix}
    outcome, reason = judge_test(
        trial,
        {path: _text(old) for path, (old, _) in versions.items() if old is not None},
        {path: _text(new) for path, (_, new) in versions.items()},
        partial(_checked, checks, files_of(scratch, fix), run),
    )
    runs, introduced = trial.runs, None
    if outcome == "proved" and (base := _base_files(scratch)) is not None:
        files = {**base, **files_of(scratch, proof.test)}
        runs.append(run("on the base", proof.command, files, None))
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


def run_check(check: Check, files: Files, run: Runner, aside: str = "") -> Run:
    return run(f"the check `{check_name(check)}`{aside}", check.command, files, check.timeout_sec)


def _checked(checks: Sequence[Check], fix: Files, run: Runner) -> Checked:
    """Run the checks on a fix, up to the first that it breaks.

    The proof's test stays out: it would fail a check's run without the fix, and no fix may edit it.
    """
    checked = Checked()
    for check in checks:
        if edited := sorted(scripts_of(check.command).intersection(fix)):
            name = f"the check `{check_name(check)}`"
            checked.silent.append(f"{name} says nothing, since the fix edits {edited[0]}")
            continue
        without = partial(run_check, check, {}, run, " without the fix")
        checked.add(run_check(check, fix, run), without)
        if checked.broken:
            break
    return checked


def run_test_again(
    scratch: Scratch, proof: Proof, name: str, fix: Files, run: Runner
) -> tuple[Trial, str | None]:
    """Run a proved test on the copy with `fix`. Return the trial, and why a pass does not count."""
    trial = _trial(scratch, proof, fix, run)
    if not (first := trial.run(name, {})).passed:
        return trial, None
    code = _texts(scratch, fix, [change.path for change in _own_fix(proof)])
    return trial, why_no_real_pass(trial, proof, first, code)


def run_fix(
    scratch: Scratch, finding: Finding, fix: Fix, checks: Sequence[Check], run: Runner
) -> Fix:
    """Run the proof's test and the checks on a drafted fix, and return it with its outcome."""
    files, trial, runs = files_of(scratch, fix.changes), None, []
    if proof := proved(finding):
        trial, why = run_test_again(scratch, proof, "the proof's test", files, run)
        runs = trial.runs
        if why or not runs[0].passed:
            why = why or f"the proof's test: {runs[0].gap or f'it exited with {runs[0].exit_code}'}"
            method = scratch.confinement.method
            return replace(fix, outcome="failed", reason=why, runs=tuple(runs), confined_by=method)
    checked = _checked(checks, files, run)
    outcome, reason = judge_fix(checked, trial)
    fix = replace(fix, outcome=outcome, reason=reason, runs=(*runs, *checked.runs))
    return replace(fix, confined_by=scratch.confinement.method) if fix.runs else fix
