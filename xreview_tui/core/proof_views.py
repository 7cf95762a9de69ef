"""Proofs, fixes and patches as every front shows them. These names are a contract too."""

from msgspec import Struct

from xreview_tui.core.actors import Actor
from xreview_tui.core.proofs import NOT_RUN, FixOutcome, ProofOutcome, RefineOutcome, Run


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
    runs: tuple[Run, ...]
    introduced: bool | None  # True if the test passes on the base
    retest: Run | None
    failing: bool
    brought: bool = False  # it came with its finding

    @property
    def unrun(self) -> bool:
        """Whether it waits for a person to read it, since there is no confinement."""
        return self.reason == NOT_RUN

    @property
    def label(self) -> str:
        """Its outcome, in a person's words."""
        if self.outcome == "proved" and not self.failing:
            return "proved, passes now"
        return "not run" if self.unrun else self.outcome.replace("_", " ")

    @property
    def telling_run(self) -> Run | None:
        """The run whose output is worth showing."""
        return self.runs[-1 if self.outcome == "inconclusive" else 0] if self.runs else None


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
    runs: tuple[Run, ...]

    @property
    def unrun(self) -> bool:
        return self.reason == NOT_RUN

    @property
    def label(self) -> str:
        return "not run" if self.unrun else self.outcome

    @property
    def telling_run(self) -> Run | None:
        """The run that failed, whose output is worth showing."""
        return self.runs[-1] if self.runs and self.outcome == "failed" else None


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
    turn: int  # the number of its last
    diff: str
    content_digest: str
    fixed: tuple[str, ...]
    applied: AppliedView | None


class PatchPreview(Struct, frozen=True):
    """What `apply` would write."""

    diff: str
    about: str
    flags: tuple[str, ...] = ()
