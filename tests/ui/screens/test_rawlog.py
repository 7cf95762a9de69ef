import os
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ui.driver import control_room
from xreview_tui.ui.screens.rawlog import RawLogScreen
from xreview_tui.workflow.watch import logfile
from xreview_tui.workflow.watch.logfile import LogFile


def opened(path):
    file = LogFile(path)
    file.refresh()
    return file


def reading(project, path):
    return control_room(project.context(person=True), (80, 24), lambda: RawLogScreen(path, "r[/]"))


@pytest.mark.slow
async def test_it_follows_until_scrolled_up_and_survives_the_file_going(project):
    log = project.base / "stdout.jsonl"
    log.write_text("".join(f"line {number}.\n" for number in range(200)))
    log.with_name("stderr.log").write_text("a warning\n")
    async with reading(project, log) as user:
        await user.sees("line 199.", "following", "r[/]")
        with log.open("a") as file:
            print("[@click=app.quit]x[/] \x1b]52;c;eA==\x07 \u202e 漢字", file=file, flush=True)
            await user.sees("[@click=app.quit]x[/] �]52;c;eA==� �")
            await user.presses("g")
            await user.sees("line 0.", "paused")
            print("the latest" * 200, file=file, flush=True)
        await user.sees("3.9 kB", "line 0.")
        await user.presses("f")
        await user.sees("the latest", "following")
        await user.presses("e")
        await user.sees("a warning")
        log.with_name("stderr.log").unlink()
        await user.sees("there is no such file")
        os.mkfifo(log.with_name("stderr.log"))
        await user.sees("not a regular file")


@pytest.mark.slow
async def test_it_searches_200_megabytes_with_one_huge_line_and_never_loads_them(project):
    log = project.base / "stdout.jsonl"
    with log.open("wb") as file:  # The holes take no space, and read as one line of NULs.
        for offset, text in ((0, b"first\n"), (10**7, b"a NeEdle one"), (2 * 10**8, b"needle two")):
            file.seek(offset)
            file.write(text)
        file.write(b"\nlast\n")
    sizes, pread = [], os.pread
    with mock.patch("os.pread", lambda fd, size, at: sizes.append(size) or pread(fd, size, at)):
        async with reading(project, log) as user:
            await user.sees("last", "200 MB")
            assert sum(sizes) < 2_000_000
            await user.presses("/")
            await user.types("needle")
            await user.presses("enter")
            await user.sees("at byte 200,000,000")
            await user.presses("n")
            await user.sees("at byte 10,000,002, after going round", "paused at 5%")
            assert "NeEdle" in "".join(row[4:-2] for row in user.screen.split("\n"))
            await user.presses("/")
            await user.types("[/]")
            await user.presses("enter")
            await user.sees("“[/]” is not in the log")
    assert max(sizes) < 2_000_000


@given(
    st.lists(st.sampled_from(["\n", "x", "é", "漢", "x" * 9, "😀" * 7]), min_size=1, max_size=40)
)
def test_the_pieces_are_the_same_from_any_offset(tmp_path_factory, parts):
    data, path = "".join(parts).encode(), tmp_path_factory.getbasetemp() / "pieces"
    path.write_bytes(data)
    with mock.patch.object(logfile, "_BLOCK", 8):
        pieces = sorted({opened(path).piece_at(offset) for offset in range(len(data))})
    assert "".join(piece.decode() for _, piece in pieces).encode() == data
    assert all(b"\n" not in piece[:-1] and len(piece) <= 20 for _, piece in pieces)


def test_a_match_is_found_across_the_edge_of_a_chunk(scratch):
    path = scratch / "log"
    for at in range(12):
        path.write_bytes(b"." * at + b"word" + b"." * 9)
        with mock.patch.object(logfile, "_CHUNK", 5):
            found = {
                opened(path).find(b"WORD", start, backward, lambda: True)
                for start in (0, at, at + 1)
                for backward in (False, True)
            }
        assert found == {at}
