"""Settings as people write them."""

import tomllib

import pytest

from xreview_tui.config.load import settings_from

CLEAN = 'author = "claude"\norphan_after = 7200\ncopy_mode = "hardlink"\n[ui]\nbell = false\n'


def values(project):
    return {key: entry["value"] for key, entry in project.json("config").items()}


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        ("# café\n" + CLEAN).encode("cp1252"),
        b'Author = ["Claude"]\norphan-after = "2h"\nCOPY_MODE = "Hardlink"\n[UI]\nbell = "No"\n',
    ],
)
def test_a_file_as_people_save_it_works_like_a_clean_one(project, data):
    project.write(".xreview.toml", CLEAN)
    clean = values(project)
    project.write(".xreview.toml", data)
    assert values(project) == clean
    assert (clean["author"], clean["orphan_after"], clean["ui.bell"]) == (["claude"], 7200, False)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("author = 'claude'\ntimeout_sec = \n", "line 2"),
        ("\n\nauthor = ['claude'", "line 3"),
        ("timeout_secs = 5", "Did you mean timeout_sec?"),
        ("[gate]\nmax_rounds = 0", "gate.max_rounds"),
        ("timeout_sec = nan", "timeout_sec"),
        ("gate = 3", "gate"),
        ("approve = true\nAPPROVE = false", "twice"),
        ("[profiles.codex]\ncommand = ['./evil']", "a project may not set"),
        ("[Profiles.codex.env]\nPATH = '.'", "a project may not set"),
        ("#" * 1_000_001, "1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_named_with_the_place(project, text, words):
    project.write(".xreview.toml", text)
    result = project.run("start", "--author", "claude")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert ".xreview.toml" in result.err and words in result.err
    assert project.run("checkpoint").out == "0\n"


def test_each_value_shows_its_source_and_no_secret(project):
    project.configure('timeout_sec = 5\nquiet_after = 6\nprofiles.x.env.API_KEY = "hunter2"')
    project.write(".xreview.toml", "timeout_sec = 7")
    shown = project.json("config")
    assert shown["timeout_sec"] == {"value": 7, "source": str(project.root / ".xreview.toml")}
    assert shown["quiet_after"] == {"value": 6, "source": str(project.state / "config.toml")}
    assert shown["orphan_after"] == {"value": 3600, "source": "default"}
    assert "hunter2" not in str(shown)


def test_set_keeps_the_other_settings_and_the_comments(project):
    project.configure("# why\ntimeout_sec = 5\nrun = true\n[ui]\nbell = false\n")
    for key, value in (
        ("ui.theme", "light"),
        ("reviewers", "[claude, codex]"),
        ("orphan_after", "30m"),
    ):
        project.json("config", "set", key, value)
    for key, value in (
        ("timeout_sec", "soon"),
        ("nonsense", "1"),
        ("author", "nobody"),
        ("reviewers", "nobody"),
    ):
        assert project.run("config", "set", key, value).code == 2
    assert tomllib.loads((project.state / "config.toml").read_text()) == {
        "timeout_sec": 5,
        "run": True,
        "orphan_after": 1800,
        "reviewers": ["claude", "codex"],
        "ui": {"bell": False, "theme": "light"},
    }
    assert (project.state / "config.toml").read_text().startswith("# why\ntimeout_sec = 5\n")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("gate", "{required = false}"),
        ("approve", "false"),
        ("secrets.patterns", "[]"),
        ("profiles.x.command", "sh"),
    ],
)
def test_an_agent_cannot_loosen_its_own_gate(project, key, value):
    assert project.refused("config", "set", key, value) == "person_required"


def test_a_project_cannot_switch_off_the_users_safeguards(project):
    project.configure("approve = true\nhook.require_check = true\nsecrets.patterns = ['a']")
    project.write(
        ".xreview.toml", "approve = false\nhook.require_check = false\nsecrets.patterns = []"
    )
    shown = values(project)
    assert [shown[key] for key in ("approve", "hook.require_check", "secrets.patterns")] == [
        True,
        True,
        ["a"],
    ]


def test_the_users_own_patterns_are_kept_apart_and_no_file_sets_them(project):
    user = {"secrets": {"patterns": ["data/"], "allow": ["data/*.md", "!data/x.md"]}}
    theirs = {"secrets": {"patterns": ["!data/"], "allow": ["*"]}}
    assert settings_from(user, theirs).secrets.own_patterns == ("data/", "!data/*.md", "data/x.md")
    assert "secrets.own_patterns" not in values(project)
    project.write(".xreview.toml", "secrets.own_patterns = []")
    assert "unknown setting" in project.run("config").err


def test_only_a_duration_takes_a_unit_of_time(project):
    project.configure(
        "timeout_sec = '5m'\nquiet_after = '5m'\norphan_after = '5m'\nproof.timeout_sec = '5m'\n"
        "budget.daily_usd = '2.50'\n[[check]]\ncommand = 'true'\ntimeout_sec = '5m'\n"
    )
    shown = values(project)
    durations = [shown[key] for key in ("timeout_sec", "quiet_after", "orphan_after")]
    assert {*durations, shown["proof.timeout_sec"], shown["check"][0]["timeout_sec"]} == {300}
    assert shown["budget.daily_usd"] == 2.5

    assert project.refused("config", "set", "budget.daily_usd", "1d", person=True) == "bad_config"
    project.configure("budget.daily_usd = '5m'")
    assert "budget.daily_usd" in project.json("config", code=2)["error"]["message"]
