"""Who made a model, and whose work a reviewer may judge."""

import re

from xreview_tui.core.agents import AGENT_FAMILIES
from xreview_tui.core.errors import XreviewError

HUMAN = "human"
SCRIPTED = "scripted"

# The first match wins, so a distilled or fine-tuned model counts as its last maker's.
_MODEL_NAMES = {
    SCRIPTED: "scripted",
    "deepseek": "deepseek",
    "anthropic": "claude|opus|opusplan|sonnet|haiku|fable",
    "moonshot": "kimi|moonshot",
    "google": "gemini|gemma|codegemma",
    "openai": r"gpt|chatgpt|codex|o[1-9]",
    "alibaba": "qwen|qwq",
    "mistral": "mistral|mixtral|codestral|devstral|magistral",
    "meta": "llama|codellama",
    "xai": "grok",
    "zhipu": "glm",
    "minimax": "minimax",
}
FAMILIES = tuple(family for family in _MODEL_NAMES if family != SCRIPTED)

# Names that ask the CLI to choose, so that any reported model satisfies them.
_OPEN_REQUESTS = frozenset({"auto", "best", "default", "opusplan"})
# Makers name their smaller models. Any other is of the top size.
SIZES = (("nano", "lite", "tiny"), ("mini", "haiku", "small", "spark", "air"), ("sonnet", "flash"))
_SMALLER = {word for words in SIZES for word in words} - {"sonnet"}  # the usual Claude


def _bare(model: str) -> str:
    """Return a model's name without a gateway in front (`openai/…`) or a `[1m]` behind."""
    return model.lower().rpartition("/")[2].partition("[")[0].removesuffix("-latest")


def family_of_model(model: str) -> str | None:
    """Return the model's maker, such as "anthropic", if its name tells."""
    name = _bare(model)
    for family, words in _MODEL_NAMES.items():
        if re.search(rf"(?<![a-z0-9])(?:{words})(?![a-z])", name):
            return family
    return None


def _words(name: str) -> set[str]:
    return set(re.findall("[a-z]+", name)) - {"preview", "exp"}


def version_of(model: str) -> tuple[int, ...]:
    """Return the version in a model's name, such as (4, 5). Empty if it has none."""
    found = re.search(r"(?<!\d)\d{1,2}(?:[.-]\d{1,2})?(?!\d)", _bare(model))
    return tuple(map(int, re.split("[.-]", found[0]))) if found else ()


def _is_of_line(wanted: str, got: str) -> bool:
    """Whether `got` has every word of the name `wanted`, and is no smaller sibling of it."""
    return _words(wanted) <= _words(got) and not (_words(got) - _words(wanted)) & _SMALLER


def is_upgrade(requested: str, reported: str) -> bool:
    """Whether the reported model is a later version of the requested one's line.

    Providers serve those in place of a model that they retire.
    """
    wanted, got = _bare(requested), _bare(reported)
    return _is_of_line(wanted, got) and version_of(got) > version_of(wanted)


def is_requested_model(requested: str, reported: str) -> bool:
    """Whether the reported model is the requested one, its alias or a dated release of it."""
    wanted, got = _bare(requested), _bare(reported)
    if wanted in _OPEN_REQUESTS:
        return True
    if wanted.replace("-", "").isalpha():
        return _is_of_line(wanted, got)
    return bool(
        re.search(rf"(?:^|\.){re.escape(wanted)}(?:[-@:](?:[\dv][\w:.-]*|preview.*))?$", got)
    )


def author_family(name: str, also: frozenset[str] = frozenset()) -> str:
    """Return the family that an author's name stands for, or refuse an unknown name.

    `also` are the families that the user's profiles state.
    """
    word = name.strip().lower()
    if word in (HUMAN, *FAMILIES, *also):
        return word
    if family := AGENT_FAMILIES.get(word) or family_of_model(word):
        return family
    raise XreviewError(
        "unknown_author",
        f"Unknown author {name!r}.",
        f"Pass --author {'|'.join(AGENT_FAMILIES)}|human, or a family: {', '.join(FAMILIES)}.",
    )


def author_pools(families: list[str]) -> set[str]:
    """Return the allowances that authors of these families draw on themselves."""
    return {agent for agent, family in AGENT_FAMILIES.items() if family in families}
