"""The reviewed diff, with each finding pinned under its line."""

import re
from collections import defaultdict
from collections.abc import Iterator

from textual.content import Content

from xreview_tui.core.text import counted, short_list
from xreview_tui.core.views import FindingView
from xreview_tui.ui.render.blocks import BLANK, Block, Page, paragraph
from xreview_tui.ui.render.findings import mark_tag, severity_tag
from xreview_tui.ui.render.source import numbered
from xreview_tui.ui.text import ACCENT, BAD, GOOD, MUTED, WARN, dotted, line, prose

_MAX_LINES = 20_000
_MAX_LINE = 1000
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
_STYLES = {"+": GOOD, "-": BAD, "\\": MUTED}
_WORTH_SHOWING = ("Binary", "rename", "new file", "deleted file", "old mode", "new mode")
_DIGITS = 4
_HANG = numbered(None, _DIGITS)


def _pin(finding: FindingView, note: str | None = None) -> Block:
    flagged = line(finding.anchor_text, BAD) if finding.grounded is False else None
    text = dotted(line(finding.title, "bold"), mark_tag(finding), flagged, line(note or "", MUTED))
    prefix = Content.assemble(
        ("     ◆ ", ACCENT), line(finding.id, "bold", 12), " ", severity_tag(finding.severity), " "
    )
    return Block(text, prefix, anchor=finding.key)


def _file(path: str, section: str, findings: list[FindingView]) -> Iterator[Block]:
    pins: dict[int | None, list[FindingView]] = defaultdict(list)
    for finding in findings:
        pins[None if finding.anchor == "removed" else finding.line].append(finding)
    lines = section.removesuffix("\n").split("\n")
    is_diff = section.startswith("diff --git")  # A plan is stored as its text.
    number, body = None if is_diff else 1, []
    for text in lines[:_MAX_LINES]:
        if is_diff and (hunk := _HUNK.match(text)):
            number = int(hunk[1])
            body.append(Block(line(text, MUTED), _HANG))
        elif number is None:
            body += [Block(line(text, MUTED), _HANG)] if text.startswith(_WORTH_SHOWING) else []
        else:
            sign = text[:1] if is_diff else " "
            code = prose(text.removesuffix("\r"), _STYLES.get(sign, ""), _MAX_LINE)
            is_there = sign not in ("-", "\\")
            here = pins.pop(number, []) if is_there else []
            body.append(Block(code, numbered(number * is_there, _DIGITS, bool(here)), _HANG))
            body += map(_pin, here)
            number += is_there
    yield Block(line(path, f"bold {ACCENT}", 1000))
    yield from (
        _pin(f, f"{f.place}, not a line shown here") for rest in pins.values() for f in rest
    )
    yield from body
    if len(lines) > _MAX_LINES:
        yield paragraph(f"{counted(len(lines) - _MAX_LINES, 'more line')} not shown.", WARN)
    yield BLANK


def diff_page(diff: dict[str, str], findings: list[FindingView]) -> Page:
    by_file: dict[str | None, list[FindingView]] = defaultdict(list)
    for finding in findings:
        by_file[finding.file].append(finding)
    body: list[Block] = []
    left_out = []
    for path, section in diff.items():
        if len(body) > _MAX_LINES and path not in by_file:
            left_out.append(path)
        else:
            body += _file(path, section, by_file.pop(path, []))
    if left_out:
        body += [paragraph(f"Too long to show here: {short_list(left_out, 50)}.", WARN), BLANK]
    if not diff:
        body += [paragraph("This review was given no diff.", MUTED), BLANK]
    if by_file:
        body.append(Block(line("Outside the diff", f"bold {ACCENT}")))
        body += [_pin(finding, finding.place) for rest in by_file.values() for finding in rest]
    return Page(body)
