"""What an empty control room says."""

from collections.abc import Callable

from textual.content import Content

from xreview_tui.core.results import ReviewerHealth
from xreview_tui.ui.render.blocks import BLANK, Block, Page, labelled, paragraph
from xreview_tui.ui.text import ACCENT, GOOD, MUTED, WARN, dotted, line

_WAYS = {
    "new": "review your uncommitted change, a branch, a commit or a plan",
    "gate": "put the whole task through the gate",
    "help": "see every key",
}


def _health(reviewer: ReviewerHealth) -> Block:
    if reviewer.ready:
        state = dotted(line("✓ ready", GOOD), line(reviewer.family or "", MUTED))
    else:
        state = dotted(line(f"✗ {reviewer.problem}", WARN), line(reviewer.fix or "", MUTED))
    return labelled(reviewer.name, state, "bold")


def welcome_page(key: Callable[[str], str], reviewers: list[ReviewerHealth] | None) -> Page:
    body = [paragraph("Nothing is under review.", "bold"), BLANK]
    body += [labelled(key(name), way, f"bold {ACCENT}", 3) for name, way in _WAYS.items()]
    body += [paragraph("What an agent starts with `xreview start` shows here too.", MUTED), BLANK]
    if reviewers is None:
        return Page([*body, Block(Content.styled("Looking for reviewers…", MUTED))])
    shown = sorted((r for r in reviewers if r.in_ladder or r.ready), key=lambda r: not r.ready)
    return Page([*body, *map(_health, shown)])
