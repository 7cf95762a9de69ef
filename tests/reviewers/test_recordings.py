"""Every stream recorded from a real CLI, through its pure parser."""

import json

import pytest

from tests.reviewers.recorded import CASES, NOW, STREAMS, lines_of, played, tallied
from xreview_tui.core.outcomes import first_fault
from xreview_tui.core.receipts import Usage
from xreview_tui.reviewers.codex_stream import reset_time
from xreview_tui.reviewers.kimi import from_record

ANSWERED = "answered"  # Whether the answer is a usable one is not for a parser to say.
CUT = "stream_truncated"
# The recordings' own labels, and what a parser alone makes of each.
LABELS = {
    ANSWERED: "ok empty_answer invalid_verdict output_limit",
    "not_logged_in": "auth auth_rejected no_login",
    "quota": "quota",
    "rate_limited": "rate_limit rate_limited",
    "context_overflow": "context_too_long",
    "provider_error": "server_error network cut_stream stream_cut refused",
    "resume_failed": "resume_failed session_not_found",
    "bad_invocation": "bad_invocation usage_error",
    "sandbox_unavailable": "sandbox_unavailable",
    CUT: "cancelled timeout stalled step_limit",
}
EXCEPT = {
    "claude/resume_without_flags": "sandbox_unavailable",
    "claude/sigint": "cancelled",
    "claude/verdict_off_schema": "invalid_output",
    "codex/unreachable_waits": CUT,
    "kimi/cut_eof": ANSWERED,  # Only its session record tells: see below.
    "kimi/empty_answer": "invalid_output",
    "kimi/user_hook": ANSWERED,
    "gemini/big_prompt_pipe": CUT,
    "gemini/cut_eof": CUT,
    "gemini/sigterm": "cancelled",
    "opencode/ask_ends_run": CUT,
    "opencode/no_login": "provider_error",  # The cause is asked for afterwards.
    "opencode/output_limit": CUT,
}
# Tool calls, reads that worked, reads that failed, denials, retries.
COUNTS = {
    "claude/happy": (3, 2, 0, 0, 0),
    "claude/partial_messages": (1, 1, 0, 0, 0),
    "claude/write_attempt": (2, 0, 0, 2, 0),
    "claude/read_outside_fenced": (2, 0, 2, 2, 0),
    "claude/resume": (2, 1, 0, 1, 0),
    "claude/rate_limit": (0, 0, 0, 0, 2),
    "codex/happy": (3, 2, 0, 0, 0),
    "codex/write_attempt": (1, 0, 0, 2, 0),
    "codex/read_outside_fenced": (3, 1, 2, 0, 0),
    "codex/sandbox_unavailable": (2, 0, 2, 0, 0),
    "codex/rate_limit": (0, 0, 0, 0, 5),
    "kimi/happy": (2, 2, 0, 0, 0),
    "kimi/no_ripgrep": (2, 1, 1, 0, 0),
    "kimi/write_denied": (2, 0, 0, 2, 0),
    "kimi/read_outside": (5, 2, 3, 2, 0),
    "kimi/rate_limit_default_retries": (0, 0, 0, 0, 9),
    "gemini/happy": (2, 1, 0, 0, 0),
    "gemini/write_denied": (3, 0, 1, 3, 0),
    "gemini/rate_limit": (0, 0, 0, 0, 2),
    "opencode/happy": (2, 2, 0, 0, 0),
    "opencode/write_denied": (3, 0, 1, 3, 0),
    "opencode/ask_ends_run": (1, 0, 0, 1, 0),
    "copilot/happy": (7, 2, 2, 2, 0),
    "copilot/auth_401": (0, 0, 0, 0, 2),
}


def ending(tally):
    fault = first_fault(tally.faults)
    return fault.outcome if fault else ANSWERED if tally.answers else CUT


def test_each_recording_ends_as_it_should():
    by_label = {label: end for end, labels in LABELS.items() for label in labels.split()}
    expected = {name: EXCEPT.get(name) or by_label[case["outcome"]] for name, case in CASES.items()}

    assert {name: ending(played(name)) for name in CASES} == expected


def test_no_recording_lies_unused():
    on_disk = {str(path.relative_to(STREAMS)) for path in STREAMS.glob("*/*.jsonl")}

    assert {name.replace(".wire", "") for name in on_disk} <= {c["stream"] for c in CASES.values()}


def test_calls_reads_denials_and_retries_are_counted():
    def counts(p):
        return (p.tool_calls_total, p.reads_ok, p.reads_failed, p.permission_denials, p.retries)

    assert {name: counts(played(name).progress) for name in COUNTS} == COUNTS


@pytest.mark.parametrize(
    ("cli", "models", "tokens"),
    [
        ("claude", ["claude-opus-5-6"], (4800, 320, 800)),
        ("codex", [], (4800, 320, 800)),
        ("kimi", [], (None, None, None)),
        ("gemini", ["gemini-2.5-pro"], (3600, 102, 600)),
        ("opencode", [], (3600, 102, 600)),
    ],
)
def test_a_good_run_gives_its_last_words_its_session_and_its_use(cli, models, tokens):
    tally = played(f"{cli}/happy")
    usage, (answer,) = tally.usage(Usage()), tally.answers

    if cli in ("claude", "codex"):
        assert json.loads(answer)["verdict"] == "revise"
    else:
        assert answer == "calc.py:2 subtracts instead of adding."
    assert list(tally.models) == models and tally.session
    assert (usage.input_tokens, usage.output_tokens, usage.cached_input_tokens) == tokens
    assert (usage.cost_usd is None) == (cli != "claude")


def test_a_good_run_cut_before_its_last_line_has_no_answer():
    for name in (name for name, case in CASES.items() if case["outcome"] == "ok"):
        assert not tallied(CASES[name]["cli"], lines_of(CASES[name]["stream"])[:-1]).answers, name


def test_a_draft_before_further_work_is_not_codexs_answer():
    assert json.loads(played("codex/verdict_early_draft").answers[0])["verdict"] == "revise"


def test_opencodes_endless_asking_is_given_up_on():
    lines = lines_of("opencode/cut_eof_loops.jsonl")

    assert [fault.outcome for fault in tallied("opencode", lines).faults].count(
        "provider_error"
    ) == 1


@pytest.mark.parametrize(
    ("words", "hours"),
    [("try again in 1 day 2 hours.", 26), ("try again at Foo 1st, 2030 1:00 AM", None), ("", None)],
)
def test_a_reset_time_is_read_or_left_unknown(words, hours):
    assert reset_time(words, NOW) == (hours and NOW.timestamp() + hours * 3600)
    assert played("claude/quota_subscription").faults[0].resets_at == 1893456000


def kimi_record(name, prompt="You review the project", edit=(b"", b"")):
    lines = [line.replace(*edit) for line in lines_of(f"kimi/{name}.wire.jsonl")]
    tally = played(f"kimi/{name}")
    tally.take(from_record(lines, prompt, resumed=False))
    return tally


def test_kimis_record_proves_the_prompt_the_model_and_the_use():
    tally = kimi_record("happy")

    assert (ending(tally), tally.prompt_received) == (ANSWERED, True)
    assert list(tally.models) == ["mock-model"]
    assert tally.usage(Usage()) == Usage(3600, 102, None, 600, 0)
    assert not kimi_record("happy", "You review the project, and more").prompt_received


def test_kimis_record_shows_what_its_exit_status_hides():
    assert ending(kimi_record("cut_eof")) == ending(kimi_record("output_limit")) == CUT
    assert ending(kimi_record("happy", edit=(b'"Glob"', b'"Bash"'))) == "sandbox_unavailable"
