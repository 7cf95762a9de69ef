"""What a detached supervisor is handed."""

from typing import Literal

import msgspec

from xreview_tui.core.family_rule import FamilyRule, Reviewer
from xreview_tui.core.settings import Check, Settings
from xreview_tui.runtime.caller import Caller
from xreview_tui.runtime.confinement import Confinement
from xreview_tui.workflow.prepare.assignments import Assignment


class ProofWork(msgspec.Struct, frozen=True, kw_only=True):
    kind: Literal["prove", "fix"]
    candidates: dict[str, list[Reviewer]]  # for each finding's id, whom to ask
    rule: FamilyRule
    confinement: Confinement | None  # None runs nothing: a person will read each answer first
    checks: tuple[Check, ...] = ()


class Job(msgspec.Struct, frozen=True, kw_only=True):
    root: bytes
    home: bytes
    settings: Settings
    caller: Caller
    review_uid: int
    rule: FamilyRule
    assignments: list[Assignment] = []
    changed: list[str] = []
    proofs: ProofWork | None = None
    close: bool
    verbose: bool
