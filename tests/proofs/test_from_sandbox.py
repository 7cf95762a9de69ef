"""An agent that Codex's rule lets out of its sandbox may prove and fix, and only confined."""

import pytest

from tests.integrations.test_install_rule import restricted, session  # noqa: F401 - fixtures
from tests.proofs.scripts import COMMAND, proves, reviewed

pytestmark = pytest.mark.slow


def test_it_proves_and_fixes_confined_or_not_at_all(confined, restricted):  # noqa: F811
    reviewed(confined, proves(command=f"touch {confined.base}/escaped; {COMMAND}"))
    for command, field, outcome in (("prove", "proof", "proved"), ("fix", "fix", "verified")):
        result = restricted(command, "r", "F-01").json[0][field]
        assert (result["outcome"], result["confined_by"]) == (outcome, "bubblewrap")
    assert not (confined.base / "escaped").exists()
    (confined.rig / "bin" / "bwrap").unlink()
    assert restricted("fix", "r").json["error"]["code"] == "confinement_unavailable"
