"""What a detached supervisor is handed."""

import msgspec

from xreview_tui.core.family_rule import FamilyRule, Reviewer
from xreview_tui.core.settings import Check, Settings
from xreview_tui.runtime.caller import Caller
from xreview_tui.runtime.confinement import Confinement
from xreview_tui.workflow.prepare.assignments import Assignment


class ProofWork(msgspec.Struct, frozen=True, kw_only=True):
    """How the edits that a turn brings are to be run."""

    confinement: Confinement | None  # None runs nothing: a person will read each answer first
    checks: tuple[Check, ...] = ()


class Job(msgspec.Struct, frozen=True, kw_only=True):
    """One turn to run, with the caller's settings and identity."""

    root: bytes
    home: bytes
    settings: Settings
    caller: Caller
    review_uid: int
    rule: FamilyRule
    candidates: dict[str, list[Reviewer]]  # for each member, whom to try in order
    assignments: list[Assignment]
    changed: list[str]
    proofs: ProofWork | None = None
    close: bool
    verbose: bool
