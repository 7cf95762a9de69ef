import json

import pytest

from tests.insights.seeding import seed
from tests.rig.project import Reviewer
from xreview_tui.insights.blinding import scrubber
from xreview_tui.insights.labels import Label, agreements


def waiting(project):
    return [packet["id"] for packet in project.json("adjudicate", "--limit", 100)]


def judges(labels):
    pairs = (line.split(" ", 1) for line in labels)
    given = [{"packet": packet, "label": label, "reason": "Why."} for packet, label in pairs]
    return [["answer", {"labels": given}]]


@pytest.mark.parametrize(
    ("text", "blind"),
    [
        ("As Claude Code, by Anthropic, I see", "As [name], by [name], I see"),
        ("gpt-5.5-codex-mini or GPT4o or o3 said.", "[name] or [name] or [name] said."),
        ("Claude Opus 5.6 and Kimi K2.5 and qwen3-coder", "[name] and [name] and [name]"),
        ("OpenAIClient(ANTHROPIC_API_KEY)", "[name]Client([name]_API_KEY)"),
        ("Ask my-judge about octopus metadata in o1", "Ask [name] about octopus metadata in o1"),
    ],
)
def test_names_are_scrubbed_and_ordinary_words_are_not(text, blind):
    assert scrubber(["my-judge"])(text, "o1 = other") == blind


def test_packets_are_shuffled_opaque_and_blind(project):
    ctx = project.context()
    for n in range(20):
        seed(ctx, ["refuted"], title=f"{n} Codex (GPT-6) disagrees with Claude", model="gpt-6")
    seed(ctx, [None], purpose="adjudication")

    packets = project.json("adjudicate", "--limit", 100)
    order = [int(packet["title"].split()[0]) for packet in packets]
    assert order != sorted(order) == list(range(20))
    assert "len(values)" in packets[0]["excerpt"]
    shown = json.dumps(packets).lower()
    for giveaway in ("codex", "gpt", "claude", "openai", "anthropic", "refuted", "block", "f-01"):
        assert giveaway not in shown


def test_a_person_labels_skips_and_resumes(project):
    seed(project.context(), [None] * 4)
    ids = waiting(project)

    sitting = project.run("adjudicate", person=True, stdin="what\nd\nM\ns\nnon-material\nq\n")
    assert "You have labelled 2 of 4 packets." in sitting.out
    assert "+line" in sitting.out
    assert waiting(project) == [ids[1], ids[3]]

    project.json("adjudicate", ids[0], "uncertain", person=True)
    (person,) = project.json("adjudicate", "--agreement")["labellers"]
    assert person["labels"] == {"UNCERTAIN": 1, "NON_MATERIAL": 1}


def test_an_agent_cannot_label_as_a_person(project):
    seed(project.context(), [None])
    (packet,) = waiting(project)
    assert project.refused("adjudicate", packet, "MATERIAL") == "person_required"
    assert project.run("adjudicate", stdin="m\n").code == 2
    assert project.refused("adjudicate", packet, "maybe", person=True) == "unknown_label"
    assert project.refused("adjudicate", "abc", "m", person=True) == "unknown_packet"
    assert waiting(project) == [packet]


