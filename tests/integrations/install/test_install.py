"""Installing into the agents' settings, and taking it out again."""

import codecs
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xreview_tui.config.home import bundled
from xreview_tui.core.agents import INSTALLS
from xreview_tui.integrations.install.health import installation_notices
from xreview_tui.integrations.install.settings_files import JsonFile, TomlFile
from xreview_tui.integrations.install.skill_scripts import SCRIPTS

FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
THEIRS = {"hooks": [{"type": "command", "command": "notify-send done"}]}
SCRIPTS_FOLDER = ".agents/skills/cross-provider-review/scripts"


def home_file(project, name, data):
    path = project.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stop_commands(path):
    groups = json.loads(path.read_bytes())["hooks"]["Stop"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def notices(project):
    return "\n".join(installation_notices(project.context()))


@pytest.mark.parametrize("agent", FILES)
def test_install_shows_its_changes_runs_twice_and_is_undone(project, agent):
    preview = project.run("install", agent, "--dry-run").out
    assert "Would create" in preview and f"hook stop --agent {agent}" in preview
    assert files_in(project.home) == {}

    project.json("install", agent)
    (command,) = stop_commands(project.home / FILES[agent])
    assert Path(command.split()[0]).is_file()
    assert "name: xreview" in (project.home / f".{agent}/skills/xreview/SKILL.md").read_text()
    assert project.json("install", agent)["changes"] == []

    project.json("uninstall", agent)
    assert files_in(project.home) == {}
    assert "not installed" in project.run("uninstall", agent).out


@pytest.mark.parametrize("scope", ["--user", "--project"])
def test_every_agent_gets_what_it_can_take_and_loses_it_again(project, scope):
    top = project.home if scope == "--user" else project.root
    before = files_in(top)
    for name, agent in INSTALLS.items():
        done = project.json("install", name, scope)
        written = "".join(Path(change["path"]).read_text() for change in done["changes"])
        is_locked = name != "opencode" and (name, scope) != ("kimi", "--project")
        assert (f"hook stop --agent {name}" in written) == is_locked
        assert (f"hook prompt --agent {name}" in written) == is_locked
        assert '"mcp"' in written and "name: xreview" in written
        assert is_locked or agent.limit in done["notices"]
        assert project.json("install", name, scope)["changes"] == []
    project.json("uninstall", scope, "--yes")
    assert files_in(top) == before


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        (
            "codex",
            ".codex/config.toml",
            '# Mine.\r\nmodel = "o3"\r\n\r\n[mcp_servers.a]\r\nb = 1\r\n',
        ),
        ("kimi", ".kimi-code/config.toml", '[[hooks]]\nevent = "Stop"  # Mine.\ncommand = "a"\n'),
        ("gemini", ".gemini/settings.json", '{\n  // Mine.\n  "a": "//", /* "b": { */\n}\n'),
        ("opencode", ".config/opencode/opencode.jsonc", '{"mcp": {"a": {},}} // Mine.'),
        ("claude", ".claude.json", '{"mcpServers": {"a": {"env": {"K": "ghp_%s"}}}}' % ("a1" * 18)),
    ],
)
def test_comments_and_other_servers_stay(project, agent, name, text):
    path = home_file(project, name, text)
    assert "a1a1" not in project.run("install", agent).out
    assert "xreview" in path.read_text()
    project.json("uninstall", agent)
    assert files_in(project.home) == {path: text.encode()}


def test_claudes_rule_needs_a_person_and_allows_no_command_of_the_agents(project):
    assert project.refused("install", "claude", "--permission-rule") == "person_required"
    assert "cannot name a command" in project.run("install", "claude", person=True, stdin="y\n").err
    shell, server = json.loads((project.home / FILES["claude"]).read_text())["permissions"]["allow"]
    assert shell.endswith("xreview --from-agent:*)") and server == "mcp__xreview"
    assert "--from-agent" in (project.home / ".claude/skills/xreview/SKILL.md").read_text()
    assert project.json("install", "claude")["changes"] == [] and "behind" not in notices(project)
    for words in (["gate", "--check", "true"], ["apply", "last"], ["prove", "r", "--unconfined"]):
        refused = project.spawn("--from-agent", *words)
        assert "not for an agent to run unasked" in refused.communicate()[1]
    project.json("uninstall", "claude")
    assert files_in(project.home) == {}


def test_a_projects_settings_name_no_path_of_this_machine(project):
    project.json("install", "claude", "--project")
    assert stop_commands(project.root / FILES["claude"]) == ["xreview hook stop --agent claude"]
    assert files_in(project.home) == {}
    assert "uninstall claude --project" in project.run("uninstall", "claude").out


def test_an_agents_moved_home_is_followed(project):
    moved = {"CLAUDE_CONFIG_DIR": str(project.base / "c"), "CODEX_HOME": str(project.base / "x")}
    for agent in FILES:
        project.json("install", agent, env=moved)
    assert stop_commands(project.base / "c/settings.json")
    assert stop_commands(project.base / "x/hooks.json")


