"""The review skill's interface: its commands, output shapes and exit statuses."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.integrations.skill.calls import GATE, Script
from tests.rig.paths import DATA
from tests.rig.real import RealCli
from tests.rig.scripts import CALC, FAILS, about, answer, finding, says
from xreview_tui.config.home import bundled
from xreview_tui.integrations.skill.providers import ADAPTER_VERSION, PROVIDERS

SAMPLES = DATA / "skill-sandboxes"
SAMPLE_OF = {"claude": SAMPLES / "finished", "codex": SAMPLES / "timeout-after-fail"}
COUNTERS = {
    "claude": "cost_usd input_tokens output_tokens cache_read cache_create tool_calls tools",
    "codex": "events input_tokens output_tokens total_tokens tool_calls tools",
}
SHARED_STATS = (
    "events input_tokens output_tokens raw_events event_types tool_calls_total tool_calls_by_name "
    "unique_tool_call_ids tool_result_events permission_denials server_tool_use "
)
STATS = {
    "claude": "turns total_cost_usd cache_read_input_tokens cache_creation_input_tokens",
    "codex": "total_tokens cached_input_tokens reasoning_tokens",
}
FINDING = "F-01 [BLOCK] mean([]) divides by zero — evidence: calc.py:3"


def sample(provider, name):
    return json.JSONDecoder().raw_decode((SAMPLE_OF[provider] / name).read_text())[0]


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.slow
def test_the_nine_commands_answer_in_the_original_shapes(project, provider):
    script, reviewer = Script(project, provider), getattr(project, provider)
    reviewer.plays(FAILS, says("PASS", message="Да."), says("PASS", about("F-01", "withdrawn")))
    workspace = project.sandbox("r") / "workspace"

    lines = script.start("calc.py", "--timeout-sec", "70").out.split("\n")
    assert lines[0] == "review_id: r" and re.fullmatch(r"session_id: session-\d+", lines[1])
    assert lines[2] == f"workspace: {workspace}"
    counters = dict(part.split(": ", 1) for part in lines[3].split(" | "))
    assert " ".join(counters) == COUNTERS[provider]
    assert sum(json.loads(counters["tools"]).values()) == int(counters["tool_calls"]) == 1
    assert lines[4:8] == ["", "I read the change.", "", FINDING]
    assert not any(line.startswith("verdict") for line in lines)
    assert PROVIDERS[provider].model in reviewer.calls[0]["argv"]

    heading, reply = script.ask().out.split("\n", 1)
    assert " ".join(re.findall(r"(\w+)=", heading)) == COUNTERS[provider]
    assert heading.startswith("[review r] ") and " tool_calls=2 " in heading and reply == "Да.\n"
    assert script.debate("F-01").out.split("\n")[1] == "F-01: withdrawn"
    assert script("sync", "r").out == f"Synced review workspace: {workspace}\n"

    status, shown = script("status", "r").json, script("show", "r").json
    assert list(status) == ["review_id", "status", "runtime", "stats"]
    assert list(shown) == ["meta", "stats", "runtime"]
    runtime, original = status["runtime"], sample(provider, "runtime.json")
    assert list(runtime) == list(original)
    assert set(runtime["progress"]) == set(original["progress"])
    assert None not in runtime["progress"].values()
    assert (status["status"], runtime["action"], runtime["phase"]) == ("open", "debate", "finished")
    assert runtime["timeout_sec"] == 1800, "not inherited from start"
    meta = sample(provider, "review.json")
    assert set(shown["meta"]) == set(meta) and shown["meta"]["protocol"] == meta["protocol"]
    assert set(status["stats"]) == set((SHARED_STATS + STATS[provider]).split())
    assert script("stats", "r").json == status["stats"] and status["stats"]["events"] == 4

    log = script("log", "r", "--json")
    assert [entry["type"] for entry in log.json] == ["start", "ask", "debate", "sync"]
    assert list(log.json[0]) == list(sample(provider, "messages.ndjson"))
    assert log.json[0].get("raw", log.json[0])["raw_events"] and "Да." in log.out
    assert FINDING in log.json[0]["response"], "as it stood then, before it was withdrawn"
    entry = r"\[2\] \S+\+00:00 ask\nPrompt:\nAnd now\?\nResponse:\nДа.\n\n\[3\]"
    assert re.search(entry, script("log", "r").out)

    assert project.json("show", "r")["findings"][0]["mark"] == "withdrawn"
    assert script("close", "r").out == "Closed and deleted review sandbox: r\n"
    assert project.sandboxes() == []


def test_usage_errors_are_2_and_everything_else_is_1(project):
    script = Script(project)
    for words in ([], ["list"], ["start"], ["status", "r", "--json"], ["--bad", "status", "r"]):
        assert "usage: codex_review.py" in script(*words, code=2).err
    assert not (project.root / ".review-sandboxes").exists()
    script("start", "--question", "q", "--timeout-sec", "0", code=2)
    Script(project, "claude").start("--skills", "a", code=2)
    assert "--reasoning-effort" in script("start", "--help").out

    assert script("status", "r", code=1).err == "Error: Unknown review_id: r\n"
    assert (project.root / ".review-sandboxes").is_dir()
    assert script.start("absent.py", code=1).err.startswith(
        "Error: Path does not exist: absent.py\n"
    )
    project.write(".xreview.toml", "not toml")
    script("status", "r", code=1)


def test_every_flag_reaches_the_reviewer_also_by_its_prefix(project):
    flags = ["task", "goal", "requirements", "constraints", "primary", "open", "review-a", "artif"]
    words = [word for flag in flags for word in (f"--{flag}", f"the {flag} text")]
    words += ["--quest", "the question text", "--skills", "skill-one", "--changed", "named.py"]
    options = ["--reas", "low", "--model", "gpt-5.2", "--time=70", "--full"]
    started = Script(project)("start", "calc.py", *words, *options, "README.md")
    name = re.match(r"review_id: (\d{8}-\d{6}-[0-9a-f]{8})\n", started.out)[1]
    for text in (*(f"the {flag} text" for flag in [*flags, "question"]), "skill-one", "named.py"):
        assert text in project.codex.prompt
    argv = " ".join(project.codex.calls[0]["argv"])
    assert "gpt-5.2" in argv and 'model_reasoning_effort="low"' in argv
    shown = Script(project)("show", name).json
    assert [source["dest_rel"] for source in shown["meta"]["sources"]] == ["calc.py", "README.md"]
    assert shown["runtime"]["timeout_sec"] == 70


def test_a_gate_ends_with_its_verdict_and_each_ask_is_a_round(project):
    script = Script(project)
    project.codex.plays(FAILS, says("PASS", about("F-01", "fixed")))
    ending = "verdict: FAIL\nrationale: Blocked by F-01.\niteration: 1 of 3\n"
    assert script.start("calc.py", *GATE).out.endswith(ending)

    project.write("calc.py", CALC + "# fixed\n")
    reply = script.ask("It is fixed.").out
    assert re.search(r"\nverdict: PASS\nrationale: .*\niteration: 2 of 3\n\Z", reply)
    assert "F-01 [resolved]" in reply and "[BLOCK]" not in reply
    assert "+# fixed" in project.codex.prompt and "It is fixed." in project.codex.prompt
    assert script.runtime()["action"] == "ask"
    script("close", "r")
    assert project.json("complete")["completed"]


def test_an_ignored_file_that_is_named_outright_reaches_the_gate(project):
    project.write(".gitignore", "tasks/\n")
    project.write("tasks/spec.md", "The mean of nothing is 0.\n")
    Script(project).start("tasks/spec.md", *GATE)
    copy = project.sandbox("r") / "workspace/external/spec.md"
    assert copy.read_text() == "The mean of nothing is 0.\n"


def test_a_failed_check_stops_a_gate_before_the_reviewer(project):
    project.configure('[[check]]\ncommand = "echo two tests failed; false"\nname = "tests"\n')
    assert "    two tests failed" in Script(project).start(*GATE, code=1).err
    assert project.codex.calls == [] and project.sandboxes() == []


def test_it_accepts_no_diff_a_free_text_issue_and_a_sandbox_kept_without_a_reason(project):
    script = Script(project, "claude")
    project.commit()
    assert project.refused("start", "--author", "codex") == "nothing_to_review"
    script.start()
    assert (project.sandbox("r") / "workspace" / "README.md").exists()

    project.claude.plays(says("PASS", message="partial: only for empty lists."))
    for _ in range(3):
        assert script.debate("The naming").out.endswith("\npartial: only for empty lists.\n")
    assert "Callers check first." in project.claude.prompt
    assert "has had its 3 rounds" in script.debate("the naming", code=1).err
    assert script("log", "r", "--json").json[-1]["type"] == "debate"

    closed = script("close", "r", "--keep")
    (kept,) = project.json("archive")
    assert closed.out == "Marked review as closed: r\n" and kept["path"] in closed.err
    assert project.sandboxes() == []


def test_the_author_is_the_other_family_unless_something_says_otherwise(project):
    claude, codex = Script(project, "claude"), Script(project)
    assert "author's family" in claude.start(code=1, env={"CLAUDECODE": "1"}).err
    assert "author's family" in codex.start(code=1, env={"CODEX_THREAD_ID": "t"}).err
    project.configure('author = ["claude"]\n')
    claude.start(code=1)
    project.configure("")
    assert project.claude.calls == project.codex.calls == []

    assert "taken to be claude" in codex.start().err
    assert project.json("status", "r")["author"] == "anthropic"
    claude.start(name="same-task", code=1)


def test_a_proposal_spends_nothing(project):
    project.configure("approve = true\n")
    assert "xreview approve r" in Script(project).start(code=1).err
    assert Script(project).runtime()["state"] == "queued" and project.codex.calls == []


def copied(project, provider):
    """The script alone, run without site-packages, as in a project's skill folder."""
    name = PROVIDERS[provider].script
    path = Path(shutil.copy(bundled("adapters") / name, project.home / name))
    python = Path(sys.executable).resolve()

    def run(*words):
        command = [python, "-IS", path, *words]
        return subprocess.run(command, cwd=project.root, capture_output=True, text=True)

    return path, run


