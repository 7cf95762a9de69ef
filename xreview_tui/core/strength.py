"""Whether a model or an effort that was asked for is weaker than the one that is set."""

import re

from xreview_tui.core.families import SIZES, version_of
from xreview_tui.core.family_rule import Reviewer

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def _size(model: str) -> int:
    """Rank a model by the size that its name gives. A higher number is larger."""
    words = set(re.split("[^a-z]+", model.lower()))
    return next((rank for rank, names in enumerate(SIZES) if words & set(names)), len(SIZES))


def _billions(model: str) -> float:
    """Return the billions of parameters in a name such as `gpt-oss-20b`, or 0."""
    found = re.search(r"(\d+(?:\.\d+)?)b\b", model.lower())
    return float(found[1]) if found else 0


def _is_weaker_model(asked: Reviewer, usual: Reviewer) -> bool:
    if asked.model is None or asked.model == usual.model:
        return False
    if billions := _billions(asked.model):  # That compares with another count, and with no name.
        return asked.family != usual.family or not 0 < _billions(usual.model or "") <= billions
    if usual.model is None:  # The CLI's own choice is none of its small models.
        return _size(asked.model) < len(SIZES) - 1
    is_older = () < version_of(asked.model) < version_of(usual.model)  # An alias is the newest.
    return asked.family != usual.family or is_older or _size(asked.model) < _size(usual.model)


def _is_weaker_effort(asked: Reviewer, usual: Reviewer) -> bool:
    if asked.effort == usual.effort:
        return False
    wanted, least = (asked.effort or "").lower(), (usual.effort or "medium").lower()
    return not {wanted, least} <= set(_EFFORTS) or _EFFORTS.index(wanted) < _EFFORTS.index(least)


def weakening(asked: Reviewer, usual: Reviewer) -> str | None:
    """Return the --model or --effort flag that makes `asked` weaker than `usual`, if one does.

    What cannot be compared with the setting counts as weaker.
    """
    if _is_weaker_model(asked, usual):
        return f"--model {asked.model}"
    return f"--effort {asked.effort or 'default'}" if _is_weaker_effort(asked, usual) else None
