"""Which figures may be summed, and which may be compared."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from functools import cache
from typing import Literal, TypeVar

from msgspec import Struct

from xreview_tui.core.receipts import Attempt

Evidence = Literal["exploratory", "comparison_eligible"]
Arm = TypeVar("Arm", bound=Hashable)
Case = TypeVar("Case", bound=Hashable)

MIN_REPETITIONS = 3


class Fence(Struct, frozen=True, cache_hash=True):
    """The reviewer, CLI, model, prompt and tools that answered. No figure sums across two."""

    reviewer: str
    cli: str
    cli_version: str | None
    model: str | None
    prompt_version: str
    run_tool: bool = False

    def __str__(self) -> str:
        model = self.model or "model unknown"
        tool = ", run tool" * self.run_tool
        return f"{self.reviewer} [{self.cli_version}, {model}, prompt {self.prompt_version}{tool}]"


_shared = cache(Fence)


def fence_of(attempt: Attempt) -> Fence:
    started, reported = attempt.started, attempt.ended.models_reported if attempt.ended else ()
    model = ", ".join(sorted(reported)) or started.model_requested
    return _shared(
        started.reviewer,
        started.cli,
        started.cli_version,
        model,
        started.prompt_version,
        attempt.had_run_tool,
    )


def fences_text(fences: tuple[Fence, ...]) -> str:
    return " + ".join(map(str, fences))


def evidence(matched: bool, repetitions: int) -> Evidence:
    """Say if a comparison is allowed. `repetitions` is the fewest of any side and case."""
    return "comparison_eligible" if matched and repetitions >= MIN_REPETITIONS else "exploratory"


def evidence_by_arm(runs: Mapping[Arm, Counter[Case]]) -> dict[Arm, Evidence]:
    """Say for each arm if it may be compared: if another ran the same cases, both often enough."""
    fewest = {arm: min(cases.values(), default=0) for arm, cases in runs.items()}
    alike: dict[frozenset[Case], int] = defaultdict(int)
    for arm, cases in runs.items():
        alike[frozenset(cases)] += fewest[arm] >= MIN_REPETITIONS
    return {arm: evidence(alike[frozenset(cases)] > 1, fewest[arm]) for arm, cases in runs.items()}
