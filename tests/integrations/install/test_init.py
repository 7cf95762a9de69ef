"""`xreview init`, and `uninstall` after it."""

import tomllib

import pytest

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

    declined = project.run("init", person=True, stdin="n\n")
    assert declined.code == 1 and "Would create" in declined.err and "make test" in declined.err
    assert files_of(project) == before

    done = project.run("init", person=True, stdin="y\n")
    assert done.code == 0 and done.out.endswith("xreview start --author claude\n")
    settings = project.context().settings
    assert settings.hook.require_check and settings.check[0].command == "make test"
    assert (project.home / ".codex/skills/xreview/SKILL.md").exists()
    denied = project.json("gate", "--author", "claude", code=1)
    assert denied["error"]["code"] == "check_failed"  # It is trusted, so it ran.
    again = project.json("init", "--yes")
    assert again["changes"] == [] and again["found"]["trunk"] == "main"

    project.json("uninstall")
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
    for cli in (project.claude, project.codex):
        cli.uninstall()
    stand_in(project, "copilot")
    project.json("init", "--yes")
    own = tomllib.loads((project.state / "config.toml").read_text())
    assert own["profiles"]["copilot-openai"] == {"cli": "copilot", "model": "gpt-5.4"}
    gate = project.json("gate", "--author", "grok-4", "--close", env={"COPILOT_CLI": "1"})
    assert (gate["reviewer"], gate["verdict"]) == ("copilot-openai", "PASS")
    project.json("uninstall")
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
    project.json("uninstall")
    assert own.read_text() == "My own.\n"


def test_an_empty_list_of_checks_is_a_choice(project):
    project.write("Makefile", "test:\n\ttrue\n")
    project.write(".xreview.toml", "check = []\n")
    (project.rig / "bin" / "make").symlink_to("/bin/sh")
    installer.set_up(project.context(), lambda _: True)
    assert tomllib.loads((project.root / ".xreview.toml").read_text())["check"] == []
