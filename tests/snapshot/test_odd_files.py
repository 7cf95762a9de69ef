"""Files as a real machine has them."""

import os

import pytest

from xreview_tui.core.text import decode

not_as_root = pytest.mark.skipif(os.geteuid() == 0, reason="root can read everything")


def dry_run(project, *args):
    return project.run("start", "--author", "claude", "--dry-run", *args)


@not_as_root
def test_what_is_untracked_and_unreadable_is_skipped_and_listed(project):
    closed = [project.write("data/pg/base", "x").parent, project.write(".env", "A=1")]
    for path in closed:
        path.chmod(0)
    withheld = dry_run(project, "--json").json["withheld"]
    closed[0].chmod(0o700)
    assert [(item["path"], item["changed"]) for item in withheld] == [
        (".env", True),
        ("data/pg", True),
    ]


@not_as_root
def test_a_tracked_file_that_is_unreadable_is_refused_with_advice_that_works(project):
    (project.root / "README.md").chmod(0)
    assert "`chmod -R u+rX ./README.md`" in dry_run(project).err
    (project.root / "README.md").chmod(0o400)
    assert dry_run(project).code == 0


def test_a_change_that_is_too_large_names_the_limit(project):
    project.configure("limits.file_bytes = 20")
    refusal = dry_run(project, "--json").json["error"]
    assert "limits.file_bytes" in refusal["hint"] and "secrets.allow" not in refusal["hint"]


def test_a_files_name_cannot_forge_a_line(project):
    project.write("a\nWithheld: nothing.", "x")
    project.write("b\nChanged: nothing/.env", "x")
    lines = dry_run(project).out.splitlines()
    assert [line[:11] for line in lines if line.startswith(("Changed:", "Withheld:"))] == [
        "Changed: 'a",
        "Withheld: '",
    ]


def test_a_lone_carriage_return_ends_a_line(project):
    project.write("old.c", "int a;\rint b;\rint c;\r")
    assert "@@ -0,0 +1,3 @@" in dry_run(project, "old.c", "--json").json["prompt"]
    assert decode(b"a\rb\r") == "a\nb\n"
    assert decode(b"a\rb\r\nc") == "a\rb\nc"
