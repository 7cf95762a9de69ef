"""The streams recorded from the real CLIs, played through the parsers."""

import json
from datetime import UTC, datetime

from tests.rig.paths import DATA
from xreview_tui.reviewers.claude_stream import ClaudeParser
from xreview_tui.reviewers.codex_stream import CodexParser
from xreview_tui.reviewers.copilot import CopilotParser
from xreview_tui.reviewers.gemini import GeminiParser
from xreview_tui.reviewers.kimi import KimiParser
from xreview_tui.reviewers.opencode import OpenCodeParser
from xreview_tui.runtime.live import LiveState
from xreview_tui.runtime.tally import Tally

STREAMS = DATA / "streams"
NOW = datetime(2026, 12, 25, 8, tzinfo=UTC)
PARSERS = {
    "claude": ClaudeParser,
    "codex": lambda: CodexParser(now=NOW),
    "kimi": KimiParser,
    "gemini": GeminiParser,
    "opencode": OpenCodeParser,
    "copilot": CopilotParser,
}
CASES = {
    f"{case['cli']}/{case['case']}": case
    for case in (
        *json.loads((STREAMS / "cases.json").read_bytes()),
        *json.loads((STREAMS / "cases-more.json").read_bytes())["cases"],
    )
}


def lines_of(stream):
    return [line for line in (STREAMS / stream).read_bytes().split(b"\n") if line] if stream else []


def tallied(cli, lines, stderr="", exit_code=0):
    parser = PARSERS[cli]()
    tally = Tally(
        LiveState(turn=1, reviewer=cli, began=0, timeout_sec=1), "/project", frozenset(), ()
    )
    tally.lines(lines, parser.line)
    tally.take(parser.stderr(stderr))
    tally.take(parser.finish(exit_code, stderr))
    return tally


def played(name):
    case = CASES[name]
    return tallied(case["cli"], lines_of(case["stream"]), case["stderr"], case["exit_code"])
