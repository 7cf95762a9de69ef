"""What a detached supervisor is handed."""

import msgspec

from xreview_tui.core.family_rule import FamilyRule
from xreview_tui.core.settings import Settings
from xreview_tui.runtime.caller import Caller
from xreview_tui.workflow.prepare.assignments import Assignment


class Job(msgspec.Struct, frozen=True, kw_only=True):
    root: bytes
    home: bytes
    settings: Settings
    caller: Caller
    review_uid: int
    rule: FamilyRule
    assignments: list[Assignment]
    changed: list[str]
    close: bool
    verbose: bool
