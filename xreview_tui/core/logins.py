"""Who pays for a run, and where a subscription's token may go."""

from collections.abc import Mapping
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from xreview_tui.core.errors import XreviewError

PaidBy = Literal["subscription", "key"]

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PAYMENTS = {"subscription": "by subscription", "key": "by key", None: "in a way unknown"}


class Login(Struct, frozen=True):
    """How a CLI will authenticate, read from its settings. A cloud account counts as a key."""

    paid_by: PaidBy | None = None  # None where that cannot be told, as with a keychain
    endpoint: str | None = None  # a URL or a provider's name, if one is set
    overriding_key: str | None = None  # what wins over a stored subscription


def payment_text(paid_by: PaidBy | None) -> str:
    return _PAYMENTS[paid_by]


def payments_text(by_reviewer: Mapping[str, PaidBy | None]) -> str:
    return ", ".join(f"{name} {payment_text(paid_by)}" for name, paid_by in by_reviewer.items())


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def is_own_endpoint(login: Login, domains: tuple[str, ...]) -> bool:
    """Whether the run goes to the CLI's maker, who has these domains."""
    host = f".{_host(login.endpoint or '')}"
    return login.endpoint is None or any(host.endswith(f".{domain}") for domain in domains)


def require_token_stays_home(
    name: str, login: Login, domains: tuple[str, ...], is_users_usual: bool
) -> None:
    """Refuse a login that would send a subscription's token to another host than its maker's.

    The exception is a proxy on this machine that the user's CLI goes through anyway.
    """
    is_proxy = is_users_usual and _host(login.endpoint or "") in _LOOPBACK
    if login.paid_by == "subscription" and not (is_proxy or is_own_endpoint(login, domains)):
        raise XreviewError(
            "subscription_elsewhere",
            f"{name} would send your subscription's token to {_host(login.endpoint or '')}.",
            f"Give it that provider's own key in profiles.{name}.env, or remove the address.",
        )


def login_notice(name: str, login: Login, chosen: PaidBy | None) -> str | None:
    """Return a notice if a key is billed in place of a subscription, and nobody chose that."""
    if chosen or not login.overriding_key:
        return None
    return (
        f"{name} is billed to {login.overriding_key}, although a subscription is logged in. "
        f"To choose, run `xreview config set profiles.{name}.login subscription`, or `key`."
    )
