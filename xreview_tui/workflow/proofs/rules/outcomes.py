"""What the runs of a proof or a fix show.

An exit status shows little: `grep`, a missing import and a coin can all fail and then pass. A proof
takes a test that runs the copy's code, fails because of what that does, and runs to its end and
passes once a fix changes the code. The modules imported here make the runs that check this.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from xreview_tui.core.actors import Actor
from xreview_tui.core.proofs import SHELL_CANNOT_RUN, FixOutcome, Proof, ProofOutcome, Run
from xreview_tui.core.wording import short_list
from xreview_tui.workflow.proofs.rules import bodies, controls, names

Texts = Mapping[str, str]  # by path
COMMAND = ""  # in place of a path, for a run with another command

# Four runs each way leave chance one proof in 256, and the runs with comments one in 1,024.
_REPEATS = 4
_REPEATING_SEC = 20
_AT_THE_END = "with a failing statement at the test's end"


class Doubt(Exception):
    """The runs do not show what they should. Its text says why, and goes back to the model."""


@dataclass
class Trial:
    """The runs of one test, and what could not be checked about it."""

    runner: Callable[[str, Texts], Run]  # runs the test, with these files laid over the copy
    tests: Texts
    clock: Callable[[], float]
    command: str = ""
    brief: str = ""  # what the author was to build
    runs: list[Run] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    def run(self, name: str, files: Texts) -> Run:
        self.runs.append(run := self.runner(name, files))
        return run

    def control(self, name: str, files: Texts, should_pass: bool) -> bool:
        """Make a control run, and return whether it ended as it should."""
        run = self.run(name, files)
        if run.gap and run.exit_code not in SHELL_CANNOT_RUN:  # A fatal line can cause that.
            raise Doubt(f"{name}, {run.gap}")
        if run.passed == should_pass:
            self.runs[-1] = replace(run, output="", cases=None)
        return run.passed == should_pass

    def require_runs_code(self, side: Texts, code: Texts) -> None:
        """Raise Doubt if the test passes when these files stop at their first line.

        A test may expect its program to fail, so an exit with success is tried too.
        """
        if not code:
            return
        for name, quietly in (("a fatal line", False), ("an early exit", True)):
            files = {**side, **controls.stopped(code, quietly)}
            if self.control(f"with {name} in the code", files, False):
                return
        paths = short_list(list(code))
        cause = "it passes with a fatal line there"
        raise Doubt(f"the test does not run {paths}, or expects nothing of it: {cause}")

    def require_no_invented_name(self, before: Texts, after: Texts, code: Texts) -> None:
        """Raise Doubt if the test needs a name that only the fix has, and nothing else asks for.

        Such a name can be changed in both at will. One that the project's code needs cannot.
        """
        test = {**self.tests, COMMAND: self.command}
        shared = names.brought(before, code) & names.words(test.values())
        for name in sorted(shared - names.words([self.brief])):
            in_the_fix = {**after, **names.renamed_in_code(name, code)}
            if self.control(f"with `{name}` renamed in the fix", in_the_fix, True):
                continue
            in_both = names.renamed_throughout(name, {**after, **test})
            if not self.control(f"with `{name}` renamed in the fix and the test", in_both, False):
                raise Doubt(
                    f"the test uses `{name}`, which only its fix provides and the brief does not "
                    "name: test what exists, or run the project's code that needs it"
                )

    def require_real_pass(
        self, side: Texts, passed: Run, failed: Run | None, has_reached_end: bool = False
    ) -> bool:
        """Raise Doubt if a pass is that of a skipped or silenced test. Return if its end was seen.

        `failed` is its run without the fix, and `has_reached_end` is about an earlier pass.
        """
        if cases := passed.cases:
            if cases.failed or cases.errors:
                raise Doubt("the test fails, and its command hides that")
            skipped_before = failed.cases.skipped if failed and failed.cases else cases.skipped
            if not cases.passed or cases.skipped > skipped_before:
                raise Doubt("the test is skipped")
        report = failed.output if failed else ""
        if failed and failed.cases:
            report = "\n".join(failed.cases.failed)
        chosen = bodies.that_failed(self.tests, report)
        if failing := bodies.failing_at_the_end(self.tests, chosen):
            if self.control(_AT_THE_END, {**side, **failing}, False):
                return True
            if has_reached_end or not bodies.may_leave_early(chosen):
                cause = "it passes with a failing statement at its end"
                raise Doubt(f"the test is skipped, cut short or silenced: {cause}")
        self.unchecked.append("that it runs to its end")
        return False

    @property
    def caveats(self) -> list[str]:
        if not self.unchecked:
            return []
        return [f"no control could be built to show {', or '.join(dict.fromkeys(self.unchecked))}"]


@dataclass
class Checked:
    """What the project's checks say about a fix."""

    runs: list[Run] = field(default_factory=list)
    passed: int = 0
    broken: str | None = None  # how the fix breaks one
    silent: list[str] = field(default_factory=list)  # why each of the others says nothing

    def add(self, with_fix: Run, run_without: Callable[[], Run]) -> None:
        """Count a check's run on the fix. Only a doubtful one needs the run without the fix."""
        name, cases = with_fix.name, with_fix.cases
        if with_fix.passed and not (cases and cases.skipped):
            self.runs.append(with_fix)
            self.passed += 1
            return
        without = run_without()
        self.runs += [without, with_fix]
        if with_fix.passed:
            if cases and without.passed and without.cases and cases.skipped > without.cases.skipped:
                self.broken = f"{name} skips tests that it runs without the fix"
            else:
                self.passed += 1
        elif not without.passed:
            why = without.gap or "it fails too"
            self.silent.append(f"{name} says nothing, since without the fix {why}")
        else:
            why = with_fix.gap or f"it exited with {with_fix.exit_code}"
            if cases and cases.failed:
                why = f"it fails {short_list(list(cases.failed))}"
            self.broken = f"{name} passes without the fix, but not with it: {why}"

    def summary(self, if_none: str) -> list[str]:
        if not self.passed:
            return self.silent or [if_none]
        return ["the other checks pass" if self.silent else "the checks pass", *self.silent]


