"""Which reviewers may judge a piece of work, and in what order."""

from msgspec import Struct, field

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.families import (
    SCRIPTED,
    author_pools,
    family_of_model,
    is_requested_model,
    is_upgrade,
)
from xreview_tui.core.logins import PaidBy
from xreview_tui.core.outcomes import Fault


class Reviewer(Struct, frozen=True, kw_only=True):
    """A reviewer's profile, with every default resolved."""

    name: str
    cli: str
    command: tuple[str, ...]
    model: str | None = None
    effort: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    family: str | None = None
    family_stated: bool = False  # by its profile, or by a CLI and endpoint that serve no other
    pool: str
    login: PaidBy | None = None  # as its profile chooses
    paid_by: PaidBy | None = None
    login_notice: str | None = None


class FamilyRule(Struct, frozen=True):
    """Which families may not review the work, and how strictly that applies."""

    barred: tuple[str, ...]
    gate: bool
    allow_same_family: bool = False
    demo: bool = False

    def is_same_family(self, reviewer: Reviewer) -> bool:
        """Whether the reviewer shares an author's family or allowance."""
        return reviewer.family in self.barred or reviewer.pool in author_pools(list(self.barred))


def objection(reviewer: Reviewer, rule: FamilyRule) -> XreviewError | None:
    """Return why this reviewer may not be launched on this work, or None if it may."""
    if rule.gate and reviewer.family is None:
        return XreviewError(
            "unknown_family",
            f"The family of {reviewer.name}'s model is unknown, so it cannot review for a gate.",
            f"State it: xreview config set profiles.{reviewer.name}.family FAMILY",
        )
    if rule.is_same_family(reviewer) and (rule.gate or not rule.allow_same_family):
        shared = f"family ({reviewer.family})"
        if reviewer.family not in rule.barred:
            shared = f"pool ({reviewer.pool})"
        offer = (
            "A gate needs another family; a person can run `xreview override --reason TEXT`."
            if rule.gate
            else "Use another family, or --allow-same-family for a labelled advisory review."
        )
        if len(rule.barred) > 1:
            offer = (
                f"This task has work by {' and '.join(rule.barred)}. Use a reviewer of a third "
                "family (see `xreview doctor`). Or have each commit reviewed by the other, with "
                "`xreview start --commit REF --author WHO`; a person can then run "
                "`xreview override --reason TEXT`. If an author is wrong, a person can name the "
                "right one with `xreview finish --author WHO`."
            )
        return XreviewError("same_family", f"{reviewer.name} shares the author's {shared}.", offer)
    if rule.gate and reviewer.family == SCRIPTED and not rule.demo:
        return XreviewError(
            "scripted_reviewer",
            f"{reviewer.name} is scripted, and reviews for a gate only in the demo.",
            "Use a real reviewer.",
        )
    return None


def model_faults(reviewer: Reviewer, reported: list[str], rule: FamilyRule) -> list[Fault]:
    """Return what is wrong with the models that really answered, by the rule and the request."""
    faults, asked = [], reviewer.model
    is_allowed = rule.allow_same_family and not rule.gate and rule.is_same_family(reviewer)
    for model in reported:
        family = family_of_model(model)
        is_known = reviewer.family_stated or (asked and is_requested_model(asked, model))
        if family in rule.barred and not is_allowed:
            faults.append(Fault("same_family", f"{model} is of the author's family ({family})"))
        elif rule.gate and family == SCRIPTED and not rule.demo:
            faults.append(Fault("model_mismatch", "a scripted reviewer cannot review for a gate"))
        elif rule.gate and family is None and not is_known:
            faults.append(Fault("model_mismatch", f"the family of {model} is unknown"))
    if asked and _replacements(asked, reported) and not upgrade_notice(reviewer, reported):
        faults.append(Fault("model_mismatch", f"asked for {asked}, got {', '.join(reported)}"))
    return faults


def _replacements(asked: str, reported: list[str]) -> list[str]:
    """Return the reported models, if none of them is the one that was asked for."""
    return [] if any(is_requested_model(asked, model) for model in reported) else reported


def upgrade_notice(reviewer: Reviewer, reported: list[str]) -> str | None:
    """Return a notice if a later version ran in place of the model that was asked for."""
    asked = reviewer.model or ""
    later = [
        model for model in _replacements(asked, reported) if asked and is_upgrade(asked, model)
    ]
    return f"{reviewer.name} was asked for {asked}, and ran {later[0]}." if later else None
