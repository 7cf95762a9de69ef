"""Who wrote the work, and who may judge it."""

import json

import pytest

from xreview_tui.core.family_rule import Reviewer
from xreview_tui.core.strength import weakening
from xreview_tui.core.trailers import coauthor_family

BY_CODEX = "work\n\nCo-authored-by: Codex <noreply@openai.com>"


def planned(project, *flags, command="gate", **options):
    preview = project.json(command, "--dry-run", *flags, **options)
    return preview["author"], preview["reviewer"]


@pytest.mark.parametrize(
    ("trailer", "family"),
    [
        ("Claude Opus 4.5 <noreply@anthropic.com>", "anthropic"),
        ("GLM-4.6 <noreply@anthropic.com>", "zhipu"),
        ("aider (gpt-4o) <aider@aider.chat>", "openai"),
        ("gemini-code-assist[bot] <1+gemini@users.noreply.github.com>", "google"),
        ("Claude Dupont <claude@example.invalid>", None),
        ("", None),
    ],
)
def test_a_trailer_names_a_model_and_not_a_person(trailer, family):
    assert coauthor_family(trailer) == family


def test_two_families_in_one_task_and_the_review_of_one_commit(project):
    project.configure('author = "claude"')
    project.git("switch", "-qc", "feature")
    project.commit(BY_CODEX)
    error = project.json("gate", code=2)["error"]
    assert "work by anthropic and openai" in error["hint"] and "--commit" in error["hint"]
    assert planned(project, "--commit", "HEAD", command="start") == ("openai", "claude")


@pytest.mark.parametrize("marker", ["OPENCODE", "CURSOR_AGENT", "COPILOT_CLI", "QWEN_CODE"])
def test_an_agent_that_runs_any_model_is_no_person_and_must_name_it(project, marker):
    project.configure('author = "claude"')
    under = {"env": {marker: "1"}, "person": True}
    assert project.refused("gate", "--json", **under) == "author_unknown"
    assert project.refused("override", "--reason", "x", **under) == "person_required"
    assert planned(project, "--author", "glm-4.6", **under) == ("zhipu,anthropic", "codex")


@pytest.mark.slow
def test_only_a_person_takes_back_a_wrong_author_and_its_pass_goes_with_it(project):
    project.json("gate", "--author", "codex", "--review-id", "r")
    right = ("finish", "--author", "claude")
    assert "a person" in project.json(*right, stdin="y\n", code=2)["error"]["hint"]
    assert project.refused(*right, person=True, stdin="\n") == "same_family"

    assert project.json(*right, "--check", "false", person=True, stdin="y\n", code=1)["next"]
    project.json("task", "drop-checks", "--reason", "x", person=True)
    assert "claude is of an author's family" in project.run("check").out
    assert project.json("finish", person=True)["completed"]
    assert (len(project.claude.calls), len(project.codex.calls)) == (1, 1)
    assert project.json("status", "r")["authors"] == ["anthropic"]


@pytest.mark.slow
@pytest.mark.parametrize("shown_by", ["the calling agent", "a commit"])
def test_an_author_that_was_seen_at_work_is_not_taken_back(project, shown_by):
    project.git("switch", "-qc", "feature")
    if shown_by == "a commit":
        project.commit(BY_CODEX)
    env = {"CODEX_THREAD_ID": "t"} if shown_by == "the calling agent" else {}
    project.json("gate", "--author", "codex", "--close", env=env)
    refusal = project.run("gate", "--author", "claude", person=True, stdin="y\n")
    assert refusal.code == 2 and "[y/N]" not in refusal.err and "work by" in refusal.err


def test_the_model_that_a_hook_reports_is_an_author(project):
    stop = json.dumps({"session_id": "s", "model": "gpt-5.5", "cwd": str(project.root)})
    project.run("hook", "stop", stdin=stop)
    assert planned(project, "--author", "human", person=True) == ("human,openai", "claude")
    project.git("add", "-A")
    assert planned(project, "--author", "human", person=True) == ("human,openai", "claude")
    project.commit()
    project.write("later.py", "By someone else.\n").touch()
    own_session = {"COPILOT_CLI": "1", "COPILOT_AGENT_SESSION_ID": "s"}
    assert planned(project, env=own_session) == ("openai", "claude")


@pytest.mark.parametrize(
    ("usual", "asked", "is_weaker"),
    [
        ("gpt-5.5 high", "gpt-5.5 xhigh", False),
        ("gpt-5.5 high", "gpt-6 high", False),
        ("claude-opus-4-5-20251101 high", "opus high", False),
        ("- high", "gpt-5.4 high", False),
        ("gpt-oss-20b high", "gpt-oss-120b high", False),
        ("gpt-oss-120b high", "gpt-oss-20b high", True),
        ("gpt-5.5 high", "gpt-5.5 low", True),
        ("gpt-5.5 high", "gpt-5.5 odd", True),
        ("gpt-5.5 high", "gpt-5.5-mini high", True),
        ("gpt-5.5 high", "gpt-4o high", True),
        ("gpt-5 high", "gpt-oss-20b high", True),
        ("- high", "gemma-3-1b high", True),
        ("glm-4.5 high", "glm-4.5-air high", True),
        ("opus high", "sonnet high", True),
        ("- high", "haiku high", True),
    ],
)
def test_what_counts_as_weaker(usual, asked, is_weaker):
    def reviewer(words):
        model, effort = words.split()
        model = None if model == "-" else model
        return Reviewer(name="r", cli="r", command=(), pool="r", model=model, effort=effort)

    assert bool(weakening(reviewer(asked), reviewer(usual))) == is_weaker


def test_only_a_person_picks_a_weaker_judge_and_the_report_names_it(project):
    weak = ("--author", "claude", "--model", "gpt-5.5", "--effort", "low")
    assert project.refused("gate", *weak) == "weaker_reviewer"
    assert project.refused("gate", *weak, env={"CI": "false"}) == "weaker_reviewer"
    assert planned(project, *weak, command="start") == planned(project, *weak, env={"CI": "true"})
    project.json("gate", *weak, "--close", person=True)
    project.json("complete")
    (line,) = [s for s in project.json("task", "report")["report"].split("\n") if "Round 1" in s]
    assert "codex, gpt-5.5" in line and line.endswith("effort low")
