"""The models that a commit names as its co-authors."""

import re

from xreview_tui.core.families import family_of_model

_MAKERS = {"noreply@anthropic.com": "anthropic", "noreply@openai.com": "openai"}
# A person may be called Claude or Gemma too. A model has no surname, only words like these.
_PRODUCT = re.compile(r"\S+|.*(\d|\b(code|coder|cli|bot|agent|opus|sonnet|haiku)\b).*", re.I)


def coauthor_family(trailer: str) -> str | None:
    """Return the family of the model that a `Co-authored-by` value names. None for a person."""
    name, _, address = (part.strip(" >") for part in trailer.partition("<"))
    is_model = _PRODUCT.fullmatch(name) is not None
    return (is_model and family_of_model(name)) or _MAKERS.get(address.lower())
