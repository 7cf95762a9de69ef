"""`xreview init`, and `uninstall` after it."""

import json
import shlex
import shutil
import subprocess
import tomllib

import pytest

from tests.rig.project import XREVIEW
from tests.rig.stand_ins import stand_in
from xreview_tui.core.errors import XreviewError
from xreview_tui.integrations.install import init, installer


def files_of(project):
    folders = (project.home, project.root)
    found = [p for folder in folders for p in folder.rglob("*") if ".git" not in p.parts]
    found += project.state.glob("config.toml")
    return {path: path.read_bytes() for path in found if path.is_file()}


@pytest.mark.slow
def test_it_shows_asks_sets_up_once_and_is_undone(project):
    project.write("Makefile", "test:\n\ttrue\n")
    project.write(".xreview.toml", "# Mine.\r\ntimeout_sec = 900\r\n")
    (project.rig / "bin" / "make").symlink_to("/bin/sh")
    before = files_of(project)

    declined = project.run("init", person=True, stdin="\nn\n")
    assert declined.code == 1 and "Would create" in declined.err and "make test" in declined.err
    assert "Commit .xreview.toml" in declined.err
    assert files_of(project) == before

    done = project.run("init", person=True, stdin="what?\nAlways\ny\n")
    assert done.code == 0 and done.out.endswith("xreview finish --author claude\n")
    settings = project.context().settings
    assert settings.hook.require_check and settings.check[0].command == "make test"
    assert (project.home / ".codex/skills/xreview/SKILL.md").exists()
    denied = project.json("gate", "--author", "claude", code=1)
    assert denied["error"]["code"] == "check_failed"  # It is trusted, so it ran.
    again = project.json("init", "--yes")
    assert again["changes"] == [] and again["found"]["trunk"] == "main"

    project.json("uninstall", "--yes")
    assert {p: data for p, data in files_of(project).items() if "sandboxes" not in str(p)} == before


@pytest.mark.slow
def test_a_script_has_to_say_yes_and_trusts_nothing(project):
    project.write("Makefile", "test:\n\ttrue\n")
    project.write(".xreview.toml", "[Hook]\nrequire-check = false\n")
    (project.rig / "bin" / "make").symlink_to("/bin/sh")
    assert project.json("init", code=1, stdin="y\n")["dry_run"]
    assert project.json("init", "--yes")["next_steps"][0] == "xreview trust"
    assert not project.context().settings.hook.require_check
    assert project.json("gate", "--author", "claude", code=1)["error"]["code"] == "checks_untrusted"


@pytest.mark.slow
def test_with_only_copilot_another_family_reviews(project):
    project.unconfigure()
    for cli in (project.claude, project.codex):
        cli.uninstall()
    stand_in(project, "copilot")
    project.json("init", "--yes")
    own = tomllib.loads((project.state / "config.toml").read_text())
    assert own["profiles"]["copilot-openai"] == {"cli": "copilot", "model": "gpt-5.4"}
    gate = project.json("gate", "--author", "grok-4", "--close", env={"COPILOT_CLI": "1"})
    assert (gate["reviewer"], gate["verdict"]) == ("copilot-openai", "PASS")
    project.json("uninstall", "--yes")
    assert not (project.state / "config.toml").exists()


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Makefile": "test := 1\n"}, None),
        ({"Makefile": "\ufefftest: lint\r\n", "go.mod": ""}, "make test"),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test\\""}}'}, None),
        ({"package.json": '{"scripts": {"test": "vitest"}}', "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"tox.ini": "deps = pytest"}, "pytest"),
        ({"pyproject.toml": "[tool.pytest]", "uv.lock": ""}, "uv run pytest"),
    ],
)
def test_the_projects_test_command(tmp_path, files, command):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert init.test_command(tmp_path) == command


def test_a_file_that_appears_while_it_asks_is_not_overwritten(project):
    def agrees(_):
        project.write(".xreview.toml", "timeout_sec = 900\n")
        return True

    with pytest.raises(XreviewError, match="has just changed"):
        installer.set_up(project.context(), agrees)
    assert (project.root / ".xreview.toml").read_text() == "timeout_sec = 900\n"


def test_a_skill_in_a_folder_that_agents_share_is_set_aside_and_put_back(project):
    own = project.home / ".claude/skills/xreview/SKILL.md"
    own.parent.mkdir(parents=True)
    own.write_text("My own.\n")
    (project.home / ".codex").mkdir(exist_ok=True)
    (project.home / ".codex/skills").symlink_to(own.parents[1])
    installer.set_up(project.context(), lambda _: True)
    assert own.with_name("SKILL.md.before-xreview").read_text() == "My own.\n"
    project.json("uninstall", "--yes")
    assert own.read_text() == "My own.\n"


