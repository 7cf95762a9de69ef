"""The filter of the findings pane: words, each of which must match."""

import re
from collections.abc import Callable, Mapping

from xreview_tui.core.views import FindingView

_FIELDS: dict[str, Callable[[FindingView], str]] = {
    "severity": lambda f: f.severity,
    "mark": lambda f: f.mark_text,
    "reviewer": lambda f: " ".join([f.raised_by, *(source.reviewer for source in f.sources)]),
    "file": lambda f: f.place,
    "review": lambda f: f.review_id,
    "proof": lambda f: f.proof.outcome if f.proof else "",
    "fix": lambda f: f.fix.outcome if f.fix else "",
}
# As parts of a word, `agree` would also find `disagree`.
_FROM_THE_START = ("severity", "mark", "proof", "fix")
HELP = (
    "Every word must match. A plain word is looked for everywhere.\n"
    "severity:block,warn  mark:open  reviewer:codex  file:auth/  review:HANDLE\n"
    "proof:proved  fix:verified"
)


def _everything(finding: FindingView) -> str:
    fields = (read(finding) for read in _FIELDS.values())
    return " ".join([finding.id, finding.title, finding.explanation, finding.note or "", *fields])


def _test(word: str) -> Callable[[FindingView], bool]:
    name, _, values = word.partition(":")
    if name not in _FIELDS or not values:
        return lambda finding: word in _everything(finding).casefold()
    read, wanted = _FIELDS[name], [value for value in values.split(",") if value]
    if name in _FROM_THE_START:
        return lambda f: any(w.startswith(tuple(wanted)) for w in read(f).casefold().split())
    return lambda finding: any(value in read(finding).casefold() for value in wanted)


def filtered(
    findings: list[FindingView], query: str, handles: Mapping[str, str]
) -> list[FindingView]:
    ids = {handle.casefold(): name.casefold() for name, handle in handles.items()}
    words = re.sub(r"[^\s:,]+", lambda word: ids.get(word[0], word[0]), query.casefold()).split()
    for test in map(_test, words):
        findings = [finding for finding in findings if test(finding)]
    return findings
