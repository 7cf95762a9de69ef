"""Proofs, fixes and patches as every front shows them. Like those of `views.py`, a contract."""

from msgspec import Struct

from xreview_tui.core.actors import Actor
from xreview_tui.core.proofs import FixOutcome, ProofOutcome, RefineOutcome


class RunView(Struct, frozen=True):
    name: str
    command: str
    exit_code: int | None
    output: str
    problem: str  # why it has no exit code

    @property
    def result(self) -> str:
        if self.exit_code is None:
            return self.problem
        return f"exit {self.exit_code}" if self.exit_code else "passed"


class ProofView(Struct, frozen=True, kw_only=True):
    outcome: ProofOutcome
    reason: str
    message: str
    command: str | None
    diff: str  # the test
    fix_diff: str  # the reviewer's own fix, which only shows that the test can pass
    flags: tuple[str, ...]
    by: str
    at: str
    tries: int
    content_digest: str
    confined_by: str | None
    runs: tuple[RunView, ...]
    introduced: bool | None  # True if the test passes on the base
    retest: RunView | None
    failing: bool

    @property
    def label(self) -> str:
        if self.outcome == "proved" and not self.failing:
            return "proved, passes now"
        return self.outcome.replace("_", " ")


class FixView(Struct, frozen=True, kw_only=True):
    outcome: FixOutcome
    reason: str
    message: str
    diff: str
    flags: tuple[str, ...]
    by: str
    at: str
    tries: int
    content_digest: str
    confined_by: str | None
    runs: tuple[RunView, ...]


class AppliedView(Struct, frozen=True):
    at: str
    by: Actor
    files: list[str]
    proof_fix: bool  # a person adopted the reviewer's own fix
    diff: str  # of that fix


class RefinementView(Struct, frozen=True, kw_only=True):
    outcome: RefineOutcome
    reason: str
    rounds: int
    diff: str
    content_digest: str
    fixed: tuple[str, ...]
    applied: AppliedView | None


class PatchPreview(Struct, frozen=True):
    """What `apply` would write."""

    diff: str
    about: str
    flags: tuple[str, ...] = ()
