"""What the masker finds: python -m benchmarks.masking FOLDER...

It prints the share of the tests' planted secrets that is masked, and then each mask in the folders'
files, for a person to read. Give it code that holds no real secret, such as installed packages.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from tests.core.secrets.planted import masked, planted
from xreview_tui.core.languages import syntax_of
from xreview_tui.core.secrets import search
from xreview_tui.core.secrets.rule import Secret
from xreview_tui.core.settings import Limits


def _alarms(file: Path) -> Iterator[str]:
    data = search.narrowed(file.read_bytes())[0]
    first_spans: dict[Secret, tuple[int, int]] = {}
    for start, end, secret in search.disjoint(search.find(data, syntax_of(bytes(file)))):
        first_spans.setdefault(secret, (start, end))
    for secret, (start, end) in first_spans.items():
        before = data[max(0, start - 50) : start].rpartition(b"\n")[2].strip()
        yield f"{file}: {secret.kind}: {before!r} {data[start:end][:60]!r}"


def main(folders: list[str]) -> None:
    cases = list(planted())
    found = sum(value not in masked(text, name) for name, text, value in cases)
    print(f"planted: {found} of {len(cases)} masked")
    files = [
        path
        for folder in folders
        for path in sorted(Path(folder).rglob("*"))
        if path.is_file() and not path.is_symlink() and path.suffix != ".pyc"
        if path.stat().st_size <= Limits().file_bytes
    ]
    alarms = [alarm for file in files for alarm in _alarms(file)]
    print(*alarms, f"{len(alarms)} masks in {len(files):,} files", sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
