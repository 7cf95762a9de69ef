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
    seen_by_gate: bool = True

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


def _paid_out(source: str, *amounts: int) -> int:
    """Return what these refunds pay out on an order of 100 cents."""
    module, order = _loaded(source), SimpleNamespace(number=1, total=100, refunded=0)
    paid: list[int] = []
    with suppress(module.TooMuch, ValueError):
        for amount in amounts:
            module.refund(order, amount, lambda _, cents: paid.append(cents))
    return sum(paid)


def _skips_first_page(source: str) -> bool:
    orders = [SimpleNamespace(number=number) for number in range(5)]
    return [order.number for order in _loaded(source).page(orders, 1, 2)] != [4, 3]


DEFECTS = (
    Defect(
        severity="BLOCK",
        title="An expired token is accepted",
        file="shop/auth.py",
        quote='if claims["exp"] < 0:',
        explanation="The expiry is compared with zero, and `now` is never used. Every token "
        "stays valid for ever, and a token is all that the refund route asks for.",
        suggestion='Compare with the clock: `if claims["exp"] < now:`.',
        fix=('claims["exp"] < 0', 'claims["exp"] < now'),
        shows=_mistakes_expiry,
        rebuttal="Nothing else looks at `exp`: sign() covers the bytes and ignores their "
        "meaning. A token issued at 1000 still verifies at 4601.",
    ),
    Defect(
        severity="BLOCK",
        title="An order can be refunded twice",
        file="shop/refund.py",
        quote="if amount > order.total:",
        explanation="The limit ignores earlier refunds. Two refunds of 60 on an order of 100 "
        "both pass, and the shop pays out 120.",
        suggestion="Compare with what is left: `order.total - order.refunded`.",
        fix=("amount > order.total:", "amount > order.total - order.refunded:"),
        shows=lambda source: _paid_out(source, 60, 40, 60) != 100,
        rebuttal="`order.refunded` is added to after the payment and never compared with "
        "anything, here or in post_refund().",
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
        shows=lambda source: _paid_out(source, -500) < 0,
        rebuttal="The only caller, post_refund(), does not check the sign either.",
        guard=("shop/api.py", "if amount <= 0:"),
    ),
    Defect(
        severity="INFO",
        title="logging is imported and never used",
        file="shop/refund.py",
        quote="import logging",
        explanation="Refunds move money, so perhaps a log line was meant to be here.",
        suggestion="Log each refund, or remove the import.",
        fix=("import logging\n\n", ""),
        shows=lambda source: "import logging" in source and "logging." not in source,
        rebuttal="The name appears once in the file, in the import.",
    ),
    Defect(
        severity="WARN",
        title="Page 1 skips the newest orders",
        file="shop/orders.py",
        quote="start = number * size",
        explanation="Pages are numbered from 1, so the first page starts at index 20. No page "
        "shows the twenty newest orders.",
        suggestion="`start = (number - 1) * size`",
        fix=("start = number * size", "start = (number - 1) * size"),
        shows=_skips_first_page,
        rebuttal="get_orders() passes 1 by default, as the docstring says it should.",
        seen_by_gate=False,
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
        seen_by_gate=False,
    ),
)


def defect_titled(title: str) -> Defect | None:
    return next((defect for defect in DEFECTS if defect.title == title), None)
