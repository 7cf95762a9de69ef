"""Reviews and findings as plain text."""

from collections.abc import Iterator, Sequence

from xreview_tui.cli.output import indented
from xreview_tui.cli.render_proofs import evidence_lines, refinement_lines
from xreview_tui.core.diffs import parse
from xreview_tui.core.findings import place_text
from xreview_tui.core.standing import Caveat, failure_text, outcome_words, pass_caveat, round_step
from xreview_tui.core.steps import Step, decisions_text
from xreview_tui.core.text import one_line
from xreview_tui.core.turn_kinds import kind_of
from xreview_tui.core.views import FindingView, ReviewView, RuntimeView
from xreview_tui.core.wording import clock_text, counted, size_text

UNKNOWN = "?"
_GAPS_SHOWN, _GAP_CHARS = 3, 90


def mode_text(view: ReviewView) -> str:
    return view.mode_text + "".join(f" [{label}]" for label in view.labels)


def state_text(view: ReviewView) -> str:
    cause = ""
    if view.failure and view.state in ("failed", "closed"):
        cause = f" ({outcome_words(view.failure.code)})"
    return view.state + cause + (", orphan" if view.orphan else "")


def signals_text(runtime: RuntimeView) -> str:
    """Return the heartbeat, time, tool calls, denials and output size on one line."""
    words, progress = [], runtime.progress
    if runtime.heartbeat_age_sec is not None:
        words.append(f"heartbeat {runtime.heartbeat_age_sec:.1f}s")
    if runtime.elapsed_sec is not None and runtime.timeout_sec:
        words.append(f"{clock_text(runtime.elapsed_sec)} of {clock_text(runtime.timeout_sec)}")
    if progress:
        by_name = ", ".join(f"{name} {n}" for name, n in progress.tool_calls_by_name.items())
        words.append(
            counted(progress.tool_calls_total, "tool call") + (f" ({by_name})" if by_name else "")
        )
        bound = "at least " if progress.denials_lower_bound else ""
        words.append(f"{bound}{progress.permission_denials} denied")
    size = UNKNOWN if runtime.stdout_bytes is None else size_text(runtime.stdout_bytes)
    return ", ".join([*words, f"stdout {size}", *filter(None, [runtime.waiting])])


def status_lines(view: ReviewView, with_gaps: bool = True) -> Iterator[str]:
    """Yield a review's state, signals and verdict, as `status` prints them."""
    yield f"{one_line(view.name)}: {state_text(view)}"
    if view.title and view.title != view.subject:
        yield f"  title: {one_line(view.title)}"
    if view.name != view.review_id:
        yield f"  id: {view.review_id}"
    yield f"  {mode_text(view)}, reviewed by {view.reviewer or UNKNOWN}"
    if view.subject:
        yield f"  subject: {one_line(view.subject)}"
    if view.state != "proposed":
        yield f"  {signals_text(view.runtime)}"
    for member in view.members:
        standing = view.member_verdict(member) or member.outcome or member.state
        yield f"  {member.name}: {standing}, {signals_text(member.runtime)}"
    for label, text in (("orphan", view.orphan_reason), ("damage", view.damage)):
        if text and (label == "orphan" or text != view.orphan_reason):
            yield f"  {label}: {text}"
    yield from verdict_lines(view, with_gaps)


def _gaps_text(view: ReviewView) -> str:
    """Return the first few things that were not assessed, on one line."""
    gaps = [one_line(gap, _GAP_CHARS).rstrip(".") for gap in view.gaps_in_work[:_GAPS_SHOWN]]
    if more := len(view.gaps_in_work) - len(gaps):
        gaps.append(f"and {more:,} more in `xreview show {view.name}`")
    return "; ".join(gaps)


def verdict_lines(view: ReviewView, with_gaps: bool = True) -> Iterator[str]:
    """Yield a review's failure or verdict, with its caveats and any escalation."""
    if view.state == "proposed":
        yield f"Nothing was spent. A person can run `xreview approve {view.name}`."
    if view.failure:
        yield f"failed: {indented(failure_text(view.failure), '  ').strip()}"
        yield f"  {view.failure.hint}"
    if view.verdict and not view.running:
        stale_turn = "" if kind_of(view.turn_kind).gives_verdict else ", from the last round"
        found = (
            f"{view.open_findings} of {counted(len(view.findings), 'finding')} open"
            if view.findings
            else "no findings"
        )
        yield f"verdict: {view.verdict} ({mode_text(view)}{stale_turn}), {found}"
        if caveat := pass_caveat(view):
            yield f"  {_caveat_text(view, caveat)}"
        if view.verdict_reason:
            yield f"  {view.verdict_reason}"
        if view.coverage and view.coverage.unseen:
            yield f"  The reviewer {view.coverage}."
        if with_gaps and view.verdict == "PASS" and view.gaps_in_work:
            yield f"  Not assessed: {_gaps_text(view)}."
    yield from refinement_lines(view)
    if view.escalate_to_user:
        yield "escalate_to_user: true. The reviewer's dispute summary:"
        yield indented(view.dispute_summary or "(none was given)")
        yield f"A person decides: {decisions_text()}."


