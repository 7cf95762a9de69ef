"""What is wrong with the demo's project. Each test runs the code, so any real fix counts."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from xreview_tui.core.text import decode


@dataclass(frozen=True, slots=True, kw_only=True)
class Defect:
    severity: str
    title: str
    file: str
    quote: str
    explanation: str
    suggestion: str
    fix: tuple[str, str]  # the scripted author replaces the one with the other
    shows: Callable[[str], bool]  # in this text of the file
    rebuttal: str  # to whoever disputes it
    guard: tuple[str, str] | None = None  # a file, and the line in it that makes it harmless

    def is_in(self, root: Path) -> bool:
        """Whether the project still has this defect. Code that no longer runs is not fixed."""
        source = read(root, self.file)
        try:
            return source is not None and self.shows(source)
        except Exception:  # noqa: BLE001 - the user's edit can raise anything.
            return True

    def guarded_at(self, root: Path) -> str | None:
        """Return the file and line of the guard that makes it harmless, if there is one."""
        file, text = self.guard or ("", "")
        line = line_of(read(root, file) or "", text) if self.guard else None
        return f"{file}:{line}" if line else None


def read(root: Path, file: str) -> str | None:
    return decode((root / file).read_bytes()) if (root / file).is_file() else None


def line_of(source: str, text: str) -> int | None:
    return next((n for n, line in enumerate(source.split("\n"), 1) if text in line), None)


def _loaded(source: str) -> Any:
    names: dict[str, Any] = {"__name__": __name__, "print": lambda *_, **__: None}
    exec(source, names)
    return SimpleNamespace(**names)


def _mistakes_expiry(source: str) -> bool:
    auth = _loaded(source)
    token = auth.issue("ada", b"key", 1000)
    auth.verify(token, b"key", 1001)
    with suppress(auth.Rejected):
        auth.verify(token, b"key", 1001 + auth.LIFETIME)
        return True
    return False


def _pays_less_than_nothing(source: str) -> bool:
    order = SimpleNamespace(number=1, total=100, refunded=0)
    with suppress(ValueError):
        _loaded(source).refund(order, -500, lambda *_: None)
    return bool(order.refunded)


DEFECTS = (
    Defect(
        severity="BLOCK",
        title="An expired token is accepted",
        file="shop/auth.py",
        quote='if claims["exp"] < 0:',
        explanation="The expiry is compared with zero, and `now` is never used. Every token "
        "stays valid for ever.",
        suggestion='Compare with the clock: `if claims["exp"] < now:`.',
        fix=('claims["exp"] < 0', 'claims["exp"] < now'),
        shows=_mistakes_expiry,
        rebuttal="Nothing else looks at `exp`: sign() covers the bytes and ignores their "
        "meaning. A token issued at 1000 still verifies at 4601.",
    ),
    Defect(
        severity="WARN",
        title="A negative refund charges the customer",
        file="shop/refund.py",
        quote="pay(order.number, amount)",
        explanation="Nothing here rejects an amount below zero, so a refund of -500 would take "
        "money from the customer. I did not trace the callers.",
        suggestion="Reject an amount that is not positive.",
        fix=(
            "    pay(order.number",
            '    if amount <= 0:\n        raise ValueError("the amount must be positive")\n'
            "    pay(order.number",
        ),
        shows=_pays_less_than_nothing,
        rebuttal="The only caller, post_refund(), does not check the sign either.",
        guard=("shop/api.py", "if amount <= 0:"),
    ),
    Defect(
        severity="INFO",
        title="The rollout has no way back",
        file="docs/rollout.md",
        quote="3. Switch it on for everyone.",
        explanation="No step says what to watch afterwards, or when to switch refunds off again.",
        suggestion="Add a step that names the signal and the way back.",
        fix=("everyone.\n", "everyone.\n4. If payouts exceed refunds recorded, switch it off.\n"),
        shows=lambda source: "\n4." not in source,
        rebuttal="The plan ends at step 3.",
    ),
)


def defect_titled(title: str) -> Defect | None:
    return next((defect for defect in DEFECTS if defect.title == title), None)
