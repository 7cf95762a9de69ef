"""What a review would send, for the form that starts it and for a proposal."""

from textual.content import Content

from xreview_tui.core.logins import payments_text
from xreview_tui.core.results import Preview
from xreview_tui.core.reviews import Request
from xreview_tui.core.wording import counted, short_list, size_text
from xreview_tui.ui.render.blocks import labelled
from xreview_tui.ui.text import ACCENT, GOOD, WARN, dotted, line, prose

_WIDTH = 69  # what the narrowest dialog has room for


def preview_lines(preview: Preview) -> list[Content]:
    def fact(label: str, *parts: Content | str | None) -> Content:
        return Content("\n").join(labelled(label, dotted(*parts), width=9).lines(_WIDTH))

    withheld = short_list([*map(str, preview.withheld)], 20)
    changed = [change["path"] for change in preview.changes]
    fallbacks = f"then {', '.join(preview.fallbacks)}" if preview.fallbacks else None
    weight = line("counts for completion", GOOD) if preview.counts_for_completion else preview.mode
    size = f"{counted(preview.files, 'file')}, {size_text(preview.bytes)}"
    return [
        fact("Sends", line(preview.subject, "bold"), weight),
        fact("To", line(preview.reviewer, "bold"), preview.why, fallbacks),
        *([fact("Members", short_list(preview.members))] if len(preview.members) > 1 else []),
        fact("Paid", payments_text(preview.paid_by)),
        fact("Snapshot", size, f"a prompt of {preview.prompt_chars:,} characters"),
        fact("Changed", f"{len(changed)}: {short_list(changed, 6)}" if changed else "nothing"),
        fact("Withheld", line(withheld, WARN, 2000) if withheld else "nothing"),
        *(line(notice, WARN, 1000) for notice in preview.notices),
    ]


def proposal_lines(preview: Preview, request: Request) -> list[Content]:
    """Lists what approving would send, and every command of the agent's that it would run."""
    runs = [prose(f"Runs     $ {command}", ACCENT, 10**6) for command in request.checks]
    if request.trust_checks:
        runs.append(line("It runs the project's checks, whether or not you trust them.", WARN))
    return [*preview_lines(preview), *runs]
