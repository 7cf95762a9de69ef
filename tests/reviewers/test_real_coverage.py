"""What xreview counts as shown, held against what each real CLI gave its model."""

import re

import pytest

from tests.rig.proofs import install
from tests.rig.real import together
from tests.rig.real_reviews import PASS, only, review
from tests.rig.scripts import answer, finding

pytestmark = pytest.mark.clients


def values(stem, count):
    return "".join(
        f"{chr(9) * (n % 2)}{stem}_{n} = compute({n}, 'padding padding')\n" for n in range(count)
    )


def test_a_file_counts_as_seen_only_if_the_model_got_all_of_it(project, cli):
    project.configure("limits.inline_diff_chars = 500")
    # A size that is just within what the CLI shows at once.
    sizes = {"searched": 30, "medium": 400 if cli.name == "copilot" else 850, "large": 3000}
    for stem, count in sizes.items():
        project.write(f"{stem}.py", values(stem, count))
    cli.plays(
        cli.searches("searched_1"), PASS, together(*map(cli.reads, ("medium.py", "large.py"))), PASS
    )

    view = review(project, cli, "--mode", "gate", outcome="unread")

    first, second = view["attempts"]
    assert (second["sequel"], second["resumed_session"]) == ("follow_up", first["session_id"])
    assert "without seeing large.py, searched.py" in view["failure"]["message"]
    shown = {stem: set(re.findall(rf"{stem}_\d+ = c", cli.requests[-1].text)) for stem in sizes}
    assert len(shown["medium"]) == sizes["medium"] and len(shown["large"]) < sizes["large"]


def test_the_diff_can_be_read_and_a_search_leaves_it_out(project, cli):
    project.configure("limits.inline_diff_chars = 10")
    project.write("more.py", values("more", 30))
    cli.plays(cli.searches("more_7"), cli.reads(".xreview/review.diff"), PASS)

    assert review(project, cli, "--mode", "gate")["coverage"]["unseen"] == {}

    assert cli.requests[1].text.count("more_7 = c") == 1


@only("codex")
def test_codex_shows_its_model_only_as_much_as_that_asked_for(project, cli):
    project.configure("limits.inline_diff_chars = 500")
    calls = []
    for stem, count, tokens in [("less", 300, 500), ("enough", 300, 9000), ("more", 3000, 90_000)]:
        project.write(f"{stem}.py", values(stem, count))
        calls.append(cli.runs(f"/bin/cat {stem}.py deleted.py"))
        calls[-1]["tools"][0]["input"]["max_output_tokens"] = tokens
    cli.plays(together(*calls), PASS)

    view = review(project, cli)

    assert list(view["coverage"]["unseen"]) == ["less.py", "more.py"]
    middles = ("less_150 =", "enough_150 =", "more_1500 =")
    assert [line in cli.requests[-1].text for line in middles] == [False, True, False]


@only("codex", "claude")
def test_output_of_the_run_tool_counts_up_to_its_cut(project, cli):
    if not (project.rig / "bin/bwrap").exists():
        install(project, "bwrap")
    project.configure("run = true\nlimits.inline_diff_chars = 500")
    sizes = {"small": 100, "large": 3000}
    for stem, count in sizes.items():
        project.write(f"{stem}.py", values(stem, count))
    cli.plays(cli.calls_run("git diff small.py; exit 1"), cli.calls_run("cat large.py"), PASS)

    assert list(review(project, cli)["coverage"]["unseen"]) == ["large.py"]

    shown = {stem: set(re.findall(rf"{stem}_\d+ = c", cli.requests[-1].text)) for stem in sizes}
    assert len(shown["small"]) == 100 and 0 < len(shown["large"]) < 3000


@pytest.mark.parametrize("cli", ["codex", "gemini", "kimi", "opencode"], indirect=True)
def test_an_answer_is_repaired_in_the_same_conversation(project, cli):
    odd = answer("FAIL", finding(status="open"), message="The first try.")
    cli.plays({"verdict": odd}, {"verdict": answer("FAIL", finding())})
    view = review(project, cli)
    assert (view["verdict"], view["attempts"][1]["sequel"]) == ("FAIL", "repair")
    assert "The first try." in cli.requests[-1].text and "'open'" in cli.requests[-1].text


@only("codex", "claude")
def test_each_form_of_answer_takes_one_request_and_a_reviews_fits_every_turn(project, cli):
    opinion = {"id": "F-01", "status": "stands", "severity": "BLOCK", "explanation": "It does."}
    whole = answer("FAIL", finding(id="F-01", status="stands"))
    trace = [{"requirement": "A mean", "file": "calc.py", "line": 1, "quote": "def mean(values)"}]
    answers = [
        answer("FAIL", finding(), requirements=trace),
        {"message": "No.", "findings": [opinion]},
        whole,
        {key: value for key, value in whole.items() if key != "requirements"},
    ]
    cli.plays(*({"verdict": one} for one in answers))
    named = ("--author", "human", "--reviewer", cli.name)
    assert (
        project.json("start", "--review-id", "r", "--mode", "gate", *named, code=1)["not_assessed"]
        == []
    )
    for _ in range(2):
        project.json("debate", "r", "--issue", "F-01", "--position", "Callers check.")
    view = project.json("recheck", "r", code=1)
    assert len(cli.requests) == len(view["attempts"]) == 4
    assert "traced none" in view["not_assessed"][0]
