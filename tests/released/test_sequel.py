"""Proofs, hooks, trust and masks that a release stored must go on working after an upgrade."""

import json
import re
import subprocess
import sys
import tarfile

import pytest

from tests.released import sequel
from tests.released.record import RELEASES
from tests.released.sequel import ASKING, GATING, PASSED, PASSWORD, PROVED, TOKEN, hook_input
from tests.released.story import BASE, INSTALLED
from tests.released.test_released import ADVICE, UNPINNED_IN_A_NEW_RUN, lost, page
from tests.rig.proofs import PROPER, TEST_FILE, fixes
from tests.rig.scripts import BUG, PASSES, about, says

# Each ledger tags its masks in a way of its own, and these fields quote a masked file.
UNPINNED = re.compile(rf"{UNPINNED_IN_A_NEW_RUN.pattern}|excerpt|fix_diff")
MORE_RUNS = re.compile(r"[^:]*/proof/(reason|runs): ")  # A proof has controls now, and says so.


@pytest.fixture(params=sorted(RELEASES.glob("*/sequel")), ids=lambda folder: folder.parent.name)
def release(request):
    return request.param


@pytest.fixture
def upgraded(project, release):
    """What the release left, in another place, with hooks that call the present program."""
    project.root.rename(project.base / "unused")
    with tarfile.open(release / "stored.tar.gz") as archive:
        archive.extractall(project.base, filter="tar")
    for file in (*project.home.rglob("*"), *project.root.glob(".git/hooks/*")):
        if file.is_file():
            text = file.read_text().replace(str(INSTALLED), sys.prefix)
            file.write_text(text.replace(str(BASE), str(project.base)))
    return project


def claudes_hook(project, event, session):
    """Runs the command that is installed for this event, and returns its answer."""
    settings = json.loads((project.home / ".claude/settings.json").read_text())
    command = settings["hooks"][event][0]["hooks"][0]["command"]
    given = hook_input(session).encode()
    answer = subprocess.check_output(command, shell=True, input=given, cwd=project.root)
    return json.loads(answer or "{}")


@pytest.mark.slow
def test_each_command_still_prints_what_it_did(project, release):
    told, now = page(release, "told"), dict(sequel.tell(project))
    assert now.pop(sequel.TWO_PROMPTS)["json"]["error"]["code"] == "bad_arguments"
    for transcript in (told, now):  # The commands that it advises may change.
        held = transcript["hook stop --agent claude"]["json"]
        held["reason"] = re.sub("`.*?`", "COMMAND", held["reason"])
    gone = [line for line in lost(told, now, UNPINNED) if not MORE_RUNS.match(line)]
    assert "\n".join(gone) == ""


def test_what_was_stored_reads_as_it_did(upgraded, release):
    looked, now = page(release, "looked"), dict(sequel.look(upgraded))
    assert "\n".join(lost(looked, now, ADVICE)) == ""
    # Elsewhere a field named `fix` is advice.
    old, new = (said[f"findings {PROVED}"]["json"][0]["fix"] for said in (looked, now))
    assert old["outcome"] == "verified" and list(lost(old, new)) == []


def test_a_calibration_of_two_prompts_keeps_its_figures(upgraded, release):
    report = upgraded.json("calibrate", "--show")
    assert [c["scores"][0]["fence"].pop("run_tool") for c in report["columns"]] == [False, False]
    assert report == page(release, "told")[sequel.TWO_PROMPTS]["json"]
    columns = [(c["prompt_version"], c["reviews"], len(c["scores"])) for c in report["columns"]]
    assert columns == [("1", 2, 1), ("2", 2, 1)]
    assert "codex (prompt 1)" in upgraded.run("calibrate", "--show").out


def test_a_calibration_is_never_resumed_with_another_prompt(upgraded):
    upgraded.context().ledger.rows(
        "DELETE FROM calibration_trials "
        "WHERE json_extract(body, '$.attempt.started.prompt_version') = '1'"
    )
    assert upgraded.refused("calibrate", "--resume", "--yes") == "cases_changed"
    columns = upgraded.json("calibrate", "--abandon")["columns"]
    assert [column["reviews"] for column in columns] == [0, 2] and not upgraded.codex.calls


