"""What a project remembers of its secrets, without keeping any of them."""

from collections.abc import Collection
from hashlib import blake2b
from string import ascii_lowercase, ascii_uppercase, digits, punctuation

from msgspec import Struct
from msgspec.structs import replace

_MAX_REMEMBERED = 20_000
_SHAPE = bytes.maketrans(
    (ascii_lowercase + ascii_uppercase + digits + punctuation).encode(),
    b"a" * 26 + b"A" * 26 + b"0" * 10 + b"." * len(punctuation),
)


def fingerprint(value: bytes, key: bytes) -> str:
    return blake2b(value, key=key, digest_size=8).hexdigest()


class Origin(Struct, frozen=True):
    """The withheld file that some content came from."""

    path: bytes
    is_encrypted: bool = False


class SecretMemory(Struct, frozen=True):
    """Fingerprints by which a secret is known after the file that gave it away has gone."""

    key: bytes  # of every fingerprint, and of the four digits in a mask
    shapes: frozenset[bytes] = frozenset()  # where each value has letters, capitals and digits
    fingerprints: frozenset[str] = frozenset()
    contents: dict[str, Origin] = {}  # of withheld files, by their git blob ids
    copies: dict[bytes, Origin] = {}  # the paths to which they were moved or copied
    newest_commit: str = ""  # up to which the history has been searched for withheld files

    def values_in(self, text: bytes) -> set[bytes]:
        """Returns the remembered values that occur in a text.

        Only what has their shape is hashed.
        """
        if not self.shapes:
            return set()
        from xreview_tui.core.secrets.search import any_of

        shape, found, start = text.translate(_SHAPE), set(), 0
        lengths = {len(one) for one in self.shapes}
        while match := any_of(self.shapes).search(shape, start):
            at = match.start()
            fitting = (text[at : at + n] for n in lengths if shape[at : at + n] in self.shapes)
            found |= {one for one in fitting if fingerprint(one, self.key) in self.fingerprints}
            start = at + 1
        return found

    def with_values(self, values: Collection[bytes]) -> "SecretMemory":
        """Returns this memory with these values added.

        One that has grown too large begins again.
        """
        kept = self if len(self.fingerprints) <= _MAX_REMEMBERED else SecretMemory(self.key)
        return replace(
            self,
            shapes=kept.shapes | {value.translate(_SHAPE) for value in values},
            fingerprints=kept.fingerprints | {fingerprint(value, self.key) for value in values},
        )

    def with_files(
        self, contents: dict[str, Origin], copies: dict[bytes, Origin], newest_commit: str
    ) -> "SecretMemory":
        latest = dict([*(self.contents | contents).items()][-_MAX_REMEMBERED:])
        copies = self.copies | copies
        return replace(self, contents=latest, copies=copies, newest_commit=newest_commit)
