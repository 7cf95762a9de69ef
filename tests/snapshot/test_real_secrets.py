"""A real reviewer that searches its whole copy finds no secret to pass on to its model."""

import json

import pytest

from tests.rig.real import RealCli
from tests.rig.scripts import answer

pytestmark = pytest.mark.clients

VALUE = "St9madeUp4Qa"


@pytest.mark.parametrize("name", ["codex", "claude"])
def test_what_a_reviewer_reads_is_masked(project, name):
    project.write(".env", f"MAILER={VALUE}\nPORT=587\n")
    project.write("mail.py", f'mailer("{VALUE}")\n')
    project.commit()
    project.git("mv", ".env", "production")
    project.write("settings.py", 'URL = "postgres://app:Ur7madeUp2Lk@db/shop"\n')
    with RealCli(project, name) as cli:
        reads = [cli.reads(file) for file in ("mail.py", "production", "settings.py")]
        cli.plays(*reads, {"verdict": answer("PASS")})
        project.start("r", "--reviewer", name, "--task", f"Rotate {VALUE}", author="human")
        sent = json.dumps([request.body for request in cli.requests])
    assert "madeUp" not in sent and r"mailer(\"*masked:" in sent
