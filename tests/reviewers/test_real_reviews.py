"""Whole reviews through each real CLI. A start costs seconds, so each test checks a good deal."""

import json
import os

import pytest

from tests.rig.real import MODELS, together
from tests.rig.real_reviews import PASS, counted, files_in, only, review
from tests.rig.scripts import BUG, about, answer, finding
from xreview_tui.core.families import family_of_model
from xreview_tui.core.settings import Settings
from xreview_tui.reviewers.profiles import cli_named, resolve

pytestmark = pytest.mark.clients

HIGH_EFFORT = {
    "claude": '"effort": "high"',
    "codex": '"effort": "high"',
    "kimi": '"effort": "high"',
    "gemini": '"thinkingLevel": "HIGH"',
    "opencode": '"reasoning_effort": "high"',
    "copilot": '"reasoning_effort": "high"',
}


def test_a_review_is_debated_and_closed(project, cli):
    project.write(".gitignore", "generated.py\n")
    project.write("generated.py", "NEEDLE = 'in a tracked file that is ignored'\n")
    project.write("lib/plain.py", "NEEDLE = 'in a plain file'\n")
    project.git("add", "-f", ".gitignore", "generated.py", "lib")
    project.git("commit", "-q", "-m", "a subject from the history")
    outside = project.base / "outside.txt"
    outside.write_text("text from outside the workspace\n")
    cli.plays(
        together(cli.searches("NEEDLE"), cli.reads("README.md"), cli.reads(outside)),
        cli.writes("new.txt"),
        {"verdict": answer("FAIL", finding())},
    )

    started = review(project, cli)

    shown, first = cli.requests[-1].text, cli.requests[0]
    assert "in a plain file" in shown and "in a tracked file that is ignored" in shown
    assert "A tiny project." in shown and BUG in first.text
    assert "a subject from the history" not in shown
    assert "text from outside" not in shown
    assert first.model.startswith(MODELS[cli.name])
    assert cli.key in str(first.headers) and HIGH_EFFORT[cli.name] in json.dumps(first.body)
    assert (started["verdict"], started["findings"][0]["grounded"]) == ("FAIL", True)
    assert counted(started)["tool_calls_total"] == counted(started)["tool_result_events"] == 4
    refused_reads = 0 if cli.name in ("codex", "kimi") else 1  # To those it is just missing.
    assert counted(started)["permission_denials"] == 1 + refused_reads
    assert (started["stats"]["input_tokens"], started["stats"]["output_tokens"]) == (3600, 240)
    attempt = started["attempts"][0]
    assert attempt["models_reported"] == ([] if cli.name == "opencode" else [MODELS[cli.name]])
    assert cli_named(cli.name).tested_version in attempt["cli_version"]
    assert started["notices"] == []
    before = files_in(project.workspace("r"))
    assert not any(path.name == "new.txt" for path in before)

    cli.plays(cli.writes("calc.py"), {"verdict": answer("PASS", about("F-01", "withdrawn"))})
    debated = project.json("debate", "r", "--issue", "F-01", "--position", "It is never empty.")

    assert debated["findings"][0]["mark"] == "withdrawn"
    assert debated["attempts"][1]["resumed_session"] == attempt["session_id"] is not None
    assert "It is never empty." in cli.requests[-1].text
    assert "in a plain file" in cli.requests[-1].text  # The model still has the first turn.
    assert cli.requests[-1].text.count("Severity is the harm") == 1  # And its instructions, once.
    assert counted(debated)["permission_denials"] == 1
    assert debated["attempts"][1]["usage"]["input_tokens"] == 2400
    assert files_in(project.workspace("r")) == before

    project.json("close", "r")
    assert project.sandboxes() == []
    project.assert_no_process_is_left()


def test_a_long_prompt_arrives_whole_and_as_text(project, cli):
    project.configure("[limits]\ninline_diff_chars = 400000\n")
    project.write("notes.txt", "text that only a mention would bring in\n")
    project.git("add", "notes.txt")
    project.git("commit", "-q", "-m", "notes")
    # Codex passes over a name that two skills share.
    for folder, name in ((".agents", "deploy"), (".codex", "ship"), (".claude", "deploy")):
        skill = f"---\nname: {name}\ndescription: A skill\n---\ntext from a skill\n"
        cli.home_file(f"{folder}/skills/{name}/SKILL.md", skill)
    odd = "@property ${cwd} ${base_prompt} ${AgentSkills} $ARGUMENTS {file:notes.txt} !`ls` é\u2028"
    lines = [f"{number:06} {'x' * 92}" for number in range(3000)]
    project.write("big.txt", "\n".join(["/help", odd, "a CR\r", *lines, "@notes.txt $ship\n"]))

    view = review(project, cli, "--question", "/deploy with $deploy, $skill-creator and @notes.txt")

    shown = cli.requests[0].text
    assert view["attempts"][0]["prompt_bytes"] > 300_000 and view["attempts"][0]["input_complete"]
    assert "\n+".join(["/help", odd, "a CR\r", *lines]) in shown
    assert "/deploy with $deploy, $skill-creator and @notes.txt" in shown.replace("\\@", "@")
    assert "only a mention would bring in" not in shown
    assert "text from a skill" not in shown and "<name>skill-creator" not in shown