def test_a_third_family_labels_and_is_compared_with_a_person(project):
    seed(project.context(), ["refuted"] * 4)
    a, b, c, d = waiting(project)
    gemini = Reviewer(project.rig, "gemini")
    first = [f"{a} MATERIAL", f"{b} non-material", f"{c} not MATERIAL", f"{d} MATERIAL"]
    gemini.plays(judges([*first, f"{d} UNCERTAIN"]), judges([f"{c} MATERIAL", f"{d} MATERIAL"]))
    command = ("adjudicate", "--reviewer", "gemini")

    assert project.refused(*command) == "confirmation_required"
    assert project.run(*command, person=True, stdin="n\n").code == 1
    assert not gemini.calls
    assert project.json(*command, "--yes", code=3)["unlabelled"] == 2
    assert "model-labelled" in project.run(*command, "--yes").out
    assert c in gemini.prompt
    assert a not in gemini.prompt
    assert "codex" not in gemini.prompt.lower()
    assert not list(project.base.glob("**/.review-sandboxes/[!.]*"))

    project.run("adjudicate", person=True, stdin="m\nn\nn\nm\n")
    (agreement,) = project.json("adjudicate", "--agreement")["agreements"]
    assert "You and gemini" in project.run("adjudicate", "--agreement").out
    assert agreement["sources"] == ["person", "model"]
    assert (agreement["agreed"]["k"], agreement["kappa"]) == (3, 0.5)
    report = project.json("insights")
    (quality,) = report["groups"][0]["quality"]
    assert [(x["source"], x["material"]["k"]) for x in quality["labels"]] == [
        ("model", 3),
        ("person", 2),
    ]
    assert (quality["refuted"]["k"], report["totals"]["reviews"]) == (4, 1)
    assert report["left_out"] == {"adjudication": 2}


def test_labelling_is_no_review_but_counts_toward_the_budget(project):
    seed(project.context(), [None] * 2)
    first, _ = waiting(project)
    gemini = Reviewer(project.rig, "gemini")
    gemini.plays([["answer", {"labels": "all fine"}]], judges([f"{first} MATERIAL"]))
    project.configure("budget.daily_attempts = 2")
    command = ("adjudicate", "--reviewer", "gemini", "--yes")

    assert project.json(*command, code=3)["labels"] == {"MATERIAL": 1}
    assert "could not be read" in gemini.prompt
    assert project.context().ledger.review_count() == 1
    assert project.refused(*command) == "over_budget"
    assert len(gemini.calls) == 2
    project.assert_no_process_is_left()


def test_a_secret_in_a_packet_never_reaches_the_labeller(project):
    token, own = "ghp_" + "a1B2c3D4e5F6" * 3, "k3Jd92hQx7LmP0"
    seed(project.context(), [None], title=f"{token} or {own} is logged")
    (packet,) = waiting(project)
    gemini = Reviewer(project.rig, "gemini")
    gemini.plays(judges([f"{packet} MATERIAL"]))

    project.json("adjudicate", "--reviewer", "gemini", "--yes", env={"SHOP_TOKEN": own})

    assert "is logged" in gemini.prompt
    assert token not in gemini.prompt and own not in gemini.prompt


@pytest.mark.parametrize("reviewer", ["claude", "codex"])
def test_neither_the_authors_nor_the_reviewers_family_may_label(project, reviewer):
    seed(project.context(), [None])
    assert project.refused("adjudicate", "--reviewer", reviewer, "--yes") == "same_family"


def test_a_labeller_that_turns_out_to_be_kin_gives_no_label(project):
    seed(project.context(), [None], author="human")
    (packet,) = waiting(project)
    project.claude.plays([["model", "gpt-6"], *judges([f"{packet} MATERIAL"])])

    outcome = project.json("adjudicate", "--reviewer", "claude", "--yes", code=3)
    assert (outcome["failure"]["code"], outcome["labels"]) == ("same_family", {})


def labels(labeller, values):
    return [Label(n, 1, "F-01", labeller, "model", value, "") for n, value in enumerate(values)]


def test_kappa_on_a_worked_example_and_where_it_is_undefined():
    yes, no = "MATERIAL", "NON_MATERIAL"
    one = labels("a", [yes] * 25 + [no] * 25)
    other = labels("b", [yes] * 20 + [no] * 5 + [yes] * 10 + [no] * 15 + [yes] * 7)
    (found,) = agreements(one + other)
    assert (found.agreed.k, found.agreed.n, found.kappa) == (35, 50, pytest.approx(0.4))
    assert agreements(labels("a", [yes] * 3) + labels("b", [yes] * 3))[0].kappa is None
