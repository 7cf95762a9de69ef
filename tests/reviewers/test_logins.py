"""Who pays, where a subscription's token goes, and what a login failure is called."""

import json
import os

import pytest

from tests.reviewers.test_profiles import home_file, invoked, resolved
from xreview_tui import system
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.family_rule import FamilyRule, model_faults, upgrade_notice
from xreview_tui.core.outcomes import Fault
from xreview_tui.reviewers.claude_stream import ClaudeParser
from xreview_tui.reviewers.failures import PROVIDER_SIGNS, classified
from xreview_tui.reviewers.gemini import GeminiParser
from xreview_tui.reviewers.profiles import cli_named, environment_for, program_path

SUBSCRIPTIONS = {
    "claude": (".claude/.credentials.json", '{"claudeAiOauth": {"accessToken": "dummy"}}'),
    "codex": (".codex/auth.json", '{"OPENAI_API_KEY": null, "tokens": {"access_token": "dummy"}}'),
    "gemini": (".gemini/oauth_creds.json", "{}"),
    "kimi": (
        ".kimi-code/config.toml",
        'default_model = "a"\nmodels.a.provider = "p"\nproviders.p.oauth.key = "oauth/kimi-code"',
    ),
}
ADDRESSES = {
    "claude": "ANTHROPIC_BASE_URL",
    "codex": "OPENAI_BASE_URL",
    "gemini": "CODE_ASSIST_ENDPOINT",
    "kimi": "KIMI_CODE_BASE_URL",
}
GATE = FamilyRule(("alibaba",), gate=True)


def refusal(name, **profile):
    with pytest.raises(XreviewError) as raised:
        resolved(name, **profile)
    return raised.value.code


@pytest.mark.parametrize("name", SUBSCRIPTIONS)
def test_a_subscriptions_token_goes_to_no_other_provider(name):
    home_file(*SUBSCRIPTIONS[name])
    assert resolved(name).paid_by == "subscription"
    assert refusal(name, env={ADDRESSES[name]: "http://127.0.0.1:1"}) == "subscription_elsewhere"
    os.environ[ADDRESSES[name]] = "https://anthropic.com.openai.com.gateway.example"
    assert refusal(name) == "subscription_elsewhere"
    os.environ[ADDRESSES[name]] = "http://localhost:1"  # The user's own proxy.
    assert resolved(name).paid_by == "subscription"
    if name != "kimi":  # Its models name their own providers.
        assert refusal(name, model="glm-5") == "subscription_elsewhere"


def test_a_gateway_with_its_own_token_is_paid_by_that():
    home_file(*SUBSCRIPTIONS["claude"])
    env = {"ANTHROPIC_BASE_URL": "https://gateway.example", "ANTHROPIC_AUTH_TOKEN": "theirs"}
    assert (resolved("claude", env=env).paid_by, resolved("claude").login_notice) == ("key", None)


def test_on_a_mac_the_keychain_may_hold_a_subscription(monkeypatch):
    monkeypatch.setattr(system, "IS_MAC", True)
    assert resolved("claude").paid_by is None
    gateway = {"ANTHROPIC_BASE_URL": "https://gateway.example"}
    assert refusal("claude", env=gateway) == "subscription_elsewhere"
    home_file(".claude.json", '{"oauthAccount": {"billingType": "stripe_subscription"}}')
    assert resolved("claude").paid_by == "subscription"


@pytest.mark.parametrize(
    ("name", "key"), [("claude", "ANTHROPIC_API_KEY"), ("codex", "CODEX_API_KEY")]
)
@pytest.mark.slow
def test_a_stray_key_is_named_and_the_user_can_choose(project, name, key):
    home_file(*SUBSCRIPTIONS[name])
    os.environ[key] = "stray"
    ask = ("start", "--author", "human", "--reviewer", name)
    preview = project.json(*ask, "--dry-run")
    assert preview["paid_by"] == {name: "key"} and key in preview["notices"][0]
    assert project.run(*preview["notices"][0].split("`")[1].split()[1:], person=True).code == 0
    told = project.json(*ask)
    assert told["attempts"][0]["paid_by"] == "subscription" and key not in str(told["notices"])
    assert key not in getattr(project, name).calls[-1]["env"]
    assert {r["name"]: r["paid_by"] for r in project.json("doctor")["reviewers"]}[
        name
    ] == "subscription"
    del os.environ[key]
    assert refusal(name, login="key") == "bad_cli_config"


