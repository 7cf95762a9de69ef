"""The stored records of proofs and fixes. Their rules are in `workflow/proofs/rules/`."""

from typing import Literal

from msgspec import Struct

from xreview_tui.core.actors import Actor

ProofOutcome = Literal["proved", "not_reproduced", "inconclusive", "untestable"]
FixOutcome = Literal["verified", "unverified", "failed"]
RefineOutcome = Literal[
    "passed", "escalated", "no_progress", "regressed", "over_budget", "cancelled", "failed"
]

NOT_RUN = "it has not been run"
SUPERVISOR_DIED = "its supervisor died"  # stored while `refine` runs, and true if it stays
SHELL_CANNOT_RUN = (126, 127)
_KILLED = (-9, 137)  # SIGKILL comes from outside, as when memory runs out.


class Cases(Struct, frozen=True):
    """What a run's JUnit report says of its test cases."""

    passed: int
    skipped: int
    errors: int  # outside a test's body, as when it is loaded or set up
    failed: tuple[str, ...]  # the names of the first few


class Run(Struct, frozen=True):
    """One run of a test or a check, and how it ended."""

    name: str
    command: str
    exit_code: int | None
    output: str = ""
    problem: str = ""  # why it has no exit code
    cases: Cases | None = None

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def result(self) -> str:
        """How it ended, in a few words."""
        if self.exit_code is None:
            return self.problem
        return f"exit {self.exit_code}" if self.exit_code else "passed"

    @property
    def gap(self) -> str | None:
        """Why it neither passed nor failed. None if it did either."""
        if self.exit_code in SHELL_CANNOT_RUN:
            return f"it could not start (exit {self.exit_code})"
        if self.exit_code in _KILLED:
            return "it was killed"
        return self.problem if self.exit_code is None else None


class FileChange(Struct, frozen=True):
    """One file before and after an edit, as hashes of blobs in the ledger.

    They are of the reviewer's copy, masks and all.
    """

    path: str
    before: str | None  # None for a new file
    after: str


class Applied(Struct, frozen=True):
    """What was written into the working tree, so that it can be taken back."""

    at: str
    by: Actor
    changes: tuple[FileChange, ...]
    proof_fix: bool = False  # the reviewer's own fix, which a person adopted
    diff: str = ""  # of that fix, since a later proof may replace it


class Proof(Struct, frozen=True, kw_only=True):
    """A reviewer's test for a finding, its own fix, and what their runs showed."""

    outcome: ProofOutcome
    reason: str = ""
    message: str = ""
    command: str | None = None
    test: tuple[FileChange, ...] = ()
    diff: str = ""
    fix: tuple[FileChange, ...] = ()
    fix_diff: str = ""
    flags: tuple[str, ...] = ()
    by: str
    at: str
    tries: int = 1
    content_digest: str
    confined_by: str | None = None  # None where nothing ran
    runs: tuple[Run, ...] = ()
    introduced: bool | None = None  # True if it passes on the base; a failure there says nothing
    retest: Run | None = None  # the latest run before a verdict
    failing: bool = False  # it is proved, and has not been seen to pass since
    brought: bool = False  # it came with its finding, and nobody asked for it


class Fix(Struct, frozen=True, kw_only=True):
    """The author's patch for a finding, and what its runs showed."""

    outcome: FixOutcome
    reason: str = ""
    message: str = ""
    changes: tuple[FileChange, ...] = ()
    diff: str = ""
    flags: tuple[str, ...] = ()
    by: str
    family: str | None = None
    at: str
    tries: int = 1
    content_digest: str
    confined_by: str | None = None
    runs: tuple[Run, ...] = ()


class Refinement(Struct, frozen=True, kw_only=True):
    """How `refine` ended, and its one patch."""

    outcome: RefineOutcome
    reason: str
    rounds: int
    turn: int  # the number of its last
    changes: tuple[FileChange, ...] = ()
    diff: str = ""
    content_digest: str  # of the working tree with the patch
    fixed: tuple[str, ...] = ()  # the findings that the patch resolves, once it is applied
    applied: Applied | None = None


def is_proof_prompt(version: str) -> bool:
    """Whether a receipt's prompt version is that of a proof or a fix."""
    return version.startswith("proof-")
