"""The fault matrix: each row, for every reviewer."""

import json
import signal

import pytest

from tests.rig.bench import CLIS, FOREVER, NO_GRACE, PASS, READ, child, columns
from tests.rig.scripts import answer, finding

with_tools = pytest.mark.parametrize("each", columns(CLIS), indirect=True)
WHOLE = json.dumps(answer("PASS"))


def rows(**table):
    return pytest.mark.parametrize(("script", "outcome"), table.values(), ids=table)


# Input


@pytest.mark.parametrize("taken", [0, 150_000, 299_900], ids=["start", "middle", "near_the_end"])
@pytest.mark.slow
def test_a_pass_from_a_reader_that_stopped_in_a_long_prompt(each, taken):
    script = [["stdin", taken], READ, PASS]
    result = each.gate(script, "--question-file", "-", stdin="why? " * 60_000)
    attempt = each.ends(result, "input_incomplete")
    assert attempt["prompt_bytes"] > 300_000
    assert (attempt["input_complete"], attempt["output_valid"]) == (False, True)


def test_a_pass_from_a_reader_that_stopped_in_a_prompt_that_fits_the_pipe(each):
    attempt = each.ends(each.gate([["stdin", 100], READ, PASS]), "input_incomplete")
    assert attempt["prompt_bytes"] < 16_000


def test_a_long_prompt_arrives_whole_while_stderr_is_flooded_first(each):
    question = "why? " * 60_000 + "THE END"
    script = [["before", "raw('noise\\n', 2, 40_000)"], READ, PASS]
    attempt = each.ends(each.gate(script, "--question-file", "-", stdin=question), "completed")
    (call,) = each.reviewer.calls
    assert question in call["prompt"]
    assert attempt["input_complete"]
    assert len(" ".join(call["argv"])) < 10_000


# Endings


@rows(
    pass_then_exit_1=([READ, PASS, ["exit", 1]], "nonzero_exit"),
    pass_then_a_signal=([READ, PASS, ["signal", signal.SIGKILL]], "nonzero_exit"),
    empty_answer=([READ, ["answer", ""]], "invalid_output"),
    cut_json=([READ, ["answer", WHOLE[:-20]]], "invalid_output"),
    prose=([READ, ["answer", "Looks good to me."]], "invalid_output"),
    two_answers=([READ, ["answer", json.dumps(answer("FAIL"))], PASS], "invalid_output"),
)
@pytest.mark.slow
def test_an_ending_that_is_not_clean(each, script, outcome):
    each.ends(each.gate(script), outcome)


def ends_truncated(each, script):
    # Kimi names its session last, and only that session's record proves its input.
    outcome = "input_incomplete" if each.name == "kimi" else "stream_truncated"
    attempt = each.ends(each.gate(script), outcome)
    assert "stream_truncated" in [fault["outcome"] for fault in attempt["faults"]]


@with_tools
def test_exit_0_with_no_terminal_event(each):
    ends_truncated(each, [READ])


@with_tools
def test_a_terminal_event_that_is_cut(each):
    keep = "lines, whole, raw = [], raw, lambda text: lines.append(text)"
    script = [READ, ["python", keep], PASS, ["python", "whole(''.join(lines)[:-10])"]]
    ends_truncated(each, script)


def test_a_good_review_that_talks_about_failures_stays_good(each):
    words = "Error: 401, not logged in; 429 rate limit; you hit your usage limit; context window"
    script = [READ, ["answer", answer("PASS", finding(words, "INFO"), message=words)]]
    each.ends(each.gate(script), "completed")


# Cancels and deadlines


def test_a_cancel_before_the_launch(each):
    each.nursery.inject("""
from xreview_tui.workflow.supervisor import conversation
real = conversation.run_attempt
conversation.run_attempt = lambda stage, ask: stage.run.request_cancel() or real(stage, ask)
""")
    assert each.ends(each.gate([READ, PASS]), "cancelled")["termination"] == "not_started"
    assert each.reviewer.calls == []


def test_a_cancel_in_mid_run(each):
    each.held()
    assert each.project.json("cancel", "r")["state"] == "failed"
    assert each.ends(each.wait(), "cancelled")["termination"] == "cancel"


def test_a_cancel_while_the_processes_are_reaped(each):
    each.nursery.inject("""
from xreview_tui.runtime.processes import ProcessTree
real = ProcessTree.end
ProcessTree.end = lambda tree, grace: signal.raise_signal(signal.SIGTERM) or real(tree, grace)
""")
    attempt = each.ends(each.gate([READ, PASS]), "cancelled")
    assert (attempt["exit_code"], attempt["output_valid"]) == (0, True)


