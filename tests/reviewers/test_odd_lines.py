"""No output, however odd, makes a parser or the tally behind it raise."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reviewers.recorded import CASES, PARSERS, lines_of, tallied
from xreview_tui.core.receipts import Usage
from xreview_tui.reviewers.kimi import from_record

ODD = (None, True, -1, 10**30, 1e308, "", "\ud800\x00", [], [None, {}], {}, {"type": []})
VALUES = st.recursive(
    st.sampled_from(ODD) | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=3,
)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


def fields_of(cli):
    """One recorded example of each field of each kind of line."""
    streams = [case["stream"] for case in CASES.values() if case["cli"] == cli]
    found = {}
    for stream in streams + ["kimi/happy.wire.jsonl"] * (cli == "kimi"):
        for record in (json.loads(line) for line in lines_of(stream) if line.endswith(b"}")):
            kind = (record.get("type"), record.get("subtype"), record.get("role"))
            for path in places(record):
                found.setdefault(
                    (kind, tuple(k for k in path if isinstance(k, str))), (record, path)
                )
    return list(found.values())


def survives(cli, lines, stderr="", exit_code=0):
    tally = tallied(cli, lines, stderr, exit_code)
    if cli == "kimi":
        tally.take(from_record(lines, "the prompt", resumed=False))
    assert tally.progress.raw_events == len(list(filter(None, lines)))
    assert all(isinstance(answer, str) for answer in tally.answers)
    assert isinstance(tally.usage(Usage()), Usage)


@pytest.mark.parametrize("cli", PARSERS)
@pytest.mark.slow
def test_any_field_may_hold_anything(cli):
    fields = fields_of(cli)
    survives(cli, [json.dumps(replaced(*field, odd)).encode() for field in fields for odd in ODD])

    changed = st.builds(
        lambda f, new: json.dumps(replaced(*f, new)).encode(), st.sampled_from(fields), VALUES
    )

    @given(st.lists(changed | st.binary(), max_size=4), st.text(), st.sampled_from([0, 1, 41, -9]))
    def mixed(lines, stderr, exit_code):
        survives(cli, lines, stderr, exit_code)

    mixed()


@pytest.mark.parametrize("cli", PARSERS)
def test_what_is_no_record_is_counted_and_gives_no_answer(cli):
    lines = [b"[" * 100_000, b"\xff\xfe", b"[1]", b'{"type": "res', b'{"a":' * 5000, b"9" * 5000]

    tally = tallied(cli, lines)

    assert (tally.progress.event_types, tally.answers) == ({"not_json": len(lines)}, [])