def test_an_empty_list_of_checks_is_a_choice(project):
    project.write("Makefile", "test:\n\ttrue\n")
    project.write(".xreview.toml", "check = []\n")
    (project.rig / "bin" / "make").symlink_to("/bin/sh")
    installer.set_up(project.context(), lambda _: True)
    assert tomllib.loads((project.root / ".xreview.toml").read_text())["check"] == []


def test_a_runner_that_is_not_installed_gives_way_to_one_that_is(tmp_path):
    for name in ("uv.lock", "pytest.ini", ".venv/bin/pytest"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("[pytest]")
    (tmp_path / ".venv/bin/pytest").chmod(0o755)
    assert init.test_command(tmp_path) == ".venv/bin/pytest"


@pytest.mark.slow
def test_anyone_may_tighten_when_to_review_and_only_a_person_loosens_it(project):
    def hook():
        settings = project.context().settings.hook
        return settings.require_check, settings.background

    assert project.json("init", "--yes")["when"] == "finish" and hook() == (False, False)
    assert project.json("init", "--yes", "--when", "background")["next_steps"][0] == "xreview trust"
    assert hook() == (False, False)  # It spends allowance, so it waits for a person.
    assert project.json("init", "--yes", person=True)["when"] == "background"
    assert hook() == (False, True)
    project.json("init", "--yes", "--when", "always")
    assert project.json("init", "--yes")["changes"] == [] and hook() == (True, False)
    assert project.refused("init", "--yes", "--when", "finish") == "person_required"
    project.json("init", "--yes", "--when", "finish", person=True)
    assert hook() == (False, False)
    project.configure("hook.require_check = true\n")
    assert project.refused("init", "--yes", "--when", "finish", person=True) == "bad_config"


@pytest.mark.slow
def test_only_a_persons_yes_consents_to_sending_requests_and_to_the_rule(project):
    claude = project.home / ".claude/settings.json"
    project.json("init", "--yes")
    assert not project.context().settings.hook.send_requests
    assert "--from-agent" not in claude.read_text()
    plan = project.json("init", "--dry-run", person=True)
    assert "second provider" in str(plan["notices"]) and "permission rules" in str(plan["notices"])
    assert not project.context().settings.hook.send_requests
    project.json("init", "--yes", person=True)
    assert project.context().settings.hook.send_requests and "--from-agent" in claude.read_text()
    project.json("config", "set", "--project", "hook.send_requests", "false", person=True)
    project.json("init", "--yes", person=True)
    assert not project.context().settings.hook.send_requests
    assert project.refused("config", "set", "hook.send_requests", "true", person=True)


@pytest.mark.slow
def test_it_guards_the_trunk_alone_and_leaves_an_earlier_push_hook_as_it_is(project):
    def pushes(branch):
        argv = ["git", "push", "-q", "origin", f"HEAD:refs/heads/{branch}"]
        return not subprocess.run(argv, cwd=project.root, capture_output=True).returncode

    project.git("init", "-q", "--bare", "../remote")
    project.git("remote", "add", "origin", "../remote")
    project.git("push", "-q", "origin", "main")
    project.json("init", "--yes")
    project.commit()
    assert pushes("side") and not pushes("main")
    project.json("install", "git")
    project.json("init", "--yes")
    assert not pushes("another")


def test_uninstall_shows_its_plan_and_what_stays_and_asks(project):
    installer.set_up(project.context(), lambda _: True)
    before, hook = files_of(project), project.root / ".git/hooks/pre-push"
    assert project.json("uninstall", code=1)["dry_run"]
    asked = project.run("uninstall", person=True, stdin="\n")
    assert "all your projects" in asked.err and str(project.state) in asked.err
    assert asked.code == 1 and files_of(project) == before and hook.exists()
    assert project.run("uninstall", person=True, stdin="y\n").code == 0
    assert not hook.exists() and not (project.root / ".xreview.toml").exists()


@pytest.mark.slow
def test_the_hooks_outlive_an_upgrade_that_removes_the_versioned_folder(project, monkeypatch):
    link = project.home / ".local/bin/xreview"
    link.parent.mkdir(parents=True)
    old, new = (project.base / version / "bin" / "xreview" for version in ("1.0", "1.1"))
    for script in (old, new):
        script.parent.mkdir(parents=True)
        script.write_text(f'#!/bin/sh\nexec {shlex.join(XREVIEW)} "$@"\n')
        script.chmod(0o755)
    link.symlink_to(old)
    with monkeypatch.context() as installed:
        installed.setattr("sys.executable", str(old.with_name("python")))
        project.json("init", "--yes", person=True)
    shutil.rmtree(old.parents[1])
    link.unlink()
    link.symlink_to(new)

    hooks = json.loads((project.home / ".claude/settings.json").read_text())["hooks"]
    launcher = f"{project.home}/.codex/bin/xreview --version"
    for command in (hooks["Stop"][0]["hooks"][0]["command"], ".git/hooks/pre-push", launcher):
        ran = subprocess.run(command, shell=True, cwd=project.root, input=b"")
        assert ran.returncode == 0, command
