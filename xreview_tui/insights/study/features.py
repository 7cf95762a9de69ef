"""What is known of a review before it runs, as counts and fixed words. No text gets through.

The two baselines score a review from that, without a model.
"""

import re
from collections import Counter

from msgspec import Struct

from xreview_tui.insights.runs import LoggedReview
from xreview_tui.insights.turns import TURN_FILE
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.records import stored_diff

STRATA = ("turn without change", "turn with change", "change", "plan", "gate")

# The first match wins; any other file is code. These are not `core.file_kinds`, and must not follow
# it: a change here would alter the scores of a study that is frozen.
_KINDS = {
    "migration": r"(^|/)migrat[^/]*/|\.sql$",
    "dependency": r"(^|/)(requirements[^/]*\.txt|package(-lock)?\.json|pyproject\.toml"
    r"|cargo\.toml|go\.(mod|sum)|gemfile|pom\.xml|[^/]*\.lock)$",
    "build": r"(^|/)(\.github|\.ci)/|(^|/)(dockerfile|makefile|cmakelists\.txt|\.gitlab-ci\.yml)$",
    "documentation": r"\.(md|rst|adoc|txt)$|(^|/)(license|readme|changelog)$",
    "test": r"(^|/)(tests?|spec|__tests__)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$",
    "configuration": r"\.(toml|ya?ml|json|ini|cfg|conf|tf)$",
}
RULE_SKIPS_AT = 0.9

_FAR_REACHING = {"migration", "dependency", "build", "configuration"}


class Features(Struct, frozen=True, kw_only=True):
    stratum: str
    files: dict[str, int]  # changed files, by kind
    withheld_files: int  # changed too, and hidden from the reviewer
    lines_added: int
    lines_removed: int

    @property
    def lines(self) -> int:
        return self.lines_added + self.lines_removed


def kind_of(path: str) -> str:
    return next((kind for kind, names in _KINDS.items() if re.search(names, path.lower())), "code")


def features_of(ctx: Context, review: LoggedReview) -> Features:
    snapshot = ctx.ledger.turns(review.uid)[0].snapshot
    diff, withheld = stored_diff(ctx, snapshot), sum(item.changed for item in snapshot.withheld)
    if review.subject == "plan":
        lines = sum(len(text.splitlines()) for text in diff.values())
        return Features(
            stratum="plan", files={}, withheld_files=0, lines_added=lines, lines_removed=0
        )
    stratum = "gate" if review.mode == "gate" else "change"
    if review.subject == "turn":
        diff.pop(TURN_FILE, None)
        stratum = "turn with change" if diff or withheld else "turn without change"
    hunks = [section.partition("\n@@")[2] for section in diff.values()]
    return Features(
        stratum=stratum,
        files=dict(sorted(Counter(map(kind_of, diff)).items())),
        withheld_files=withheld,
        lines_added=sum(text.count("\n+") for text in hunks),
        lines_removed=sum(text.count("\n-") for text in hunks),
    )


def described(features: Features) -> str:
    """All that the scorer is told about a review."""
    files = ", ".join(f"{count} {kind}" for kind, count in features.files.items())
    return (
        f"Kind of work: {features.stratum}\n"
        f"Files changed: {files or 'none'}\n"
        f"Changed files hidden from the reviewer: {features.withheld_files}\n"
        f"Lines added: {features.lines_added}\n"
        f"Lines removed: {features.lines_removed}"
    )


def activity_score(features: Features) -> float:
    """Score how safe a review is to skip by its size alone: the smaller, the safer."""
    return 1 / (1 + features.lines + sum(features.files.values()) + features.withheld_files)


def rule_score(features: Features) -> float:
    """Score how safe a review is to skip by rule of thumb: empty changes and docs are."""
    kinds = set(features.files)
    if features.stratum in ("plan", "gate") or features.withheld_files or kinds & _FAR_REACHING:
        return 0.0
    if features.stratum == "turn without change":
        return 1.0
    if kinds == {"documentation"}:
        return RULE_SKIPS_AT
    if kinds and "code" not in kinds:
        return 0.7
    return 0.5 if 0 < features.lines <= 10 else 0.2
