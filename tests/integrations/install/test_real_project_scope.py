"""After `install --project`, `doctor` says of the hook what each real agent then does."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.project import DEADLINE_SEC
from tests.rig.real_reviews import only
from xreview_tui.integrations.install.health import installation_notices

pytestmark = pytest.mark.clients

HEADLESS = {"claude": "-p", "gemini": "-p", "copilot": "--allow-all-tools -p", "kimi": "-p"}


@pytest.fixture(autouse=True)
def installed(project, cli):
    (project.rig / "bin" / "xreview").symlink_to(Path(sys.executable).with_name("xreview"))
    project.json("install", cli.name, "--project")


def turn(cli, folder, *options):
    """What the model was sent last, in a turn that has a sandbox to close."""
    cli.plays({"text": "Done."})
    folder.mkdir(exist_ok=True)
    subprocess.run(
        [cli.program, *options, *HEADLESS[cli.name].split(), "Hello."],
        cwd=folder,
        env=os.environ | {"PWD": str(folder)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=DEADLINE_SEC * 3,
        check=True,
    )
    return cli.requests[-1].text


def is_locked(cli, root, below="", *options):
    (root / ".review-sandboxes" / "left").mkdir(parents=True, exist_ok=True)
    return "do not finish yet" in turn(cli, root / below, *options)


def doctor(project):
    return "\n".join(installation_notices(project.context()))


@only("claude")
def test_claude_is_held_in_a_subfolder_of_any_worktree(project, cli):
    assert is_locked(cli, project.root, "sub") and "subfolder" not in doctor(project)
    project.commit()
    other = project.base / "other"
    project.git("worktree", "add", "-q", str(other))
    (project.root / ".claude/settings.local.json").unlink()
    assert not is_locked(cli, other, "sub") and "subfolder" in doctor(project)
    project.json("install", "claude", "--project", cwd=other)
    assert is_locked(cli, other, "sub")


@only("gemini")
def test_gemini_needs_trust_and_in_a_subfolder_the_users_hook(project, cli):
    assert not is_locked(cli, project.root, "", "--skip-trust")
    assert "trust that folder" in doctor(project)
    cli.home_file(".gemini/trustedFolders.json", json.dumps({str(project.root): "TRUST_FOLDER"}))
    assert is_locked(cli, project.root) and "trust that folder" not in doctor(project)
    assert not is_locked(cli, project.root, "sub") and "subfolder" in doctor(project)
    project.json("install", "gemini")
    assert is_locked(cli, project.root, "sub") and "subfolder" not in doctor(project)


@only("copilot")
def test_copilot_needs_trust(project, cli):
    assert not is_locked(cli, project.root) and "trust that folder" in doctor(project)
    cli.home_file(".copilot/config.json", json.dumps({"trustedFolders": [str(project.base)]}))
    assert is_locked(cli, project.root, "sub") and "trust that folder" not in doctor(project)


@only("kimi")
def test_kimi_needs_trust_for_the_server_and_the_users_hook_to_be_held(project, cli):
    assert "mcp__xreview" not in turn(cli, project.root) and "trust that folder" in doctor(project)
    assert not is_locked(cli, project.root) and "Kimi Code: no Stop hook" in doctor(project)
    key = hashlib.sha256(bytes(project.root)).hexdigest()[:12]
    record = json.dumps({"root": str(project.root), "trustedAt": 1})
    cli.home_file(f".kimi-code/workspace-trust/wd_project_{key}", record)
    assert "mcp__xreview" in turn(cli, project.root) and "trust that folder" not in doctor(project)
    project.json("install", "kimi")
    assert is_locked(cli, project.root, "sub") and "Kimi Code: no Stop hook" not in doctor(project)
