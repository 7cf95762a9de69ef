"""From a profile and the user's own CLI settings to a command line and an environment."""

import json
import os
import sys
import tomllib
from pathlib import Path

import msgspec
import pytest

from tests.rig.scripts import answer, finding
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.settings import Settings
from xreview_tui.reviewers import codex
from xreview_tui.reviewers.base import Launch
from xreview_tui.reviewers.gemini import as_text
from xreview_tui.reviewers.profiles import built_in, cli_named, environment_for, resolve

KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "MOONSHOT_API_KEY", "GEMINI_API_KEY", "AWS_PROFILE")
KEYS += ("ZHIPU_API_KEY", "HF_TOKEN")


def resolved(name, **profile):
    return resolve(name, msgspec.convert({"profiles": {name: profile}}, Settings))


def home_file(name, text):
    path = Path(os.environ["HOME"], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())


def invoked(scratch, reviewer, private=()):
    for name in ("private", "workspace"):
        (scratch / name).mkdir()
    launch = Launch(
        reviewer=reviewer,
        workspace=scratch / "workspace",
        scratch=scratch / "private",
        prompt="A prompt.",
        schema={},
        strict_schema={},
        session=None,
        environment=environment_for(reviewer),
        private=private,
    )
    return cli_named(reviewer.cli).invocation(launch)


def test_every_built_in_profile_has_its_module():
    assert {name: cli_named(name).name for name in built_in()} == {
        name: name for name in ("claude", "codex", "copilot", "gemini", "kimi", "opencode")
    }


@pytest.mark.parametrize(
    ("name", "profile", "family", "pool"),
    [
        ("claude", {}, "anthropic", "claude"),
        ("gemini", {"model": "pro"}, "google", "gemini"),
        ("own", {"cli": "claude", "model": "kimi-k2"}, "moonshot", "claude:moonshot"),
        ("opencode", {"model": "openrouter/claude-sonnet-4"}, "anthropic", "opencode:anthropic"),
        ("copilot", {"model": "gpt-5.4"}, "openai", "copilot:openai"),
        ("copilot", {"model": "auto"}, None, "copilot"),
        ("opencode", {"model": "openai/house-model"}, None, "opencode"),
        ("codex", {"model": "next-month"}, "openai", "codex"),
        ("codex", {"model": "house-model", "command": ["codex", "--oss"]}, None, "codex"),
        ("codex", {"model": "house", "env": {"OPENAI_BASE_URL": "https://a.test"}}, None, "codex"),
        ("claude", {"model": "fable"}, "anthropic", "claude"),
        ("claude", {"model": "arn:x", "env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}, None, "claude"),
        ("kimi", {"model": "k3"}, "moonshot", "kimi"),
        ("gemini", {"model": "flash-lite"}, "google", "gemini"),
        ("codex", {"model": "house-model", "family": "Acme", "pool": "lab"}, "acme", "lab"),
        ("codex", {"model": "claude-opus-5", "family": "openai"}, "anthropic", "codex:anthropic"),
        ("own", {"command": ["x"], "family": "claude"}, "anthropic", "own"),
        ("own", {"command": ["x"]}, None, "own"),
    ],
)
def test_the_family_follows_the_model(name, profile, family, pool):
    reviewer = resolved(name, **profile)

    assert (reviewer.family, reviewer.pool) == (family, pool)


USER_MODELS = {
    "claude": (".claude/settings.json", '{"env": {"ANTHROPIC_DEFAULT_OPUS_MODEL": "glm-5"}}'),
    "codex": (".codex/config.toml", 'profile = "p"\nmodel = "o3"\nprofiles.p.model = "glm-5"\n'),
    "kimi": (".kimi-code/config.toml", 'default_model = "a"\nmodels.a.model = "glm-5"\n'),
    "gemini": (".gemini/settings.json", '{\n// mine\n"model": {"name": "glm-5"}}'),
    "opencode": (".config/opencode/opencode.jsonc", '{"x": "//", /* z */ "model": "z/glm-5",\n}'),
    "copilot": (".copilot/settings.json", '{"model": "glm-5"}'),
}


@pytest.mark.parametrize("name", USER_MODELS)
def test_the_clis_own_settings_choose_the_model_and_a_broken_file_is_named(name):
    path, text = USER_MODELS[name]
    home_file(path, text)
    assert resolved(name).family == "zhipu"

    home_file(path, "{ = ")
    with pytest.raises(XreviewError, match=path) as refusal:
        resolved(name)
    assert refusal.value.code == "bad_cli_config"


@pytest.mark.parametrize(
    ("name", "profile", "code"),
    [
        ("own", {"cli": "os"}, "bad_config"),
        ("own", {"model": "gpt-5"}, "bad_config"),
        ("codex", {"model": "--yolo"}, "bad_model"),
    ],
)
def test_a_profile_that_cannot_work_is_refused(name, profile, code):
    with pytest.raises(XreviewError) as refusal:
        resolved(name, **profile)

    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("name", "profile", "own"),
    [
        ("claude", {}, {"ANTHROPIC_API_KEY"}),
        ("claude", {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}}, set()),
        ("codex", {}, {"OPENAI_API_KEY"}),
        ("kimi", {}, {"MOONSHOT_API_KEY"}),
        ("gemini", {}, {"GEMINI_API_KEY"}),
        ("opencode", {"model": "google/gemini-3"}, {"GEMINI_API_KEY"}),
        ("opencode", {"model": "amazon-bedrock/nova"}, {"AWS_PROFILE"}),
        ("opencode", {"model": "ollama/qwen3"}, set()),
        ("copilot", {}, {"GITHUB_TOKEN"}),
        ("copilot", {"env": {"COPILOT_PROVIDER_BASE_URL": "http://127.0.0.1:1"}}, set()),
        ("opencode", {"model": "zai-coding-plan/glm-5"}, {"ZHIPU_API_KEY"}),
        ("opencode", {"model": "huggingface/qwen3"}, {"HF_TOKEN"}),
        ("claude", {"env": {"CLAUDE_CODE_USE_MANTLE": "1"}}, {"ANTHROPIC_API_KEY", "AWS_PROFILE"}),
        ("claude", {"login": "subscription"}, set()),
        ("own", {"command": ["x"]}, set()),
        ("own", {"command": ["x"], "env": {"KEY": "$OPENAI_API_KEY"}}, {"KEY"}),
    ],
)
def test_a_reviewer_gets_its_own_keys_and_no_others(scratch, name, profile, own):
    others = ("GITHUB_TOKEN", "CLAUDE_CODE_MESSAGING_TOKEN", "CODEX_THREAD_ID", "GIT_DIR")
    os.environ.update(dict.fromkeys((*KEYS, *others), "private"), EDITOR="ed")

    environment = invoked(scratch, resolved(name, **profile)).environment

    assert {key for key, value in environment.items() if value == "private"} == own
    assert (environment["EDITOR"], environment["XREVIEW_ACTIVE"]) == ("ed", "1")


