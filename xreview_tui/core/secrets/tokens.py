"""Tokens that are known by their issuer's format. The prefix stays visible."""

import re
from typing import Any

from xreview_tui.core.secrets.keys import PRIVATE_KEY
from xreview_tui.core.secrets.rule import Rule, Secret, Syntax
from xreview_tui.core.secrets.values import is_filler, is_wordy

# Each kind's prefixes, and how many characters follow them at least.
_FORMATS: tuple[tuple[str, str, int], ...] = (
    ("AWS access key", "AKIA ASIA", 16),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 16),
    ("GitLab token", "glpat- gldt- glrt-", 20),
    ("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", 16),
    ("Slack token", "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-", 16),
    ("Anthropic key", "sk-ant-", 16),
    ("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", 16),
    ("API key", "sk-or-v1- sk-kimi- sk- xai- gsk_ pplx- r8_ lin_api_ ntn_ PMAK- ATATT glsa_", 20),
    ("Google key", "AIza GOCSPX- ya29.", 28),
    ("npm token", "npm_", 36),
    ("PyPI token", "pypi-AgE", 50),
    ("RubyGems key", "rubygems_", 48),
    ("Docker token", "dckr_pat_", 24),
    ("Hugging Face token", "hf_", 34),
    ("DigitalOcean token", "dop_v1_ doo_v1_", 64),
    ("Shopify token", "shpat_ shpss_ shpca_", 32),
    ("Vault token", "hvs.", 24),
    ("Supabase key", "sbp_ sb_secret_", 24),
    ("Tailscale key", "tskey-", 24),
    (PRIVATE_KEY, "AGE-SECRET-KEY-1", 58),
)
_BY_PREFIX = {
    prefix.encode(): (kind, least) for kind, names, least in _FORMATS for prefix in names.split()
}
# Those with more structure. The group is the secret part.
_SHAPES = {
    "JSON web token": r"eyJ[\w-]+\.eyJ[\w-]+\.([\w-]{20,})",
    "SendGrid key": r"SG\.([\w-]{22}\.[\w-]{43})",
    "Slack webhook": r"hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})",
    "Discord webhook": r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{30,})",
    "Telegram token": r"\d{8}:(AA[\w-]{30,})",
}


def _stands_alone(data: bytes, start: int, end: int) -> bool:
    """Whether it is a whole word that is not called. One also begins after `\\n` or a colour."""
    before = data[max(0, start - 12) : start]
    begins = not before[-1:].isalnum() or re.search(rb"\\.\Z|\x1b\[[\d;]*m\Z", before)
    return bool(begins) and data[end : end + 1] != b"("


def _prefixed(found: Any, data: bytes, syntax: Syntax) -> Secret | None:
    (kind, least), body = _BY_PREFIX[found[1]], found[2]
    if kind == "AWS access key" and not re.fullmatch(rb"[A-Z0-9]{16}", body):
        return None
    if len(body) < least or is_filler(body) or is_wordy(body):
        return None
    return Secret(kind, (found.span(2),)) if _stands_alone(data, *found.span()) else None


def _shaped(kind: str, pattern: str) -> Rule:
    def judge(found: Any, data: bytes, syntax: Syntax) -> Secret | None:
        is_called = data[found.end() : found.end() + 1] == b"("
        return None if is_called or is_filler(found[1]) else Secret(kind, (found.span(1),))

    return Rule(pattern, judge, is_sure=True)


_PREFIXES = "|".join(prefix.decode().replace(".", r"\.") for prefix in _BY_PREFIX)
RULES = (
    Rule(rf"({_PREFIXES})([\w-]{{16,}})", _prefixed, is_sure=True),
    *(_shaped(kind, pattern) for kind, pattern in _SHAPES.items()),
)