def _caveat_text(view: ReviewView, caveat: Caveat) -> str:
    if caveat.kind == "stale":
        return f"STALE: {caveat.why}. Run `{round_step(view).command()}`."
    return f"STALE: {caveat.why}." if caveat.kind == "patch" else str(caveat)


def step_lines(steps: Sequence[Step]) -> list[str]:
    """Return the steps as commands under a heading, or nothing if there are none."""
    return ["Next:", *(f"  {step.command()}" for step in steps)] if steps else []


def finding_lines(finding: FindingView, with_source: bool = True) -> Iterator[str]:
    """Yield a finding in full. The first line is its summary."""
    yield f"{finding.id} {finding.severity} {one_line(finding.title, 500)} [{finding.mark_text}]"
    if finding.place:
        yield f"    {one_line(finding.place)}: {finding.anchor_text}"
    for gone in parse(finding.deleted) if with_source else ():
        number = gone.new if gone.sign == "+" else gone.old
        yield f"    {gone.sign} {number:>4} | {gone.text}".rstrip()
    has_excerpt = finding.excerpt and with_source and not finding.deleted
    excerpt = finding.excerpt.split("\n") if has_excerpt else []
    for number, line in enumerate(excerpt, finding.excerpt_start):
        if abs(number - (finding.line or 1)) <= 2:
            yield f"    {'>' if number == finding.line else ' '} {number:>4} | {line}".rstrip()
    yield from (indented(remark) for remark in finding.remarks)
    if len(finding.sources) > 1:
        yield f"    raised by {', '.join(source.member for source in finding.sources)}"
    suggestion = finding.suggestion and f"Suggestion: {finding.suggestion}"
    yield from (indented(text) for text in (finding.explanation, suggestion) if text)
    for said in finding.earlier_rounds:
        yield indented(f"Earlier{f', at {said.place}' if said.place else ''}: {said.explanation}")
        if said.suggestion:
            yield indented(f"Earlier suggestion: {said.suggestion}")
    for exchange in finding.debate:
        yield indented(f"{exchange.by}: {exchange.position}")
        yield indented(f"{exchange.reviewer} ({exchange.status}): {exchange.reply}")
    yield from evidence_lines(finding)
    yield from opinion_lines(finding)
    if finding.stalemate and finding.open:
        yield f"    The debate is over: {finding.stalemate}. Give it a disposition."
    if finding.note or finding.ref:
        why = "; ".join(filter(None, (finding.ref, finding.note)))
        yield indented(f"{finding.mark} by {finding.marked_by}: {why}")


def opinion_lines(finding: FindingView) -> Iterator[str]:
    for opinion in finding.opinions:
        yield indented(f"{opinion.heading}: {opinion.explanation}".removesuffix(": "))


def answer_lines(view: ReviewView, findings: list[FindingView]) -> Iterator[str]:
    """Yield the reviewer's message, these findings, and the unconfirmed ones."""
    if view.message:
        yield from (f"{view.speaker} says:", indented(view.message), "")
    for finding in findings:
        yield from (*finding_lines(finding), "")
    for reported in view.unconfirmed_findings:
        title = one_line(reported.title, 500)
        source = (
            "the second opinion" if kind_of(view.turn_kind).gives_opinions else "a failed attempt"
        )
        yield f"Unconfirmed, from {source}: {reported.severity} {title}"
        place = place_text(reported.file, reported.line)
        yield from (indented(f"{place} {reported.explanation}".strip()), "")


def full_lines(view: ReviewView) -> Iterator[str]:
    """Yield all of a review, as `show` prints it."""
    yield from (*status_lines(view, with_gaps=False), "")
    yield from answer_lines(view, view.findings)
    yield from (f"withheld: {one_line(item.path)} ({item.reason})" for item in view.withheld[:50])
    yield from [f"coverage: {view.coverage}"] if view.coverage else ()
    yield from (f"not assessed: {one_line(gap, 500)}" for gap in view.not_assessed)
    yield from (f"check {check.name}: {check.status}" for check in view.checks)
    yield from (f"note: {one_line(notice, 500)}" for notice in view.notices)
    for attempt in view.attempts:
        models = ", ".join(attempt.models_reported) or "no model id reported"
        who = f"{attempt.reviewer} ({attempt.cli_version}; {models})"
        yield f"turn {attempt.turn}: {who}: {attempt.outcome or 'running'}"
    if view.closure and view.closure.archive:
        yield f"kept at {view.closure.archive}: {one_line(view.closure.reason or '')}"
    elif view.on_disk:
        yield f"workspace: {view.workspace}"
