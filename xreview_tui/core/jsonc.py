"""JSON with comments and trailing commas, which the agents' CLIs allow in their settings."""

import re

STRING = r'("(?:\\.|[^"\\])*")'
COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
_TRAILING_COMMA = r",(?=\s*[]}])"


def plain(text: str) -> str:
    """Replace comments and trailing commas by spaces, to give JSON with the same positions."""
    for extra in (COMMENT, _TRAILING_COMMA):
        text = re.sub(f"{STRING}|{extra}", lambda m: m[1] or re.sub(".", " ", m[0]), text)
    return text
