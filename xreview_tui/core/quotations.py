"""Taking the user's private requests out of a reviewer's answer, which goes into reports."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache, partial

from msgspec.structs import replace

from xreview_tui.core.answers import Answer, Proposal

_RUN = 6  # Fewer words in a row are as likely to be the reviewer's own.
_SHORTEST = 20  # in characters, for a request of fewer words
_WORD = re.compile(r"\w+")
_OMITTED = "[the developer's request]"


def unquoted(text: str, requests: Collection[str]) -> str:
    """Return the text with each run of words that it copied from a request replaced."""
    if not (runs := _runs(tuple(requests))):
        return text
    found = list(_WORD.finditer(text))
    words = [word[0].lower() for word in found]
    copied = {
        at + step
        for width in {len(run) for run in runs}
        for at in range(len(words) - width + 1)
        if tuple(words[at : at + width]) in runs
        for step in range(width)
    }
    pieces, done = [], 0
    for at in sorted(copied):
        if at - 1 not in copied:
            pieces += [text[done : found[at].start()], _OMITTED]
        done = found[at].end()
    return "".join([*pieces, text[done:]])


@lru_cache(maxsize=1)
def _runs(requests: tuple[str, ...]) -> set[tuple[str, ...]]:
    runs: set[tuple[str, ...]] = set()
    for request in requests:
        if len(request) >= _SHORTEST and (words := _WORD.findall(request.lower())):
            width = min(_RUN, len(words))
            runs.update(tuple(words[at : at + width]) for at in range(len(words) - width + 1))
    return runs


def without_quotes(answer: Answer, requests: Collection[str]) -> Answer:
    """Return the answer with its prose `unquoted`. A finding's `quote` is code, and stays."""
    cleaned = partial(unquoted, requests=requests)
    findings = [
        replace(
            one,
            title=cleaned(one.title),
            explanation=cleaned(one.explanation),
            suggestion=one.suggestion and cleaned(one.suggestion),
            proof=one.proof and _with_clean_test(one.proof, cleaned),
        )
        for one in answer.findings
    ]
    trace = answer.requirements and tuple(
        replace(one, requirement=cleaned(one.requirement), test=one.test and cleaned(one.test))
        for one in answer.requirements
    )
    return replace(
        answer,
        requirements=trace,
        message=cleaned(answer.message),
        findings=tuple(findings),
        dispute_summary=answer.dispute_summary and cleaned(answer.dispute_summary),
        not_assessed=tuple(map(cleaned, answer.not_assessed)),
    )


def _with_clean_test(proof: Proposal, cleaned: Callable[[str], str]) -> Proposal:
    """Clean a proof's test, whose comments may well say what was asked for."""
    return replace(proof, test=tuple(replace(edit, new=cleaned(edit.new)) for edit in proof.test))
