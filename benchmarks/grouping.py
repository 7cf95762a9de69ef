"""How well a panel groups real findings: python -m benchmarks.grouping PATH

PATH is JSON Lines, one pull request a line: {"source", "findings": [...]}. A finding has `tool` and
`text`, and either `defects`, the known defects that it describes, or `file`, `line` and `end`.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

from xreview_tui.core.grouping import Claim, group, words_of

Finding = dict[str, Any]
NEAR_LINES = 30


def _pairs(findings: list[Finding], size: int) -> Iterator[tuple[Finding, Finding, bool]]:
    """In every panel of this size: each pair from two tools, and whether it was grouped."""
    tools = sorted({finding["tool"] for finding in findings})
    claims = [
        Claim(f["tool"], words_of(f["text"]), f.get("file"), f.get("line"), f.get("end"))
        for f in findings
    ]
    for panel in combinations(tools, size):
        own = [index for index, claim in enumerate(claims) if claim.by in panel]
        groups = group([claims[index] for index in own])
        place = {own[at]: number for number, members in enumerate(groups) for at in members}
        for a, b in combinations(own, 2):
            if claims[a].by != claims[b].by:
                yield findings[a], findings[b], place[a] == place[b]


def _scores(requests: list[list[Finding]], size: int) -> str:
    seen = Counter(
        (bool({*a["defects"]} & {*b["defects"]}), grouped)
        for findings in requests
        for a, b, grouped in _pairs([f for f in findings if "defects" in f], size)
        if a["defects"] and b["defects"]
    )
    right, same = seen[True, True], seen[True, True] + seen[True, False]
    precision = right / (right + seen[False, True])
    return f"precision {precision:.3f}, recall {right / same:.3f}, of {same:,} pairs that are one"


def main(path: str) -> None:
    requests = [json.loads(line)["findings"] for line in Path(path).read_text("utf-8").splitlines()]
    labelled = [findings for findings in requests if "defects" in findings[0]]
    print("panels of two:", _scores(labelled, 2))
    print("  the half that chose the constants:", _scores(labelled[::2], 2))
    print("  the half that was held out:", _scores(labelled[1::2], 2))
    print("panels of three:", _scores(labelled, 3))
    near = [
        grouped
        for findings in requests
        for a, b, grouped in _pairs([f for f in findings if "file" in f], 2)
        if a["file"] == b["file"] and abs(a["line"] - b["line"]) <= NEAR_LINES
    ]
    print(f"unlabelled neighbours within {NEAR_LINES} lines: {sum(near)} of {len(near)} grouped")


if __name__ == "__main__":
    main(*sys.argv[1:])
