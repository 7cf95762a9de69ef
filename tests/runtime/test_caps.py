"""A runaway command is stopped and shows nothing, and one that misses a file is told which."""

import os
import subprocess
import sys

import pytest

from xreview_tui.runtime import caps
from xreview_tui.snapshot.removal import remove

pytestmark = pytest.mark.slow

TOKEN = "ghp_" + "a1B2" * 9


def tried(project, *commands, code=1):
    """The runs of these commands, as `doctor --checks` makes them."""
    project.configure("".join(f"[[check]]\ncommand = '''{one}'''\n" for one in commands))
    return project.json("doctor", "--checks", code=code)["checks"]


def python(code):
    return f'python -S -c "{code}"'


def test_each_cap_stops_a_runaway_and_leaves_a_modest_command_alone(confined, monkeypatch):
    for name in ("DISK_BYTES", "TEMPORARY_BYTES"):
        monkeypatch.setattr(caps, name, 5_000_000)
    monkeypatch.setattr(caps, "MEMORY_BYTES", 100_000_000)
    endless = (
        "import time; f = {}; [(f.write(b'x' * 10**6), time.sleep(0.01)) for _ in range(6000)]"
    )
    runs = tried(
        confined,
        python(endless.format("open('big', 'wb')")),
        python(endless.format("__import__('tempfile').TemporaryFile(dir='.')")),
        python(endless.format("open('/tmp/big', 'wb')")),
        python(endless.format("open('/dev/shm/big', 'wb')")),
        python("import time; kept = b'x' * 2 * 10**8; time.sleep(60)"),
        python("[open(name, 'wb').write(b'x' * 10**6) for name in ('small', '/tmp/small')]"),
    )
    causes = [run["problem"].rpartition(" ")[2] for run in runs]
    assert causes == ["disk", "disk", "files", "files", "memory", ""]
    assert [run["exit_code"] for run in runs] == [None] * 5 + [0]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has such a /tmp")
def test_a_disk_that_lies_where_the_sandboxs_tmp_will_be_is_not_counted():
    device = os.stat("/").st_dev
    assert caps._used_bytes("/", f"{os.major(device)}:{os.minor(device)}") > 0
    assert caps._used_bytes("/", f"{os.major(device)}:{os.minor(device) + 1}") == 0


def test_folders_nested_without_end_are_removed(confined):
    nest = python("import os; [(os.mkdir('deep'), os.chdir('deep')) for _ in range(1200)]")
    assert tried(confined, nest, "test ! -e deep", code=0)
    assert not list(confined.state.glob("checks-*"))


def test_removal_unlocks_folders_and_follows_no_link(scratch):
    (scratch / "top/locked").mkdir(parents=True)
    (scratch / "kept").mkdir()
    (scratch / "top/locked/link").symlink_to(scratch / "kept")
    (scratch / "top/locked").chmod(0)
    remove(scratch / "top")
    assert not (scratch / "top").exists() and (scratch / "kept").is_dir()


def test_generated_source_is_there_masked_and_listed_and_other_ignored_files_are_named(confined):
    confined.write(".gitignore", "_version.py\nlocal.py\ndata/\n")
    confined.write("pkg/__init__.py", "")
    confined.write("pkg/_version.py", f"BUILT_WITH = '{TOKEN}'\n")
    confined.write("pkg/local.py", "MINE = 1\n")
    confined.write("data/rows.csv", "1\n")
    confined.write("test_key.py", f"KEY = '{TOKEN}'\nassert KEY[4:].isalnum()\n")
    version, local, data, key, honest = tried(
        confined,
        python("from pkg import _version; print(_version.BUILT_WITH[4:][::-1])"),
        python("import pkg.local"),
        "cat data/rows.csv",
        "python -S test_key.py",
        python("import calc; calc.mean([])"),
    )
    assert version["exit_code"] == 0 and "pkg/_version.py" in version["output"]
    assert TOKEN[4:][::-1] not in version["output"]
    assert "not have pkg/local.py" in local["output"] and "proof.readable" in data["output"]
    assert "masked in test_key.py" in key["output"]
    assert "proof.readable" not in honest["output"] and "masked" not in honest["output"]


def test_the_copys_package_is_imported_in_place_of_an_installed_one(confined):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", confined.root / ".venv"])
    confined.write(".gitignore", ".venv/\n")
    site = next(confined.root.glob(".venv/lib/*/site-packages"))
    confined.write(f"{site}/shop/__init__.py", "WHICH = 'installed'\n")
    confined.write("src/shop/__init__.py", "WHICH = 'copy'\n")
    (run,) = tried(confined, 'python -c "import shop; print(shop.WHICH)"', code=0)
    assert run["output"].strip() == "copy"
