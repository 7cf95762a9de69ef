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
    **{b"." + suffix: "code" for suffix in _CODE | _QUOTED_DATA},
    **{b"." + suffix: "config" for suffix in _CONFIG},
}


def syntax_of(path: bytes) -> Syntax:
    """Return how a file of this name writes its strings: as code, as config or as text."""
    return _SYNTAXES.get(path[path.rfind(b".") :].lower(), "text")


def is_program(path: bytes, data: bytes = b"") -> bool:
    """Whether it is source code or a script, by its suffix or its `#!` line."""
    _, dot, suffix = path.lower().rpartition(b".")
    return bool(dot and (suffix in _CODE or suffix in _SCRIPTS)) or data.startswith(b"#!")
