"""What a project remembers of its secrets, without keeping any of them."""

import re
from collections.abc import Collection
from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace

from xreview_tui.core.secrets import SHORTEST_REPEAT

_MAX_REMEMBERED = 20_000
_RUN = rb"[^\s\"'`]{%d,}" % SHORTEST_REPEAT


def fingerprint(value: bytes, key: bytes) -> str:
    return blake2b(value, key=key, digest_size=8).hexdigest()


class Origin(Struct, frozen=True):
    """The withheld file that some content came from."""

    path: bytes
    is_encrypted: bool = False


class SecretMemory(Struct, frozen=True):
    """Lets a secret be known again after the file that gave it away has changed or gone."""

    key: bytes  # of every fingerprint, and of the four digits in a mask
    beginnings: dict[str, set[int]] = {}  # a fingerprint of each value's beginning, and its lengths
    fingerprints: set[str] = set()
    contents: dict[str, Origin] = {}  # of withheld files, by their git blob ids
    copies: dict[bytes, Origin] = {}  # the paths to which they were moved or copied
    newest_commit: str = ""  # up to which the history has been searched for withheld files

    def values_in(self, text: bytes) -> set[bytes]:
        """The remembered values that occur in a text."""
        found: set[bytes] = set()
        for run in set(re.findall(_RUN, text)) if self.beginnings else ():
            for at in range(len(run) - SHORTEST_REPEAT + 1):
                beginning = fingerprint(run[at : at + SHORTEST_REPEAT], self.key)
                for length in self.beginnings.get(beginning, ()):
                    if fingerprint(value := run[at : at + length], self.key) in self.fingerprints:
                        found.add(value)
        return found

    def with_values(self, values: Collection[bytes]) -> "SecretMemory":
        """This memory and these values. One that has grown too large begins again."""
        beginnings, fingerprints = dict(self.beginnings), set(self.fingerprints)
        if len(fingerprints) > _MAX_REMEMBERED:
            beginnings, fingerprints = {}, set()
        for value in values:
            beginning = fingerprint(value[:SHORTEST_REPEAT], self.key)
            beginnings[beginning] = {*beginnings.get(beginning, ()), len(value)}
            fingerprints.add(fingerprint(value, self.key))
        return replace(self, beginnings=beginnings, fingerprints=fingerprints)

    def with_files(
        self, contents: dict[str, Origin], copies: dict[bytes, Origin], newest_commit: str
    ) -> "SecretMemory":
        latest = dict([*(self.contents | contents).items()][-_MAX_REMEMBERED:])
        copies = self.copies | copies
        return replace(self, contents=latest, copies=copies, newest_commit=newest_commit)