def test_an_exit_that_falls_on_the_deadline_counts(each):
    flag = str(each.project.rig / "leaving")
    each.nursery.inject(f"""
import itertools, time
from xreview_tui.runtime import agent_process, identity
looks = itertools.count()
def clock():
    if not next(looks) or not os.path.islink({flag!r}):
        return time.monotonic()
    pid = int(os.readlink({flag!r}))
    os.kill(pid, signal.SIGUSR1)
    while identity.identify(pid):
        time.sleep(0.001)
    return time.monotonic() + 1e6
agent_process.deadline_clock = clock
""")
    leave = f"""
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
os.symlink(str(os.getpid()), {flag!r})
signal.sigwait([signal.SIGUSR1])
"""
    attempt = each.ends(each.gate([READ, PASS, ["python", leave]]), "completed")
    assert attempt["deadline_hit"] is False


def test_a_pass_and_exit_0_that_come_after_the_deadline(each):
    leave = ["python", "signal.signal(signal.SIGTERM, lambda *_: os._exit(0))"]
    attempt = each.ends(each.gate([READ, PASS, leave, each.expire(), FOREVER]), "timeout")
    assert attempt["deadline_hit"] is True


# Processes


def test_a_reviewer_and_a_child_that_ignore_sigterm(each):
    each.nursery.inject(NO_GRACE)
    result = each.gate([["ignore_term"], child(), each.expire(), FOREVER])
    assert each.ends(result, "timeout")["exit_code"] == -signal.SIGKILL


@pytest.mark.parametrize("detached", [False, True], ids=["keeps_the_pipes", "leaves_the_group"])
@pytest.mark.slow
def test_a_grandchild_that_outlives_the_reviewer(each, detached):
    each.nursery.inject(NO_GRACE)
    each.ends(each.gate([["ignore_term"], child(detached), READ, PASS]), "completed")


# Streams


@rows(
    stderr_flood=([["stderr", "warning: " + "x" * 90 + "\n", 30_000], READ, PASS], "completed"),
    line_of_20_mb=([["stdout", "x", 20_000_000], ["stdout", "\n"], READ, PASS], "completed"),
    not_utf_8=([["stdout", "\udcff\udcfe\n"], ["stderr", "\udcff\n"], READ, PASS], "completed"),
    not_json=([["stdout", "Update available!\n\n[1, 2]\n{oops\nnull\n"], READ, PASS], "completed"),
    unknown_events=([["stdout", '{"type": "novel"}\n{"type": [1]}\n'], READ, PASS], "completed"),
)
@pytest.mark.slow
def test_an_odd_stream(each, script, outcome):
    each.ends(each.gate(script), outcome)


def test_a_character_that_is_split_across_reads(each):
    split = r"""
import time
whole = raw
def raw(text):
    head, found, tail = text.replace("\\u00e9", "é").partition("é")
    whole(head + ("\udcc3" if found else ""))
    while found and not open(LOG, "rb").read().endswith(b"\xc3"):
        time.sleep(0.001)
    whole(("\udca9" if found else "") + tail)
"""
    text = json.dumps(answer("PASS", message="café"), ensure_ascii=False)
    log = ["python", f"LOG = {str(each.sandbox / 'stdout.jsonl')!r}"]
    result = each.gate([READ, log, ["python", split], ["answer", text]])
    each.ends(result, "completed")
    assert result.json["message"] == "café"


@pytest.mark.parametrize(
    ("setting", "flood"), [("line_bytes", "raw('x', 1, 9999)"), ("output_bytes", "raw('x\\n', 2)")]
)
def test_output_without_end(each, setting, flood):
    each.configure(f"limits.{setting} = 5000")
    result = each.gate([READ, PASS, ["python", f"while True: {flood}"]])
    assert f"limits.{setting}" in each.ends(result, "output_overflow")["message"]


# The workspace


@pytest.mark.parametrize(
    ("step", "named"),
    [
        (["write", "calc.py", "fixed\n"], "changed calc.py"),
        (["write", "notes.txt", ""], "added notes.txt"),
        (["python", "os.unlink('README.md')"], "deleted README.md"),
    ],
    ids=["changed", "added", "deleted"],
)
@pytest.mark.slow
def test_a_mutation(each, step, named):
    attempt = each.ends(each.gate([READ, step, PASS]), "mutation")
    assert (attempt["message"], attempt["workspace_unchanged"]) == (named, False)
    assert each.project.git("status", "--porcelain") == "?? calc.py"


@with_tools
def test_a_failed_read_costs_no_pass_of_what_was_in_the_prompt(each):
    assert each.gate([["read_fails", "deleted.py"], PASS]).json["verdict"] == "PASS"


def test_a_pass_without_a_read_of_what_was_not_in_the_prompt(each):
    each.configure("limits.inline_diff_chars = 10")
    each.ends(each.gate([["read_fails", "calc.py"], PASS]), "unread")
    assert "len(values)" not in each.reviewer.prompt
