"""Names that a person can say: a title for what the work is, and a handle to type."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import count

from xreview_tui.core.redaction import redact
from xreview_tui.core.reviews import Brief, Review, Scope
from xreview_tui.core.text import one_line
from xreview_tui.core.wording import capitalised

_MAX_TITLE, _MAX_WORD = 60, 12
_SAYS_NOTHING = r"main|master|trunk|dev|develop|\(.*|"
_FILLER = (
    r"an|the|to|of|in|on|for|and|with|adds?|fix(es)?|make|use|update|support|implement"
    r"|feat(ure)?|chore|wip|src|lib|py"
)


def _from_brief(brief: Brief) -> str:
    """Return the first sentence of the brief's task or goal, as a title."""
    # Redacted before it is cut, since half a token no longer looks like one.
    first_line = redact(brief.task or brief.goal or "").strip().partition("\n")[0].lstrip("# ")
    return one_line(re.split(r"(?<=\w\w)[.!?](?: |$)", first_line)[0], _MAX_TITLE)


def _from_branch(branch: str) -> str:
    """Return a branch's name as a title, or "" for one such as `main` that says nothing."""
    if re.fullmatch(_SAYS_NOTHING, branch):
        return ""
    return capitalised(one_line(re.sub(r"[-_]+", " ", branch.rpartition("/")[2]), _MAX_TITLE))


def _from_change(diff: dict[str, str]) -> str:
    """Return a title that names the file which changed most."""
    if not diff:
        return ""
    name = max(diff, key=lambda path: len(diff[path])).rpartition("/")[2]
    return one_line(name, 40) + (f" and {len(diff) - 1:,} more" if len(diff) > 1 else "")


def review_title(brief: Brief, scope: Scope, branch: str, diff: dict[str, str]) -> str:
    """Return a title from the brief, or else the branch, the change or the scope."""
    is_the_branchs = scope.whole or scope.kind == "staged"
    return (
        _from_brief(brief)
        or _from_branch(branch if is_the_branchs else scope.branch or "")
        or _from_change({} if scope.plan else diff)
        or one_line(str(scope), _MAX_TITLE)
    )


def task_title(branch: str, reviews: Sequence[Review]) -> str:
    """Return a title from the latest brief, or else the branch. `reviews` are oldest first."""
    latest_first = reviews[::-1]
    titles = [
        *(_from_brief(review.request.brief) for review in latest_first),
        _from_branch(branch),
        *(review.title for review in latest_first if review.scope.whole),
    ]
    return next(filter(None, titles), f"Work on {one_line(branch, _MAX_TITLE)}")


def new_handle(title: str, is_taken: Callable[[str], bool]) -> str:
    """Make a handle of the title's first telling word and the lowest free number."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    telling = (word for word in re.findall(r"[a-z]{2,}", plain) if not re.fullmatch(_FILLER, word))
    word = next(telling, "review")[:_MAX_WORD]
    return next(handle for number in count(1) if not is_taken(handle := f"{word}-{number}"))
