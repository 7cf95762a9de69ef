"""Naming a failure from what a provider said, for the CLIs that only pass its words on."""

import re

from xreview_tui.core.outcomes import Fault, Outcome

Signs = tuple[tuple[Outcome, str], ...]

LOGIN_FAILURE = (
    r"not logged in|/login|(log|sign) in again|login required|api key (not valid|expired)"
    r"|invalid[_ ](api[_ ]key|grant)|unauthenticated|authentication[_ ](failed|error)"
    r"|(oauth|session|token|credentials?)\b[\w ]{0,30}(expired|revoked)|token refresh failed"
)

# The first match wins. Providers report a spent allowance as 403 and as 429.
PROVIDER_SIGNS: Signs = (
    (
        "quota",
        r"usage limit|insufficient[_ ](quota|balance|credits)|exceeded your current quota"
        r"|daily quota|credit balance|out of credits|\b402\b",
    ),
    ("context_overflow", r"context[_ ]?(window|length|overflow)|token limit|prompt is too long"),
    ("not_logged_in", rf"\b40[13]\b|{LOGIN_FAILURE}"),
    ("rate_limited", r"\b429\b|rate[_ ]limit"),
    ("bad_invocation", r"\b40[04]\b"),
)


def classified(message: str, *tables: Signs) -> Fault:
    """Return the fault that a CLI's error text names. Never pass it a review's own words."""
    for outcome, sign in (row for table in tables for row in table):
        if re.search(sign, message[:2000], re.IGNORECASE):
            return Fault(outcome, message)
    return Fault("provider_error", message)
