"""What a review is doing now, and what state it is in."""

import time
from collections.abc import Iterator
from functools import lru_cache

from textual.content import Content

from xreview_tui.core.activity import Activity
from xreview_tui.core.receipts import Usage
from xreview_tui.core.standing import failure_text
from xreview_tui.core.states import RUNNING
from xreview_tui.core.views import ReviewView
from xreview_tui.core.wording import clock_text, counted, short_list, size_text
from xreview_tui.ui.render.blocks import BLANK, Block, Page, labelled, paragraph
from xreview_tui.ui.render.reviews import ReviewRow, glyph, labels_of, state_words
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, dotted, fit, line
from xreview_tui.workflow.watch.timeline import KEPT_STEPS, Load, Timeline

_LABEL = 8
_UNCUT = Content()
_TOOL_WORDS = {"command_execution": "Run", "run_shell_command": "Run"}


def title_block(row: ReviewRow, ticking: bool = False) -> Block:
    view, runtime = row.view, row.runtime
    clock = None
    if ticking and runtime.elapsed_sec is not None and runtime.timeout_sec:
        clock = f"{clock_text(runtime.elapsed_sec)} of {clock_text(runtime.timeout_sec)}"
    title = dotted(
        line(row.name, "bold"),
        line(*state_words(row)),
        clock,
        f"{view.mode_text} by {(row.member or view).reviewer or 'an unknown reviewer'}",
        *(line(label, WARN if label == "same family" else MUTED) for label in labels_of(view)),
        line(view.title, MUTED) if view.title != view.subject else None,
        line(view.subject, MUTED),
    )
    return Block(title, glyph(row).pad_right(1), suffix=_UNCUT)


def trouble_blocks(view: ReviewView) -> Iterator[Block]:
    if view.orphan_reason:
        yield labelled("orphan", view.orphan_reason, f"bold {BAD}")
    if view.damage and view.damage != view.orphan_reason:
        yield labelled("damaged", view.damage, f"bold {BAD}")
    if view.failure:
        yield labelled("failed", failure_text(view.failure), f"bold {BAD}")
        yield labelled("fix", view.failure.hint)


def usage_text(usage: Usage) -> str | None:
    parts = [
        usage.input_tokens is not None and f"{usage.input_tokens:,} tokens in",
        usage.output_tokens is not None and f"{usage.output_tokens:,} out",
        usage.cost_usd is not None and f"${usage.cost_usd:,.2f}",
    ]
    return ", ".join(part for part in parts if part) or None


def _load_text(load: Load | None) -> str | None:
    if load is None:
        return None
    cpu = "?" if load.cpu_percent is None else f"{load.cpu_percent:.0f}%"
    processes = "1 process" if load.processes == 1 else f"{load.processes} processes"
    return f"CPU {cpu}, {size_text(load.memory_bytes)} in {processes}"


def _counters(row: ReviewRow, timeline: Timeline | None) -> Iterator[Block]:
    runtime, progress = row.runtime, row.runtime.progress

    def fact(label: str, text: Content) -> Block:
        return Block(text, fit(line(label, MUTED), _LABEL), suffix=_UNCUT)

    if progress:
        by_name = ", ".join(
            f"{_TOOL_WORDS.get(name, name)} {n}" for name, n in progress.tool_calls_by_name.items()
        )
        denied = f"{'at least ' * progress.denials_lower_bound}{progress.permission_denials} denied"
        retries = line(f"{progress.retries} retried", WARN) if progress.retries else None
        denials = line(denied, WARN if progress.permission_denials else "")
        yield fact("tools", dotted(by_name or "none yet", denials, retries))
    if row.view.changed_files and row.view.on_disk and progress:
        count = f"{len(runtime.files_read)} of {counted(row.view.changed_files, 'changed file')}"
        yield fact("read", dotted(count, line(short_list(list(runtime.files_read), 20), MUTED)))
    if timeline and (used := dotted(_load_text(timeline.load), usage_text(timeline.usage))):
        yield fact("uses", used)


def _duration(seconds: float | None) -> str:
    if seconds is None or not 0 <= seconds < 1e9:
        return ""
    return f"{seconds:.1f}s" if seconds < 60 else clock_text(seconds)


def _time_of_day(at: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(at)) if 0 < at < 1e11 else " " * 8


@lru_cache(maxsize=KEPT_STEPS * 2)
def _step(member: str, step: Activity) -> Block:
    tool = _TOOL_WORDS.get(step.tool, step.tool)
    call = fit(line(tool, "bold"), max(6, min(len(tool), 24))) + line(step.target).pad_left(1)
    ending = line(_duration(step.seconds), MUTED)
    match step.kind:
        case "call" if step.status in ("", "ok"):
            sign, text = ("✓", GOOD) if step.status else ("○", ACCENT), call
        case "call" if step.status == "exit 0":
            sign, text, ending = ("✓", GOOD), call, dotted(line(step.status, MUTED), ending)
        case "call":
            sign, text, ending = ("✗", WARN), call, dotted(line(step.status, WARN), ending)
        case "denial":
            sign, text, ending = ("✗", f"bold {BAD}"), call, line("DENIED", f"bold {BAD}")
        case "retry":
            sign, text = ("◐", WARN), line(step.status, WARN)
            ending = line(f"waits {ending.plain}", WARN) if ending else ending
        case "said":
            silent = "writes its answer" if step.characters else "thinks"
            sign = "·", MUTED
            text = line(step.target.replace("**", ""), "italic") or line(silent, MUTED)
        case "error":
            sign, text = ("!", WARN), line(step.target, WARN)
        case "attempt":
            sign, text = ("▸", ACCENT), line(f"{step.tool} begins: {step.status}", ACCENT)
        case _:
            style = GOOD if step.status == "completed" else BAD
            sign, text = ("▸", style), line(f"{step.tool} ended: {step.status}", style)
    source = fit(line(member, MUTED), 9).pad_right(1) if member else ""
    prefix = Content.assemble((f"{_time_of_day(step.at)} ", MUTED), source, sign, " ")
    is_prose = step.kind in ("said", "error")
    return Block(text, prefix, suffix=None if is_prose else ending.pad_left(1))


def activity_page(row: ReviewRow, timeline: Timeline | None, roomy: bool) -> Page:
    view = row.view
    several = bool(view.members) and row.member is None
    body = [_step(member * several, step) for member, step in timeline.steps] if timeline else []
    if timeline and timeline.problem:
        body.append(paragraph(timeline.problem, BAD))
    if timeline and not body:
        why = "Its activity went with its sandbox." if view.closure else "No activity is recorded."
        body.append(paragraph("No activity yet." if row.state in RUNNING else why, MUTED))
    if row.state == "stuck":
        body.append(paragraph("Its supervisor has the lock, and its heartbeat has stopped.", BAD))
    pinned = [title_block(row, row.state in RUNNING), *_counters(row, timeline), *[BLANK] * roomy]
    return Page([*body, *trouble_blocks(view)], pinned, follows=True)
