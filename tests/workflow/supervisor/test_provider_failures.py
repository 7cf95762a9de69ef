"""The fault matrix's provider failures, replayed from each CLI's recordings."""

import json
from functools import cache

import pytest

from tests.rig.bench import CLIS, FOREVER, columns
from tests.rig.paths import DATA

STREAMS = DATA / "streams"
# The recording for each outcome: one name for all, or one for each of CLIS.
RECORDED = {
    "quota": "quota_subscription quota_subscription quota_403 quota_429 quota_429 quota_402",
    "rate_limited": "rate_limit",
    "not_logged_in": "no_login no_login auth_401 auth_bad_key auth_401 no_login",
    "provider_error": "server_error",
    "context_overflow": "context_too_long",
}


@cache
def recording(cli, name):
    first, more = (json.loads((STREAMS / f"cases{n}.json").read_text()) for n in ("", "-more"))
    (case,) = (c for c in (*first, *more["cases"]) if (c["cli"], c["case"]) == (cli, name))
    return case | {"stdout": (STREAMS / case["stream"]).read_text() if case["stream"] else ""}


def replay(case):
    return [["silent"], ["stdout", case["stdout"]], ["stderr", case["stderr"] or ""]]


@pytest.mark.parametrize("each", columns(CLIS), indirect=True)
@pytest.mark.parametrize("outcome", RECORDED)
@pytest.mark.parametrize("exits_0", [False, True], ids=["its_own_status", "exit_0"])
@pytest.mark.slow
def test_a_failure_in_the_clis_own_words(each, outcome, exits_0):
    names = RECORDED[outcome].split()
    case = recording(each.name, names[CLIS.index(each.name) % len(names)])
    code = 0 if exits_0 else case["exit_code"]
    attempt = each.ends(each.gate([*replay(case), ["exit", code]]), outcome)
    assert attempt["exit_code"] == code
    assert attempt["message"]


@pytest.mark.parametrize("each", ["claude"], indirect=True)
def test_a_cli_that_calls_the_deadlines_signal_a_cancel_has_still_timed_out(each):
    each.ends(
        each.gate([*replay(recording("claude", "sigint")), each.expire(), FOREVER]), "timeout"
    )


@pytest.mark.parametrize("each", ["opencode"], indirect=True)
def test_a_cli_that_would_ask_again_for_ever_is_stopped(each):
    script = [*replay(recording("opencode", "cut_eof_loops")), FOREVER]
    each.ends(each.gate(script), "provider_error")
