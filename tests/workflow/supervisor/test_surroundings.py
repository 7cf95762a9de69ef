"""The clock jumps, the disk fills, or the sandbox is deleted or damaged."""

import os
import shutil
import time

import psutil
import pytest

from tests.rig.bench import PASS, READ
from tests.rig.project import until
from xreview_tui.runtime.live import read_live


@pytest.mark.parametrize("jump", [-86400, 86400], ids=["back", "forward_as_after_sleep"])
def test_a_jump_of_the_wall_clock_neither_kills_nor_condemns(bench, monkeypatch, jump):
    flag = bench.project.rig / "jumped"
    bench.nursery.inject(f"""
import time
from xreview_tui import clock
real = time.time
time.time = lambda: real() + {jump} * os.path.exists({str(flag)!r})
clock.now = lambda: clock.stamp(time.time())
""")
    latch, real = bench.held(), time.time
    flag.touch()
    monkeypatch.setattr(time, "time", lambda: real() + jump)
    until(lambda: bench.status()["state"] == "active")
    assert bench.status()["orphan"] is False
    latch.release()
    assert 0 <= bench.ends(bench.wait(), "completed")["elapsed_sec"] < 86400


def test_a_full_disk_under_the_logs(bench):
    bench.nursery.inject("""
import errno, stat
real = os.write
def write(file, data):
    if stat.S_ISREG(os.fstat(file).st_mode) and b"thread.started" in bytes(data):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    return real(file, data)
os.write = write
""")
    attempt = bench.ends(bench.gate([READ, PASS]), "output_overflow")
    assert "No space left" in attempt["message"]


@pytest.mark.parametrize("receipt", ["Started", "Ended"])
def test_a_full_disk_under_the_ledger(bench, receipt):
    bench.nursery.inject(f"""
from xreview_tui.ledger.store import Ledger
real = Ledger.add_receipt
def add_receipt(ledger, uid, receipt):
    if type(receipt).__name__ == {receipt!r}:
        ledger.rows("PRAGMA max_page_count = 1")
        ledger.put_blob(os.urandom(100_000))
    return real(ledger, uid, receipt)
Ledger.add_receipt = add_receipt
""")
    result = bench.gate([READ, PASS])
    assert (result.code, result.json["state"], result.json["verdict"]) == (3, "dead", None)
    assert "disk is full" in result.json["failure"]["message"]
    assert len(bench.reviewer.calls) == (receipt == "Ended")  # No launch without a first receipt.
    bench.assert_no_process_is_left()
    assert bench.project.json("close", "r")["checkpoint"] == 0
    assert bench.rounds() == []


@pytest.mark.parametrize("how", ["rm -rf", "git clean -fdx", "git clean -ffdx"])
@pytest.mark.slow
def test_a_sandbox_that_is_deleted_in_mid_run(bench, how):
    latch = bench.held()
    supervisor = psutil.Process(bench.supervisor())
    supervisor.suspend()  # Or it might write into a folder that is about to go.
    until(lambda: supervisor.status() == psutil.STATUS_STOPPED)
    shutil.rmtree(bench.sandbox) if how == "rm -rf" else bench.project.git(*how.split()[1:])
    assert not bench.project.json("check", code=1)["conditions"][0]["holds"]
    supervisor.resume()
    latch.release()
    bench.ends(bench.wait(), "mutation")
    assert bench.project.json("close", "r")["checkpoint"] == 0


def test_a_truncated_state_file_is_reported_and_still_counts(bench):
    bench.gate([READ, PASS])
    os.truncate(bench.sandbox / "runtime.json", 20)
    (review,) = bench.project.json("list")
    assert (review["orphan"], review["verdict"]) == (True, "PASS")
    assert "runtime.json" in review["damage"]
    assert bench.project.json("checkpoint", code=1)["checkpoint"] == 1
    assert bench.project.json("close", "--orphans")["checkpoint"] == 0


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink(__file__, path)])
def test_a_state_file_that_is_no_file_is_refused_and_leaks_no_descriptor(scratch, make):
    make(scratch / "runtime.json")
    before = set(os.listdir("/dev/fd"))
    for _ in range(3):
        with pytest.raises(OSError):
            read_live(scratch / "runtime.json")
    assert len(os.listdir("/dev/fd")) <= len(before)


def test_a_state_file_that_is_truncated_in_mid_run_heals(bench):
    latch = bench.held()
    os.truncate(bench.sandbox / "runtime.json", 20)
    assert bench.status()["state"] in ("starting", "active")
    latch.release()
    bench.ends(bench.wait(), "completed")
    assert bench.status()["damage"] is None
