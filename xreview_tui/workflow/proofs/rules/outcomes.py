"""What the runs of a proof or a fix show.

A test that fails shows little: so do `assert False` and a missing import. A proof takes a test that
fails twice on the reviewed content, and passes once a fix, which may not touch it, is applied.
"""

from collections.abc import Callable

from xreview_tui.core.actors import Actor
from xreview_tui.core.proofs import FixOutcome, Proof, ProofOutcome, Run


def judge_test(
    run: Callable[[str], Run], run_with_fix: Callable[[str], Run] | None
) -> tuple[ProofOutcome, str, list[Run]]:
    """Return a test's outcome, the reason and the runs. It makes only the runs that it needs."""
    runs = [first := run("on the reviewed content")]
    if first.passed:
        return "not_reproduced", "the test passes on the reviewed content", runs
    if first.gap:
        return "inconclusive", first.gap, runs
    if run_with_fix is None:
        return "inconclusive", "the test fails, but no fix shows that it can pass", runs
    runs.append(second := run("once more"))
    if second.passed:
        return "inconclusive", "the test is flaky: it failed, then passed", runs
    if second.gap:
        return "inconclusive", f"the second time, {second.gap}", runs
    runs.append(fixed := run_with_fix("with the fix"))
    if fixed.gap:
        return "inconclusive", f"with the fix, {fixed.gap}", runs
    if not fixed.passed:
        return "inconclusive", "the test fails both ways, with the fix and without", runs
    return "proved", "the test fails twice, and passes with the fix", runs


def judge_fix(runs: list[Run], has_proof: bool) -> tuple[FixOutcome, str]:
    """Return a fix's outcome and why. `runs` are its proof's test, if any, and the checks."""
    if failed := next((run for run in runs if not run.passed), None):
        return "failed", f"{failed.name}: {failed.gap or f'it exited with {failed.exit_code}'}"
    checks = "the checks pass" if len(runs) > has_proof else "the project has no checks"
    if has_proof:
        return "verified", f"the proof's test passes, and {checks}"
    return "unverified", f"there is no proof to test it, and {checks}"


def replaces(new: Proof, old: Proof | None, by: Actor) -> bool:
    """Whether a new proof replaces the stored one. An agent's must be proved if the old one is.

    Otherwise an agent could ask again until a proof came out badly, and so be rid of it.
    """
    if old is None or old.outcome != "proved" or new.outcome == "proved":
        return True
    return by.kind == "person"
