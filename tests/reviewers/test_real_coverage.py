"""What xreview counts as shown, held against what each real CLI gave its model."""

import re

import pytest

from tests.rig.real import together
from tests.rig.real_reviews import PASS, review
from tests.rig.scripts import answer, finding

pytestmark = pytest.mark.clients


def values(stem, count):
    return "".join(f"{stem}_{n} = compute({n}, 'padding padding')\n" for n in range(count))


def test_a_file_counts_as_seen_only_if_the_model_got_all_of_it(project, cli):
    project.configure("limits.inline_diff_chars = 500")
    # A size that is just within what the CLI shows at once.
    sizes = {"searched": 30, "medium": 400 if cli.name == "copilot" else 850, "large": 3000}
    for stem, count in sizes.items():
        project.write(f"{stem}.py", values(stem, count))
    cli.plays(
        cli.searches("searched_"), PASS, together(*map(cli.reads, ("medium.py", "large.py"))), PASS
    )

    view = review(project, cli, "--mode", "gate", outcome="unread")

    first, second = view["attempts"]
    assert (second["sequel"], second["resumed_session"]) == ("follow_up", first["session_id"])
    assert "without seeing large.py, searched.py" in view["failure"]["message"]
    shown = {stem: set(re.findall(rf"{stem}_\d+ = c", cli.requests[-1].text)) for stem in sizes}
    assert len(shown["medium"]) == sizes["medium"] and len(shown["large"]) < sizes["large"]


@pytest.mark.parametrize("cli", ["codex", "gemini", "kimi", "opencode"], indirect=True)
def test_an_answer_is_repaired_in_the_same_conversation(project, cli):
    odd = answer("FAIL", finding(status="open"), message="The first try.")
    cli.plays({"verdict": odd}, {"verdict": answer("FAIL", finding())})
    view = review(project, cli)
    assert (view["verdict"], view["attempts"][1]["sequel"]) == ("FAIL", "repair")
    assert "The first try." in cli.requests[-1].text and "'open'" in cli.requests[-1].text