@pytest.mark.parametrize(
    "text",
    [
        '{"model":"opus","n":1.10,"big":1e400,"name":"Zo\\u00eb Zoë"}',
        '{\r\n\t"env": {"A": "}"},\r\n\t"hooks": {\r\n\t\t"PreToolUse": []\r\n\t}\r\n}\r\n',
        json.dumps({"hooks": {"Stop": [THEIRS], "SessionStart": [THEIRS]}, "z": 1}, indent=4),
        '{"hooks": {"Stop": []}, "hooks": {"Stop": [{"hooks": [{"command": "a"}]}]}}',
        '{"hooks": {"Stop": [{"hooks": [{"command": "make lint && xreview hook stop"}]}]}}',
    ],
)
def test_settings_come_back_byte_for_byte(project, text):
    path = home_file(project, FILES["claude"], text)
    path.chmod(0o600)
    done = project.json("install", "claude")
    assert stop_commands(path)[-1].endswith("xreview hook stop --agent claude")
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(files_in(Path(done["backup"])).values()) == [text.encode()]
    project.json("uninstall", "claude")
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b" \n",
        b'{"hooks": null, "a": 1}',
        b'{"hooks": {"Stop": null}, "a": 1}',
        codecs.BOM_UTF8 + b'{"a": 1}',
        '{\r\n  "a": 1\r\n}'.encode("utf-16"),
    ],
)
def test_settings_as_people_save_them(project, data):
    path = home_file(project, FILES["codex"], data)
    project.json("install", "codex")
    assert len(stop_commands(path)) == 1
    assert json.loads(path.read_text()).get("a") == (1 if data.strip() else None)


_VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


@given(
    st.dictionaries(st.text(max_size=3), _VALUES, min_size=1, max_size=3),
    st.lists(_VALUES, max_size=2),
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_any_settings_gain_the_hook_and_nothing_else(settings, groups, indent):
    before = settings | ({"hooks": {"Stop": groups}} if groups else {})
    data = json.dumps(before, indent=indent).encode()
    file, ours = JsonFile(Path("settings.json"), data), {"command": "xreview hook stop"}
    file.append(("hooks", "Stop"), {"hooks": [ours]})
    after = json.loads(file.encoded())
    assert after["hooks"]["Stop"].pop() == {"hooks": [ours]}
    assert after == settings | {"hooks": {"Stop": groups}}
    file.remove(*file.find(("hooks", "Stop"), lambda item: item == ours))
    assert file.encoded() == data


@pytest.mark.parametrize(
    "text", ["{oops", "[]", '{"a": 1, // why\n}', '{"hooks": []}', '{"hooks": {"Stop": {}}}']
)
def test_settings_that_cannot_be_understood_are_left_alone(project, text):
    path = home_file(project, FILES["claude"], text)
    assert project.refused("install", "claude") == "bad_settings"
    assert files_in(project.home) == {path: text.encode()}
    assert f"Cannot tell what is installed: {path}" in notices(project)


def test_linked_settings_stay_linked(project):
    real = home_file(project, "dotfiles/claude.json", "{}")
    link = project.home / FILES["claude"]
    link.parent.mkdir()
    link.symlink_to(real)
    project.json("install", "claude")
    assert link.is_symlink() and stop_commands(real)
    project.json("uninstall", "claude")
    assert link.is_symlink() and real.read_text() == "{}"


def test_nothing_is_changed_unless_everything_can_be(project):
    path = home_file(project, ".claude/skills", "a file")
    assert project.refused("install", "claude") == "install_blocked"
    assert list(files_in(project.home)) == [path]


def test_a_moved_xreview_is_noticed_and_repaired_in_place(project):
    old = {"type": "command", "command": "'/gone away/xreview' hook stop", "timeout": 7}
    settings = {"hooks": {"Stop": [{"hooks": [old, *THEIRS["hooks"]]}]}}
    path = home_file(project, FILES["claude"], json.dumps(settings))
    assert "It calls /gone away/xreview, which is not there" in notices(project)
    project.json("install", "claude")
    assert "not there" not in notices(project) and '"timeout": 7' in path.read_text()
    project.json("uninstall", "claude")
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [THEIRS]}}


def test_a_skill_of_the_users_own_is_set_aside_and_put_back(project):
    skill = home_file(project, ".claude/skills/xreview/SKILL.md", "my notes")
    project.json("install", "claude")
    assert skill.with_name("SKILL.md.before-xreview").read_text() == "my notes"
    skill.write_text(skill.read_text() + "older")
    assert "is behind this version" in notices(project)
    project.json("uninstall", "claude")
    assert files_in(project.home) == {skill: b"my notes"}


def test_install_and_doctor_say_when_an_agent_will_not_run_the_hook(project):
    assert "Codex: no Stop hook" in notices(project)
    assert "/hooks" in project.run("install", "codex").out
    assert "It does not run yet" in notices(project)
    record = f'[hooks.state."{project.home / FILES["codex"]}:stop:0:0"]\ntrusted_hash = "x"\n'
    home_file(project, ".codex/config.toml", record)
    assert "You have trusted it" in notices(project)
    home_file(project, ".codex/config.toml", record + "enabled = false\n")
    assert "switched off" in notices(project)

    home_file(project, FILES["claude"], '{"disableAllHooks": true}')
    assert "disableAllHooks" in project.run("install", "claude").out
    assert "disableAllHooks" in notices(project)