def judge_test(
    trial: Trial, before: Texts, after: Texts, run_checks: Callable[[], Checked]
) -> tuple[ProofOutcome, str]:
    """Return a test's outcome and the reason. It makes only the runs that it needs.

    `before` and `after` are the files that the fix changes. `before` lacks a new one.
    """
    code = {p: new for p, new in after.items() if controls.changes_code(p, before.get(p, ""), new)}
    try:
        began = trial.clock()
        first = trial.run("on the reviewed content", {})
        if first.passed:
            _repeated(trial, began, ("once more", {}, True))
            trial.require_real_pass({}, first, None)
            trial.require_runs_code({}, {path: before[path] for path in code if path in before})
            said = ["the test passes on the reviewed content", *trial.caveats]
            return "not_reproduced", "; ".join(said)
        _require_real_failure(first)
        if not code:
            raise Doubt("the test fails, but no fix that changes code shows that it can pass")
        counts = _require_proof(trial, first, before, after, code)
    except Doubt as doubt:
        return "inconclusive", str(doubt)
    checked = run_checks()
    trial.runs += checked.runs
    if checked.broken:
        return "inconclusive", f"the test contradicts the project's own checks: {checked.broken}"
    return "proved", "; ".join([counts, *checked.summary("no check was run"), *trial.caveats])


def _require_real_failure(run: Run) -> None:
    if run.gap:
        raise Doubt(run.gap)
    if run.cases and not run.cases.failed:
        raise Doubt("the command fails, but no test does: import and call the code inside one")


def _require_proof(trial: Trial, failed: Run, before: Texts, after: Texts, code: Texts) -> str:
    """Raise Doubt unless the fix's code is what makes the test pass. Return how often it ran."""
    began = trial.clock()
    passed = trial.run("with the fix", after)
    if passed.gap:
        raise Doubt(f"with the fix, {passed.gap}")
    if not passed.passed:
        raise Doubt("the test fails both ways, with the fix and without")
    again: tuple[tuple[str, Texts, bool], ...] = (
        ("once more", {}, False),
        ("with the fix, once more", after, True),
    )
    failures = passes = _repeated(trial, began, *again)
    trial.require_runs_code(after, code)
    trial.require_real_pass(after, passed, failed)
    emptied = bodies.emptied(trial.tests)
    if emptied and not trial.control("with the test's body left out", emptied, True):
        raise Doubt("the test fails before its body runs: import and call the code inside it")
    if not (emptied or failed.cases):
        trial.unchecked.append("that it fails after it has been loaded")
    trial.require_no_invented_name(before, after, code)

    old = {path: before[path] for path in after if path in before}
    failures += _with_comments(trial, "with the fix as comments", old, after, False)
    passes += _with_comments(trial, "with the fix, and the old lines as comments", after, old, True)
    return f"the test fails {_times(failures)}, and passes {_times(passes)} with the fix"


def _repeated(trial: Trial, began: float, *again: tuple[str, Texts, bool]) -> int:
    """Raise Doubt if the test is flaky. Return how often it has run on each side.

    `again` has the `control` of each side, and `began` is when the latest run began.
    """
    count, seconds = 1, trial.clock() - began
    while count < _REPEATS and len(again) * count * seconds < _REPEATING_SEC:
        for control in again:
            if not trial.control(*control):
                raise Doubt("the test is flaky: it has both failed and passed on the same code")
            trial.runs.pop()
        count += 1
    return count


def _with_comments(trial: Trial, name: str, side: Texts, other: Texts, should_pass: bool) -> bool:
    """Raise Doubt if the other side's lines, as comments, sway the test. Return whether it ran."""
    files = {**side}
    for path, text in side.items():
        if (commented := controls.with_comments(path, text, other.get(path, ""))) is None:
            trial.unchecked.append(f"that it ignores the text of {path}")
        else:
            files[path] = commented
    if files == side:
        return False
    if not trial.control(name, files, should_pass):
        raise Doubt("a comment changes the test's answer, so it reads the source or is flaky")
    return True


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def why_no_real_pass(trial: Trial, proof: Proof, passed: Run, code: Texts) -> str | None:
    """Return why a proved test's later pass shows nothing, or None if it counts.

    `code` is the present text of the files that the proof's own fix changed.
    """
    has_reached_end = any(run.name == _AT_THE_END and not run.passed for run in proof.runs)
    try:
        if not trial.require_real_pass({}, passed, next(iter(proof.runs), None), has_reached_end):
            trial.require_runs_code({}, code)
    except Doubt as doubt:
        return str(doubt)
    return None


def judge_fix(checked: Checked, trial: Trial | None) -> tuple[FixOutcome, str]:
    """Return the outcome of a fix that has passed its proof's test, if it has one, and why."""
    if checked.broken:
        return "failed", checked.broken
    checks = "; ".join(checked.summary("the project has no checks"))
    if trial is None:
        return "unverified", f"there is no proof to test it, and {checks}"
    return "verified", "; ".join([f"the proof's test passes, and {checks}", *trial.caveats])


def replaces(new: Proof, old: Proof | None, by: Actor) -> bool:
    """Whether a new proof replaces the stored one. An agent's must be proved if the old one is.

    Otherwise an agent could ask again until a proof came out badly, and so be rid of it.
    """
    if old is None or old.outcome != "proved" or new.outcome == "proved":
        return True
    return by.kind == "person"
