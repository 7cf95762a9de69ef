"""What each release offered and stored must go on working. Additions are allowed."""

import json
import re
import tarfile

import pytest

from tests.released import story
from tests.released.record import RELEASES, flags, stored_names
from tests.rig.scripts import about, says
from xreview_tui.ui.theming import load_themes

# Fields whose values differ from run to run, or are advice that may be reworded. Their types count.
UNPINNED = re.compile(
    r"(.*_)?(at|sec|ms|day|pid|version|seconds)|.*(hint|detail|fix|notices|notes|why|problem)"
    r"|message|conclusion|script|diff|backup|archive|path|size_bytes|growth|text"
)
ADVICE = re.compile(r".*(hint|fix|notes|notices)|conclusion|version|xreview_version")
UNPINNED_IN_A_NEW_RUN = re.compile(
    rf"{UNPINNED.pattern}|.*(sha256|seal|session|session_id|attempt_id|project_id)|prompt.*"
    r"|stdout_bytes|model_evidence|workspace|read_only|not_assessed|title|columns|comparisons"
    r"|(un)?labelled|held_back"  # The one packet that gets a label is drawn at random.
)
# What was taken out on purpose. The changelog has the upgrade step for each.
WITHDRAWN = re.compile(
    r".*/turns_not_started|/reviews/request/(prompt_version|purpose|instructions)"
    r"|.*--prompt-version.*"
    r"|/tasks/events/restarts"  # A migration step takes merged tasks apart.
    r"|/turns/text"  # A migration step splits it into three fields.
)


def lost(old, new, unpinned=None, place=""):
    """Each place at which `new` no longer holds what `old` did."""
    if type(old) is not type(new) and old is not None and {type(old), type(new)} != {int, float}:
        yield f"{place}: {old!r} became {new!r}"
    elif unpinned and unpinned.fullmatch(place.rpartition("/")[2]):
        return
    elif isinstance(old, dict):
        for key, value in old.items():
            if key in new:
                yield from lost(value, new[key], unpinned, f"{place}/{key}")
            elif not WITHDRAWN.fullmatch(f"{place}/{key}"):
                yield f"{place}/{key} is gone"
    elif isinstance(old, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from lost(*pair, unpinned, f"{place}/{number}")
    elif old != new and old is not None:  # What was unknown may become known.
        yield f"{place}: {old!r} became {new!r}"


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


def page(release, name):
    return json.loads((release / f"{name}.json").read_text())


@pytest.fixture
def upgraded(project, release):
    """The project, home and open sandbox that the release left, in another place."""
    project.root.rename(project.base / "unused")
    with tarfile.open(release / "stored.tar.gz") as archive:
        archive.extractall(project.base, filter="tar")
    return project


def test_the_comparison_notices_a_loss_and_allows_an_addition():
    old = {"a": [1, {"b": "x"}], "at": "noon", "c": None}
    assert list(lost(old, {"a": [1, {"b": "x", "new": 2}], "at": "one", "c": 3}, UNPINNED)) == []
    assert len(list(lost(old, {"a": [2, {"b": None}], "at": 1}, UNPINNED))) == 4


@pytest.mark.slow
def test_each_command_still_prints_what_it_did(project, release):
    told, now = page(release, "told"), dict(story.tell(project))
    for transcript in (told, now):
        transcript["adjudicate --list --limit 1"]["json"] = [
            dict.fromkeys(packet, True)  # Packets are shuffled.
            for packet in transcript["adjudicate --list --limit 1"]["json"]
        ]
        reviewers = transcript["doctor"]["json"]["reviewers"]
        reviewers[:] = [row for row in reviewers if row["name"] != "copilot"]  # An addition.
        detached = transcript[f"gate --review-id {story.OPEN} --evidence ../log.txt --detach"]
        detached["json"] = dict.fromkeys(detached["json"], True)  # It races with the reviewer.
    assert "\n".join(lost(told, now, UNPINNED_IN_A_NEW_RUN)) == ""


def test_the_flags_the_stored_names_and_the_verdict_schema_stay(project, release):
    now = flags()
    for command, released in page(release, "flags").items():
        for name, flag in released.items():
            if WITHDRAWN.fullmatch(name):
                continue
            assert set(flag.pop("choices")) <= set(now[command][name]["choices"]), (command, name)
            if flag["required"] and not now[command][name]["required"]:
                del flag["required"], flag["takes"]  # It may now be left out.
            assert flag.items() <= now[command][name].items(), (command, name)
        added = now[command].keys() - released.keys()
        assert [name for name in added if now[command][name]["required"]] == []
    assert list(lost(page(release, "names"), stored_names())) == []
    assert project.json("schema") == page(release, "schema")


def test_what_was_stored_reads_as_it_did(upgraded, release):
    looked, now = page(release, "looked"), dict(story.look(upgraded))
    for transcript in (looked, now):  # A page for people, which may be laid out anew.
        assert "divides by zero" in transcript["export --format markdown"]["json"].pop("text")
    for transcript in (looked, now):  # The first release's counts did not add up to the total.
        counts = [task.pop("open_findings") for task in transcript["task list --all"]["json"]]
    assert sum(counts) == now["status"]["json"]["open_findings"]
    assert "\n".join(lost(looked, now, ADVICE)) == ""
    assert load_themes().themes["mine"].theme.primary == "#123456"


def test_an_open_review_goes_on_to_completion(upgraded):
    upgraded.codex.plays(says("FAIL", about("F-01", "stands")))
    debated = upgraded.json("debate", story.OPEN, "--issue", "F-01", "--position", "It is rare.")
    assert debated["attempts"][-1]["resumed_session"] and debated["turn"] == 2  # No new snapshot.
    upgraded.write("calc.py", story.FIXED + "# Fixed.\n")
    upgraded.codex.plays(says("PASS", about("F-01", "fixed")))
    evidence = upgraded.base / "log.txt"
    assert upgraded.json("recheck", story.OPEN, "--evidence", evidence)["verdict"] == "PASS"
    for finding in upgraded.json("findings", "--open"):
        upgraded.json("mark", finding["review_id"], finding["id"], "resolved")
    upgraded.json("close", "--all")
    assert upgraded.json("complete")["completed"]
    assert upgraded.json("verify")["ok"]


def test_an_open_review_outlives_its_evidence(upgraded):
    upgraded.codex.plays(says("FAIL", about("F-01", "stands")))
    review = upgraded.json("recheck", story.OPEN, code=1)
    assert any("log.txt is gone" in notice for notice in review["notices"])


def test_an_open_tasks_block_follows_its_work_to_a_new_branch(upgraded):
    upgraded.git("switch", "-qc", "elsewhere")
    upgraded.git("add", "-A")
    upgraded.git("commit", "-qm", "work")
    upgraded.write("more.py", "x\n")
    (task,) = upgraded.json("task", "list")
    assert (task["branch"], task["gate"]) == ("elsewhere", "failed")
    changes = upgraded.json("gate", "--dry-run")["changes"]
    assert [change["path"] for change in changes] == ["calc.py", "more.py", "notes.txt"]
