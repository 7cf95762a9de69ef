"""The day's use of reviewers, against the limits that the user has set."""

from msgspec import Struct


class DailyUse(Struct, frozen=True):
    """Attempts and cost since local midnight, in all projects. A subscription reports no cost."""

    attempts: int
    cost_usd: float | None
    daily_attempts: int | None
    daily_usd: float | None

    @property
    def is_limited(self) -> bool:
        return self.daily_attempts is not None or self.daily_usd is not None

    @property
    def spent_setting(self) -> str | None:
        """The name of the limit that has been reached, if one has."""
        if self.daily_attempts is not None and self.attempts >= self.daily_attempts:
            return "budget.daily_attempts"
        if self.daily_usd is not None and (self.cost_usd or 0) >= self.daily_usd:
            return "budget.daily_usd"
        return None

    def __str__(self) -> str:
        limit = "" if self.daily_attempts is None else f" of {self.daily_attempts}"
        words = [f"{self.attempts}{limit} attempt{'s' * (bool(limit) or self.attempts != 1)}"]
        cost = "no cost reported" if self.cost_usd is None else f"${self.cost_usd:.2f}"
        if self.daily_usd is not None:
            words.append(f"{cost} of ${self.daily_usd:.2f}")
        elif self.cost_usd is not None:
            words.append(cost)
        return ", ".join(words)