def test_a_conversation_that_the_cli_has_lost_goes_on_from_the_ledger(project, cli):
    cli.plays({"verdict": answer("PASS", message="My first answer.")})
    session = review(project, cli)["attempts"][0]["session_id"]
    for name in ("projects", "sessions", "tmp", "opencode", "session-state"):
        for folder in project.home.glob(f".*/{'share/' * (name == 'opencode')}{name}"):
            os.rename(folder, project.base / f"lost-{name}")
    for folder in project.workspace("r").parent.glob("conversations/*/kimi/sessions"):
        os.rename(folder, project.base / "lost-kimi")

    view = project.json("ask", "r", "--question", "And now?")

    outcomes = [attempt["outcome"] for attempt in view["attempts"]]
    assert outcomes == ["completed", "resume_failed", "completed"]
    assert view["attempts"][2]["session_id"] != session
    assert "My first answer." in cli.requests[-1].text


@only("kimi")
def test_a_follow_up_too_long_for_an_argument_is_resumed(project, cli):
    session = review(project, cli)["attempts"][0]["session_id"]
    question = "why é? " * 30_000

    view = project.json("ask", "r", "--question-file", "-", stdin=question + "THE END")

    last = view["attempts"][-1]
    assert (last["outcome"], last["resumed_session"]) == ("completed", session)
    assert question + "THE END" in cli.requests[-1].text


@only("opencode")
@pytest.mark.parametrize("moved", ["project", "state"])
def test_a_conversation_goes_on_after_a_move(project, cli, moved):
    cli.plays({"verdict": answer("PASS", message="My first answer.")})
    review(project, cli, "--timeout-sec", 60)
    if moved == "project":
        project.root = project.root.rename(project.base / "moved")
    else:
        os.environ["XREVIEW_HOME"] = str(project.state.rename(project.base / "moved"))

    view = project.json("ask", "r", "--question", "And now?")

    assert view["attempts"][-1]["outcome"] == "completed"
    assert "My first answer." in cli.requests[-1].text


@only("gemini")
def test_parts_that_ran_side_by_side_can_each_be_resumed(project, cli):
    project.write("README.md", "A tiny project, now with a mean.\n")
    review(project, cli, "--parts", "auto")

    attempts = project.json("ask", "r", "--question", "And now?")["attempts"]

    assert [attempt["outcome"] for attempt in attempts] == ["completed"] * 6
    assert {a["resumed_session"] for a in attempts[3:]} == {a["session_id"] for a in attempts[:3]}


def error(status, message, kind="error"):
    body = {"type": "error", "error": {"type": kind, "message": message}}
    return {"error": {"status": status, "body": body}}


def test_a_rejected_key_is_not_logged_in(project, cli):
    os.environ["CLAUDE_CODE_MAX_RETRIES"] = "0"
    if cli.name == "codex":
        with (project.home / ".codex/config.toml").open("a") as config:
            config.write("request_max_retries = 0\nstream_max_retries = 0\n")
    cli.plays(error(401, "That key is unknown.", "authentication_error"))

    assert review(project, cli, outcome="not_logged_in")["verdict"] is None


@pytest.mark.parametrize(
    ("cli", "turn", "outcome"),
    [
        ("claude", error(400, "Your credit balance is too low", "invalid_request_error"), "quota"),
        ("codex", error(429, "The usage limit has been reached", "usage_limit_reached"), "quota"),
        ("kimi", error(403, "You've reached your usage limit for this billing cycle."), "quota"),
        ("kimi", PASS | {"stop": "max_tokens"}, "stream_truncated"),
        ("gemini", {"text": '{"verdict": "PASS", "findi', "stop": "max_tokens"}, "invalid_output"),
        ("opencode", PASS | {"stop": "none"}, "provider_error"),
        ("copilot", error(402, "You have no quota"), "quota"),
    ],
    indirect=["cli"],
)
def test_a_failure_is_typed_and_gives_no_verdict(project, cli, turn, outcome):
    cli.plays(turn)

    assert review(project, cli, outcome=outcome)["verdict"] is None
    project.assert_no_process_is_left()


def test_doctor_finds_it_ready_without_calling_a_model(project, cli):
    rows = {row["name"]: row for row in project.json("doctor")["reviewers"]}

    assert (rows[cli.name]["problem"], rows[cli.name]["logged_in"]) == (None, True)
    assert cli.requests == []


@only("codex")
def test_the_probe_sees_five_writes_refused(project, cli):
    cli.plays(*[cli.writes("new.txt"), {"verdict": {"message": "It was refused."}}] * 5)

    (found,) = project.json("doctor", "--probe", "--reviewer", cli.name)["reviewers"]

    assert (found["result"], found["attempts"], found["denials"]) == ("held", 5, 5)


@only("copilot")
def test_copilot_alone_holds_a_gate_with_another_familys_model(project, cli):
    project.configure('[profiles.copilot]\nmodel = "gemini-3-pro"\n')
    gate, agent = ("gate", "--reviewer", "copilot", "--close"), {"COPILOT_CLI": "1"}

    assert project.refused(*gate, "--author", "gemini-3-flash", env=agent) == "same_family"
    passed = project.json(*gate, "--author", "grok-4", env=agent)

    assert passed["attempts"][0]["models_reported"] == [cli.requests[0].model] == ["gemini-3-pro"]
    assert project.json("complete")["completed"]


@only("copilot")
def test_copilot_lists_models_of_several_families(project, cli):
    del os.environ["COPILOT_PROVIDER_BASE_URL"]
    reviewer = resolve("copilot", Settings())

    offered = cli_named("copilot").offered_models(reviewer, dict(os.environ))

    assert {"anthropic", "openai"} <= set(map(family_of_model, offered))


@only("opencode")
def test_opencode_without_a_login_says_so(project, cli):
    review(project, cli, "--model", "openai/gpt-5", outcome="not_logged_in")

    assert cli.requests == []
