"""What a file's name says about its text: whether it is a program, and how it writes strings."""

from xreview_tui.core.secrets.rule import Syntax

_CODE = frozenset(
    b"py pyi pyx pyw js jsx mjs cjs ts tsx mts cts vue svelte astro coffee rb rake erb php pl pm "
    b"lua r jl go rs c h cc cpp cxx hh hpp m mm cu java kt kts scala groovy gradle clj cljs cs fs "
    b"vb swift dart ex exs erl hs ml elm zig nim cr sol sql tf hcl nix bzl proto graphql "
    b"ps1 psm1".split()
)
_SCRIPTS = frozenset(b"sh bash zsh fish ksh bat cmd tcl awk mk cmake html htm".split())
_QUOTED_DATA = frozenset(b"json jsonc json5 jsonl ipynb toml map".split())
_CONFIG = frozenset(b"yml yaml ini cfg conf cnf properties env".split())
_SYNTAXES: dict[bytes, Syntax] = {
    **dict.fromkeys(_CODE | _QUOTED_DATA, "code"),
    **dict.fromkeys(_CONFIG, "config"),
}


def _suffix(path: bytes) -> bytes:
    _, dot, suffix = path.rpartition(b".")
    return suffix.lower() if dot else b""


def syntax_of(path: bytes) -> Syntax:
    return _SYNTAXES.get(_suffix(path), "text")


def is_program(path: bytes, data: bytes = b"") -> bool:
    """Whether it is source code or a script, by its suffix or its `#!` line."""
    return (suffix := _suffix(path)) in _CODE or suffix in _SCRIPTS or data.startswith(b"#!")