def test_geminis_personal_login_is_none_and_a_key_takes_its_place(scratch):
    home_file(".gemini/settings.json", '{"security": {"auth": {"selectedType": "oauth-personal"}}}')
    home_file(*SUBSCRIPTIONS["gemini"])
    gemini, cli = resolved("gemini"), cli_named("gemini")
    assert cli.logged_in(gemini, environment_for(gemini)) is False
    assert cli.logged_in(gemini, environment_for(gemini) | {"GOOGLE_CLOUD_PROJECT": "p"}) is True
    os.environ["GEMINI_API_KEY"] = "dummy"
    invoked(scratch, resolved("gemini"))
    assert "gemini-api-key" in (scratch / "private/.gemini/settings.json").read_text()


def test_clouds_keep_their_credentials_and_helpers(scratch):
    os.environ.update(AWS_SECRET_ACCESS_KEY="private")
    home_file(".codex/config.toml", 'model_provider = "amazon-bedrock"')
    assert "AWS_SECRET_ACCESS_KEY" in invoked(scratch, resolved("codex")).environment
    helpers = {"gcpAuthRefresh": "a", "proxyAuthHelper": "b"}
    home_file(".claude/settings.json", json.dumps(helpers))
    (scratch / "second").mkdir()
    invoked(scratch / "second", resolved("claude"))
    assert json.loads((scratch / "second/private/settings.json").read_text()) == helpers


def test_each_login_failure_reads_as_not_logged_in():
    result = {"type": "result", "is_error": True, "error": "authentication_failed", "result": "No."}
    said = "Error authenticating: IneligibleTierError: This client is no longer supported"
    events = [*ClaudeParser().record(result), *GeminiParser().finish(1, f"Loading\n{said}\n")]
    texts = ("OAuth session expired", "invalid_grant", "Token refresh failed: 400")
    events += [classified(text, PROVIDER_SIGNS) for text in texts]
    assert [e.outcome for e in events if isinstance(e, Fault)] == ["not_logged_in"] * 5


@pytest.mark.parametrize(
    ("name", "asked", "reported", "result"),
    [
        ("gemini", "gemini-3-pro-preview", "gemini-3.1-pro-preview-customtools", "noted"),
        ("claude", "claude-opus-4-6", "claude-opus-5-20270101", "noted"),
        ("codex", "gpt-5.2", "gpt-5.5", "noted"),
        ("gemini", "flash-lite", "gemini-3.1-flash-lite-preview", "fine"),
        ("kimi", "k3", "k3", "fine"),
        ("codex", None, "next-month", "fine"),
        ("gemini", "gemini-3-pro-preview", "gemini-3.1-flash", "model_mismatch"),
        ("gemini", "gemini-3-flash", "gemini-3.1-flash-lite", "model_mismatch"),
        ("codex", "gpt-5.5", "gpt-5.2", "model_mismatch"),
        ("codex", "gpt-5", "gpt-5.5-mini", "model_mismatch"),
    ],
)
def test_an_upgrade_is_noted_and_a_lesser_model_is_not_accepted(name, asked, reported, result):
    reviewer = resolved(name, model=asked)
    noted = ["noted"] if upgrade_notice(reviewer, [reported]) else []
    faults = [fault.outcome for fault in model_faults(reviewer, [reported], GATE)]
    assert (faults + noted or ["fine"]) == [result]


@pytest.mark.parametrize("manager", ["mise", "asdf"])
def test_a_shim_runs_what_it_would_in_the_users_folder(project, manager):
    data = project.home / manager
    real = data / "installs/node/22/bin/codex"
    for folder in (real.parent, data / "shims"):
        folder.mkdir(parents=True)
    (project.rig / "bin/codex").rename(real)
    planted = project.write("bin/codex", "#!/bin/sh\n")
    says = f"echo {planted.parent}; echo {real.parent}" if manager == "mise" else f"echo {real}"
    tool = project.write(f"../rig/bin/{manager}", f"#!/bin/sh\n[ -e calc.py ] && {{ {says}; }}\n")
    shim = data / "shims/codex"
    shim.symlink_to(tool) if manager == "mise" else shim.write_text("#!/bin/sh\nexit 126\n")
    for program in (tool, shim, planted):
        program.chmod(0o755)
    os.environ["PATH"] = f"{shim.parent}:{os.environ['PATH']}"
    assert program_path(resolved("codex")) == str(shim)
    assert project.start("r", "--reviewer", "codex")["verdict"] == "PASS"