def test_the_checks_stay_trusted(upgraded):
    upgraded.codex.plays(says("FAIL", about("F-01", "stands")))
    checks = upgraded.json("recheck", PROVED, code=1)["checks"]
    assert [(check["command"], check["exit_code"]) for check in checks] == [(sequel.CHECK, 0)]


@pytest.mark.slow
@pytest.mark.parametrize("is_fixed_again", [False, True])
def test_a_proved_finding_is_fixed_and_resolved_by_its_test(upgraded, is_fixed_again):
    sequel.equip(upgraded)
    if is_fixed_again:
        upgraded.json("sync", PROVED)
        upgraded.claude.plays(fixes())
        assert upgraded.json("fix", PROVED, "F-01")[0]["fix"]["outcome"] == "verified"
    upgraded.json("apply", PROVED, "F-01")
    assert (upgraded.root / "calc.py").read_text() == sequel.SOURCE.replace(BUG, PROPER)
    assert (upgraded.root / TEST_FILE).exists()
    view = upgraded.json("recheck", PROVED)
    assert (view["verdict"], view["findings"][0]["marked_by"]) == ("PASS", "test")
    upgraded.json("close", "--all")
    assert upgraded.json("complete")["completed"] and upgraded.json("verify")["ok"]
    assert list(upgraded.state.glob("review-workspaces/*/[!.]*")) == []


def test_a_masked_token_stays_masked_and_a_sync_masks_the_password(upgraded):
    copy = upgraded.workspace(PASSED) / "calc.py"
    assert copy.is_relative_to(upgraded.state)
    upgraded.json("ask", PASSED, "--question", f"Is {TOKEN} safe?")
    assert TOKEN not in upgraded.codex.prompt + copy.read_text()
    assert PASSWORD in copy.read_text()
    upgraded.json("sync", PASSED)
    files = [file for file in copy.parent.rglob("*") if file.is_file()]
    assert [
        file for file in files if re.search(f"{TOKEN}|{PASSWORD}", file.read_text("latin-1"))
    ] == []


def test_a_recheck_has_the_evidence_that_was_kept(upgraded):
    upgraded.codex.plays(PASSES)
    upgraded.json("recheck", PASSED, "--whole")
    assert "Ran the tests." in upgraded.codex.prompt


@pytest.mark.slow
def test_the_installed_hooks_know_which_session_did_what(upgraded):
    upgraded.json("close", "--all")
    assert "decision" not in claudes_hook(upgraded, "Stop", ASKING)
    assert claudes_hook(upgraded, "Stop", "unknown")["decision"] == "block"
    upgraded.configure(sequel.SETTINGS.replace("require_check = true", ""))
    assert "decision" not in claudes_hook(upgraded, "Stop", "unknown")
    assert claudes_hook(upgraded, "Stop", GATING)["decision"] == "block"


@pytest.mark.slow
def test_the_installed_git_hooks_refuse_work_that_failed(upgraded):
    def refusal(*args):
        done = subprocess.run(["git", *args], cwd=upgraded.root, capture_output=True, text=True)
        assert done.returncode == 1
        return done.stderr

    upgraded.git("init", "-q", "--bare", "../remote")
    upgraded.git("push", "-q", "--no-verify", "../remote", "main")
    upgraded.git("add", "calc.py")
    assert "F-01" in refusal("commit", "-m", "Add a mean")
    upgraded.git("commit", "-qm", "Add a mean", "--no-verify")
    assert "F-01" in refusal("push", "../remote", "main")


def test_uninstalling_leaves_only_what_was_the_users(upgraded):
    upgraded.json("uninstall", "--yes", person=True)
    upgraded.json("uninstall", "git", person=True)
    files = [file for file in upgraded.home.rglob("*") if file.is_file()]
    left = {str(file.relative_to(upgraded.home)): file.read_text() for file in files}
    assert left == sequel.USERS_OWN
    assert list(upgraded.root.glob(".git/hooks/*")) == []
