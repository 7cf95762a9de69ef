"""Two scores that need no model. Like the model's, higher means safer to skip."""

from xreview_tui.insights.study.features import Features

RULE_SKIPS_AT = 0.9

_FAR_REACHING = {"migration", "dependency", "build", "configuration"}


def activity_score(features: Features) -> float:
    """The less happened, the safer."""
    return 1 / (1 + features.lines + sum(features.files.values()) + features.withheld_files)


def rule_score(features: Features) -> float:
    """What a developer would say: skip turns that change nothing, and documentation."""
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