def test_claudes_project_hook_is_also_where_a_subfolder_finds_it_and_git_does_not(project):
    exclude = project.write(".git/info/exclude", "mine")
    project.json("install", "claude", "--project")
    local = project.root / ".claude/settings.local.json"
    assert stop_commands(local) == stop_commands(project.root / FILES["claude"])
    assert local.name not in project.git("status", "--short", "-uall")
    assert "subfolder" not in notices(project)

    local.unlink()  # as in a fresh clone
    assert "in a subfolder: run `xreview install claude --project`" in notices(project)
    project.json("install", "claude", "--project")
    project.json("uninstall", "claude", "--project")
    assert exclude.read_text() == "mine" and not local.exists()


def test_what_claude_keeps_in_its_local_file_stays_and_stays_ignored(project):
    project.json("install", "claude", "--project")
    local = project.root / ".claude/settings.local.json"
    local.write_text(json.dumps(json.loads(local.read_text()) | {"disableAllHooks": True}))
    assert f"{local} sets disableAllHooks" in notices(project)
    project.json("uninstall", "claude", "--project")
    assert json.loads(local.read_text()) == {"disableAllHooks": True}
    assert local.name not in project.git("status", "--short", "-uall")


def test_geminis_own_hook_makes_up_for_the_projects_in_a_subfolder(project):
    said = "in a subfolder: run `xreview install gemini`"
    assert said in project.run("install", "gemini", "--project").out and said in notices(project)
    project.json("install", "gemini")
    assert "subfolder" not in notices(project)


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({}, False),
        ({"": "TRUST_FOLDER"}, True),
        ({"other": "TRUST_PARENT"}, True),
        ({"proj": "TRUST_FOLDER"}, False),
        ({"": "TRUST_FOLDER", "project": "DO_NOT_TRUST"}, False),
    ],
)
def test_gemini_runs_no_hook_in_a_folder_that_it_does_not_trust(project, rules, is_trusted):
    project.json("install", "gemini")
    named = {str(project.base / name): level for name, level in rules.items()}
    home_file(project, ".gemini/trustedFolders.json", json.dumps(named))
    assert ("trust that folder" not in notices(project)) == is_trusted


def test_the_skills_scripts_are_replaced_and_restored(project):
    original = project.write(f"{SCRIPTS_FOLDER}/{SCRIPTS[0]}", "print('the original')\n")
    project.json("install", "skill")
    for name in SCRIPTS:
        copy = project.root / SCRIPTS_FOLDER / name
        assert copy.read_bytes() == (bundled("adapters") / name).read_bytes()
        assert os.access(copy, os.X_OK)
    skill = (project.root / SCRIPTS_FOLDER).with_name("SKILL.md")
    assert "name: cross-provider-review" in skill.read_text()
    skill.write_text("The skill's own text.")
    assert project.json("install", "skill")["changes"] == []
    assert "behind" not in notices(project)

    original.write_text(original.read_text() + "# from an older version\n")
    assert f"{original} is behind" in notices(project)
    project.json("install", "skill")
    project.json("uninstall", "skill")
    assert files_in(original.parent) == {original: b"print('the original')\n"}


@pytest.mark.parametrize("args", [("claude", "--pre-commit"), ("git", "--sandbox-rule")])
def test_an_option_of_another_target_is_refused(project, args):
    assert project.refused("install", *args) == "bad_arguments"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n  "a": 1, // Mine.\n  "s": {"xreview": 1}\n}', '{\n  "a": 1 // Mine.\n}'),
        ('{"a": 1, // Mine.\n "s": {"xreview": 1}}', '{"a": 1 // Mine.\n}'),
        ('{\n  "s": {"xreview": "//"},\n  // Mine.\n  "a": 1\n}', '{\n  // Mine.\n  "a": 1\n}'),
        ('{\n  "s": {\n  "xreview": 1\n  /* "old": 2 */}\n}', '{\n  /* "old": 2 */\n}'),
        ("[s.xreview]\nb = 1\n\n# Mine.\n[a]\nb = 1\n", "# Mine.\n[a]\nb = 1\n"),
        ("a = 1\n\n[s.xreview]\nb = 1\n# Mine.", "a = 1\n# Mine.\n"),
    ],
)
def test_the_users_comments_outlast_the_entry_beside_them(before, after):
    path, data = Path("settings"), before.encode()
    file = JsonFile(path, data, has_comments=True) if before[0] == "{" else TomlFile(path, data)
    file.remove(("s", "xreview"))
    assert file.encoded().decode() == after


@pytest.mark.parametrize(
    ("agent", "name", "is_used"),
    [("opencode", ".config/opencode/opencode.jsonc", True), ("claude", ".claude.jsonc", False)],
)
def test_a_jsonc_file_is_used_only_for_the_agent_that_reads_it(project, agent, name, is_used):
    path = home_file(project, name, "{}")
    project.json("install", agent)
    assert ("xreview" in path.read_text()) == is_used
