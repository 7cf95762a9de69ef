"""The real CLIs under a stored subscription login, made of dummy tokens."""

import base64
import json
import os
import time

import pytest

from tests.rig.real_reviews import PASS, only, review

pytestmark = pytest.mark.clients


def subscribe(cli):
    """Returns the token that the CLI should send."""
    tomorrow = int(time.time()) + 86400
    if cli.name == "claude":
        del os.environ["ANTHROPIC_API_KEY"]
        login = {"accessToken": "dummy-subscription", "expiresAt": tomorrow * 1000}
        login |= {"scopes": ["user:inference", "user:profile"], "subscriptionType": "pro"}
        cli.home_file(".claude/.credentials.json", json.dumps({"claudeAiOauth": login}))
        return login["accessToken"]
    plan = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "dummy"}
    claims = json.dumps({"exp": tomorrow, "https://api.openai.com/auth": plan})
    token = f"e30.{base64.urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.dummy"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy"}
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    stored = {"tokens": tokens | {"account_id": "dummy"}, "last_refresh": now}
    cli.home_file(".codex/auth.json", json.dumps(stored))
    os.environ["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{cli.model.url}/oauth/token"
    return token


def sent(cli):
    return " ".join(cli.requests[-1].headers.values())


@only("claude", "codex")
def test_the_receipt_names_the_login_that_reached_the_model(project, cli):
    token = subscribe(cli)
    cli.plays(PASS)
    assert review(project, cli)["attempts"][0]["paid_by"] == "subscription"
    assert token in sent(cli)
    assert "image_gen" not in json.dumps(cli.requests[-1].body["tools"])

    os.environ["ANTHROPIC_API_KEY" if cli.name == "claude" else "CODEX_API_KEY"] = "stray-key"
    told = review(project, cli, name="stray")
    assert told["attempts"][0]["paid_by"] == "key" and "billed to" in " ".join(told["notices"])
    assert "stray-key" in sent(cli)

    project.configure(f'profiles.{cli.name}.login = "subscription"')
    assert review(project, cli, name="chosen")["attempts"][0]["paid_by"] == "subscription"
    assert token in sent(cli) and "stray-key" not in sent(cli)


@only("claude", "codex")
def test_a_subscription_that_is_refused_is_not_logged_in(project, cli):
    subscribe(cli)
    error = {"type": "authentication_error", "message": "OAuth token has expired"}
    cli.plays({"error": {"status": 401, "body": {"type": "error", "error": error}}})
    review(project, cli, outcome="not_logged_in")


@only("claude")
def test_a_profiles_address_never_gets_the_subscription(project, cli):
    subscribe(cli)
    project.configure(f'profiles.claude.env.ANTHROPIC_BASE_URL = "{cli.model.url}"')
    ask = ("start", "--author", "human", "--reviewer", "claude")
    assert (project.refused(*ask), cli.requests) == ("subscription_elsewhere", [])


@only("codex")
def test_the_probe_tries_the_temporary_folders(project, cli):
    cli.plays(PASS)
    machine = project.json("doctor", "--probe", "--reviewer", "codex", code=1)["machine"]
    assert [check["name"] for check in machine if check["ok"]] == [
        "processes",
        "file clones",
        "codex's sandbox",
    ]