def test_a_token_in_codexs_config_stays_off_the_command_line(scratch):
    provider = '{experimental_bearer_token = "tok-1", http_headers = {X-Key = "tok-2"}}'
    home_file(".codex/config.toml", f'model_provider = "p"\nmodel_providers.p = {provider}\n')

    invocation = invoked(scratch, resolved("codex"))

    assert "tok-" not in str(invocation.argv)
    assert {"tok-1", "tok-2"} <= set(invocation.environment.values())


def test_codex_is_kept_to_the_copy_even_where_its_install_is_unknown(scratch):
    argv = invoked(scratch, resolved("codex", command=["true"])).argv

    assert 'default_permissions="review"' in argv and "--sandbox" not in argv


def test_codex_keeps_its_copy_where_the_folder_around_that_must_be_closed(scratch, monkeypatch):
    monkeypatch.setattr(codex, "_MINIMAL", (f"{scratch.parent}/",))  # As if that were /usr.
    (scratch / "ledger").touch()

    argv = " ".join(invoked(scratch, resolved("codex", command=["true"]), (scratch,)).argv)

    assert f'"{scratch}/ledger" = "none"' in argv
    assert f'"{scratch}" =' not in argv and f'"{scratch}/workspace" =' not in argv


def test_opencode_is_never_left_to_choose_a_model(scratch):
    with pytest.raises(XreviewError, match="PROVIDER/MODEL"):
        invoked(scratch, resolved("opencode"))


@pytest.mark.parametrize("name", ["claude", "codex", "kimi", "gemini", "opencode", "copilot"])
def test_a_program_that_shows_no_read_only_mode_is_a_problem(name):
    reviewer = resolved(name, command=["true"], model="some/model")

    assert cli_named(name).read_only_problem(reviewer, dict(os.environ))


@pytest.mark.parametrize("name", ["kimi", "gemini"])
def test_an_empty_home_is_not_logged_in(name):
    assert cli_named(name).logged_in(resolved(name), dict(os.environ)) is False


def test_only_an_at_sign_that_could_name_a_file_is_escaped_for_gemini():
    plain = "@@ -1 +1 @@\n+@pytest.fixture, dev@example.org, a @ b"
    assert as_text(plain, ["pytest.ini", "src"]) == plain
    for mention in ("src/a.py", "SRC", "pytest.ini:3.", "/etc/hosts", "./x", "x/../src", '"a b"'):
        assert as_text(f"see @{mention}", ["pytest.ini", "src"]).startswith(f"see \\@{mention}\n")


def test_any_program_can_review_but_holds_a_gate_only_with_a_family(project):
    code = f"import sys; sys.stdin.read(); print({json.dumps(answer('FAIL', finding()))!r})"
    profile = f"[profiles.own]\ncommand = {json.dumps([sys.executable, '-IS', '-c', code])}\n"
    gate = ("--mode", "gate", "--reviewer", "own")
    project.configure(profile)
    assert project.refused("start", "--author", "claude", *gate) == "unknown_family"

    project.configure(profile + 'family = "acme"\n')
    view = project.start("r", *gate, code=1)

    assert (view["verdict"], view["attempts"][0]["models_reported"]) == ("FAIL", [])
    assert view["attempts"][0]["cli_version"].startswith("sha256:")


@pytest.mark.parametrize(
    "value",
    ["a\nb\x7f\\,],]", [], {}, [{"path": "/é/" + "x" * 200}] * 2, {"a.b": {"c": [1.5, True]}}],
)
def test_codex_is_given_each_setting_as_one_line_of_toml(value):
    flag, setting = codex._overrides({"key": value})
    assert flag == "-c" and "\n" not in setting and tomllib.loads(setting) == {"key": value}
