"""A gate's trace from each requirement to its evidence: what it leaves open, and how it reads."""

from collections.abc import Callable, Iterator, Sequence

from xreview_tui.core.answers import Answer, Requirement
from xreview_tui.core.findings import GROUNDED, Citation, place_text
from xreview_tui.core.text import one_line

Cite = Callable[[str | None, int | None, str | None], Citation]


def trace_gaps(answers: Sequence[Answer], cite: Cite, may_be_empty: bool) -> Iterator[str]:
    """Yield lines for `not_assessed`: a missing trace, or each requirement without evidence.

    Where one member of a panel or a split has the evidence, another need not.
    """
    traces = [answer.requirements for answer in answers if answer.requirements is not None]
    if not (any(traces) or (traces and may_be_empty)):
        yield "the requirements: the reviewer traced none to its evidence"
    rows = [row for trace in traces for row in trace]
    met = {row.requirement for row in rows if GROUNDED[cite(row.file, row.line, row.quote).anchor]}
    for name, row in {row.requirement: row for row in rows if row.requirement not in met}.items():
        why = "no line was cited for it"
        if row.file and row.quote:
            why = f"its quote was not found in {one_line(row.file, 200)}"
        yield f"the requirement “{one_line(name, 200)}”: {why}"


def _line(row: Requirement) -> str:
    place = place_text(row.file, row.line) if row.file else "no line cited"
    return one_line(f"- {row.requirement}: {place}; {row.test or 'no test named'}", 1000)


def with_trace(answer: Answer) -> str:
    """Return an answer's message, followed by its trace as a Markdown list."""
    if not answer.requirements:
        return answer.message
    trace = "\n".join(map(_line, answer.requirements))
    return f"{answer.message}\n\nRequirements, as the reviewer traced them:\n\n{trace}"
