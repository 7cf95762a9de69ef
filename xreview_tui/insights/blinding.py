"""Taking the names of providers, models and reviewers out of a text."""

import re
from collections.abc import Callable, Iterable

from xreview_tui.core.agents import AGENT_FAMILIES
from xreview_tui.core.families import FAMILIES, SCRIPTED, family_of_model

HIDDEN = "[name]"

# Found inside other words too, as in OpenAIClient. `meta` and `xai` would hit ordinary ones.
_PRODUCTS = ("opencode", "copilot", "chatgpt", "open ai")
_ANYWHERE = {*FAMILIES, *AGENT_FAMILIES, *_PRODUCTS} - {"meta", "xai"}
_WORD = re.compile(r"[A-Za-z]+")
_SHORT = re.compile(r"(?<![A-Za-z0-9])(?:o[1-9]|xAI|Meta AI)(?![A-Za-z0-9])")
# "[name] Code" or "[name]-5.5-mini" would still say who it was.
_SUFFIX = r"code|cli|ai|pro|flash|mini|nano|max|turbo|coder|latest|preview|[kv]?\d\w*(?:\.\d+)*"
_TRAIL = re.compile(rf"\[name\](?:[ /-]?\[name\]|[ -]?(?:{_SUFFIX})(?![a-z]))+", re.IGNORECASE)


def scrubber(names: Iterable[str]) -> Callable[[str, str], str]:
    """Return a function that hides providers, models and `names`, the user's own profiles.

    The result takes a text and the source that it is about. A variable such as `o1` in that
    source keeps its name.
    """
    own = sorted({name for name in names if name}, key=len, reverse=True)
    whole = [rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])" for name in own]
    known = re.compile("|".join([*whole, *sorted(_ANYWHERE, key=len, reverse=True)]), re.IGNORECASE)

    def scrub(text: str, source: str) -> str:
        variables = {word for word in _SHORT.findall(source) if word[0] == "o"}
        text = _WORD.sub(_model_word, known.sub(HIDDEN, text))
        text = _SHORT.sub(lambda word: word[0] if word[0] in variables else HIDDEN, text)
        return _TRAIL.sub(HIDDEN, text)

    return scrub


def _model_word(word: re.Match[str]) -> str:
    return word[0] if family_of_model(word[0]) in (None, SCRIPTED) else HIDDEN
