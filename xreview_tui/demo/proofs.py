"""The scripted proofs and fixes. The tests are real, and really run."""

import re
from pathlib import Path
from typing import Any

from xreview_tui.demo.defects import Defect, defect_titled, read

_LABEL = "This is the demo's script, not a model."
_FINDING = re.compile(r"^BEGIN the finding \w+\nid \S+ \[\w+\] (.*) \([\w, ]+\)$", re.MULTILINE)

# For each defect that a test can show: the test's name, and its text.
_TESTS = {
    "An expired token is accepted": (
        "test_token_expiry",
        """\
import unittest

from shop import auth


class TokenExpiry(unittest.TestCase):
    def test_a_token_is_rejected_after_its_lifetime(self):
        token = auth.issue("ada", b"key", now=1000)
        with self.assertRaises(auth.Rejected):
            auth.verify(token, b"key", now=1001 + auth.LIFETIME)
""",
    ),
    "A negative refund charges the customer": (
        "test_negative_refund",
        """\
import unittest
from unittest.mock import Mock

from shop import api, auth


class NegativeRefund(unittest.TestCase):
    def test_a_negative_amount_never_reaches_the_payment(self):
        shop = Mock(key=b"key", now=lambda: 0)
        request = Mock(token=auth.issue("ada", b"key", 0), body={"order": 1, "amount": -500})
        with self.assertRaises(ValueError):
            api.post_refund(request, shop)
        shop.pay.assert_not_called()
""",
    ),
}


def _edits(defect: Defect | None, root: Path) -> list[dict[str, str]]:
    if defect is None or defect.fix[0] not in (read(root, defect.file) or ""):
        return []
    return [{"path": defect.file, "old": defect.fix[0], "new": defect.fix[1]}]


def proof_of(defect: Defect, root: Path) -> dict[str, Any]:
    """Return a defect's test, the command that runs it, and the fix that makes it pass."""
    name, text = _TESTS[defect.title]
    return {
        "command": f"python3 -m unittest discover tests {name}.py",
        "test": [{"path": f"tests/{name}.py", "old": None, "new": text}],
        "fix": _edits(defect, root),
    }


def proposal(prompt: str, root: Path) -> dict[str, Any] | None:
    """Return the test or the fix that the prompt asks for. None if it asks for neither."""
    wants_proof = "\nYou raised the finding below" in prompt
    if not wants_proof and "\nA reviewer raised the finding below" not in prompt:
        return None
    named = _FINDING.search(prompt)
    defect = defect_titled(named[1]) if named else None
    if not wants_proof:
        said = defect.suggestion if defect else "A script cannot fix what it did not plant."
        return {"message": f"{said}\n\n{_LABEL}", "fix": _edits(defect, root)}
    if defect is None or defect.title not in _TESTS or "\nBEGIN try 1 " in prompt:
        place = defect and defect.guarded_at(root)
        said = f"The only caller rejects it first ({place})." if place else "I have no test for it."
        return {"message": f"{said}\n\n{_LABEL}", "command": None, "test": [], "fix": []}
    said = f"The test does what the finding describes.\n\n{_LABEL}"
    return {"message": said, **proof_of(defect, root)}