def install_xreview(project):
    (project.rig / "bin" / "xreview").symlink_to(Path(sys.executable).with_name("xreview"))


def test_the_two_scripts_differ_only_in_their_reviewer_and_carry_this_version():
    claude, codex = ((bundled("adapters") / p.script).read_text() for p in PROVIDERS.values())
    assert claude.replace("Claude", "Codex").replace("claude", "codex") == codex
    assert f'ADAPTER_VERSION = "{ADAPTER_VERSION}"' in codex


@pytest.mark.slow
def test_a_copied_script_hands_over_and_says_when_it_is_behind(project):
    path, run = copied(project, "codex")
    install_xreview(project)
    done = run("start", "--question=-C --json", "--", "-odd name")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr == "Error: Path does not exist: -odd name\n"

    shutil.copytree(SAMPLE_OF["codex"], project.sandbox("r"))
    path.write_text(path.read_text().replace(ADAPTER_VERSION, "0.0.9"))
    old = run("status", "r")
    assert json.loads(old.stdout)["status"] == "open"
    assert "(0.0.9) is behind" in old.stderr and "xreview install skill" in old.stderr
    newer = project.run("skill", "--adapter-version", "0.10.0", "codex", "stats", "r")
    assert "xreview is behind" in newer.err


def test_a_script_without_xreview_says_so_and_runs_none_from_the_project(project):
    path, _ = copied(project, "claude")
    project.write("xreview", "#!/bin/sh\necho from the project\n").chmod(0o755)
    # This interpreter may have an xreview beside it, which the script would find.
    launch = (
        f"import runpy, sys; sys.executable = ''; runpy.run_path({str(path)!r}, None, '__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-IS", "-c", launch, "status", "r"],
        cwd=project.root,
        env={"PATH": ".:", "HOME": str(project.home)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: xreview is not installed")


@pytest.mark.clients
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_gate_through_the_script_and_the_real_cli(project, provider):
    _, run = copied(project, provider)
    install_xreview(project)
    with RealCli(project, provider) as cli:
        cli.plays(cli.reads("calc.py"), {"verdict": answer("FAIL", finding())})
        first = run("start", "calc.py", "--review-id", "r", "--question", "Done?", *GATE)
        assert FINDING in first.stdout, first.stdout + first.stderr
        assert first.stdout.endswith("iteration: 1 of 3\n")

        project.write("calc.py", CALC + "# fixed\n")
        cli.plays(cli.reads("calc.py"), {"verdict": answer("PASS", about("F-01", "fixed"))})
        second = run("ask", "r", "--question", "Fixed.")
        assert "\nverdict: PASS\n" in second.stdout, second.stdout + second.stderr
    stats = json.loads(run("stats", "r").stdout)
    assert stats["tool_calls_total"] == 2 and stats["input_tokens"] > 0
    log = json.loads(run("log", "r", "--json").stdout)
    assert all(entry.get("raw", entry)["raw_events"] for entry in log)
    assert run("close", "r").returncode == 0 and project.json("complete")["completed"]
