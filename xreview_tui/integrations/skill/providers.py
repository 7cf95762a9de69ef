"""Where the skill's two scripts differ."""

from msgspec import Struct

# The version of xreview in which the scripts in adapters/ last changed. Each is stamped with it.
ADAPTER_VERSION = "0.1.0"
BRIEF_FLAGS = (
    "task",
    "goal",
    "requirements",
    "constraints",
    "primary-target",
    "open-concerns",
    "review-ask",
)


class Provider(Struct, frozen=True, kw_only=True):
    name: str
    script: str
    other: str  # the author, where nothing says who that is
    model: str
    working_phase: str
    debate_rounds: int
    counters: dict[str, str]  # each name on the counter line, and its key in the stats


PROVIDERS = {
    "claude": Provider(
        name="claude",
        script="claude_opus_review.py",
        other="codex",
        model="opus",
        working_phase="reading",
        debate_rounds=3,
        counters={
            "cost_usd": "total_cost_usd",
            "input_tokens": "input_tokens",
            "output_tokens": "output_tokens",
            "cache_read": "cache_read_input_tokens",
            "cache_create": "cache_creation_input_tokens",
            "tool_calls": "tool_calls_total",
            "tools": "tool_calls_by_name",
        },
    ),
    "codex": Provider(
        name="codex",
        script="codex_review.py",
        other="claude",
        model="gpt-5.5",
        working_phase="running",
        debate_rounds=5,
        counters={
            "events": "events",
            "input_tokens": "input_tokens",
            "output_tokens": "output_tokens",
            "total_tokens": "total_tokens",
            "tool_calls": "tool_calls_total",
            "tools": "tool_calls_by_name",
        },
    ),
}


def _numbers(version: str) -> list[int]:
    return [int(part) if part.isdecimal() else 0 for part in version[:40].split(".")]


def version_notice(provider: Provider, stamp: str) -> str | None:
    """Returns a notice if a script's version stamp differs from the installed xreview's."""
    if _numbers(stamp) < _numbers(ADAPTER_VERSION):
        return (
            f"This copy of {provider.script} ({stamp}) is behind the installed xreview's "
            f"({ADAPTER_VERSION}). Update it with `xreview install skill`."
        )
    if _numbers(stamp) > _numbers(ADAPTER_VERSION):
        return f"The installed xreview is behind this {provider.script} ({stamp}). Upgrade it."
    return None
