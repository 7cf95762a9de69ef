"""Telling white space that changes nothing from white space that means something.

What counts depends on the language: indentation does in Python and YAML and not in C, a space
between two words does in a shell, and everything does inside a string.
"""

import re
import tokenize
from io import StringIO

_MAX_LEXED = 500_000  # characters

# By the names of Pygments' lexers.
_FREE_FORM = {"C", "C++", "C#", "Java", "JavaScript", "TypeScript", "JSON", "Go", "Rust", "Kotlin"}
_FREELY_INDENTED = _FREE_FORM | {"Bash", "Ruby", "Lua", "Perl", "PHP", "SQL", "CSS", "TOML"}
_PROSE = {"Text only", "Markdown", "reStructuredText"}
# In these, a carriage return becomes part of a command, and in make a trailing space does too.
_KEEP_CARRIAGE_RETURNS = {"Bash", "Makefile"}

_KEPT = "\0"  # stands for a string or a comment while the space around it is taken out
_OPERATOR = r"[-+*/%&|^<>=!?:.]"
# A space is needed only between two words or two operators.
_NEEDLESS_SPACE = re.compile(rf" (?!(?<=\w )\w|(?<={_OPERATOR} ){_OPERATOR})")
_NEEDLESS_BREAK = re.compile(r"(?<=[(\[{,;])\n|\n(?=[)\]}])")


def is_only_white_space(path: str, old: str, new: str) -> bool:
    """Whether two texts of a file differ in nothing but white space that has no effect."""
    if "".join(old.split()) != "".join(new.split()):
        return False
    if len(old) > _MAX_LEXED:  # Too slow to tell. Doubt must not let a finding pass as fixed.
        return True
    return _significant(path, old) == _significant(path, new)


def _significant(path: str, text: str) -> list[str]:
    """What is left of the text without its needless white space."""
    from pygments.lexers import TextLexer, find_lexer_class_for_filename
    from pygments.token import Comment, String

    lexer = (find_lexer_class_for_filename(path.rpartition("/")[2], text) or TextLexer)()
    if lexer.name not in _KEEP_CARRIAGE_RETURNS and not text.startswith("#!"):
        text = text.replace("\r\n", "\n")
    if lexer.name == "Python" and (tokens := _python_tokens(text)) is not None:
        return tokens
    if lexer.name in _PROSE:
        lines = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", text)
        return [re.sub(r"\n{3,}", "\n\n", lines).strip("\n")]
    code, kept = [], []
    for _, kind, value in lexer.get_tokens_unprocessed(f"{text}\n"):
        if kind in String or (kind in Comment.Preproc and value != "\n"):
            kept.append(value)
            code.append(_KEPT)
        elif kind in Comment and value.strip():
            kept.append(" ".join(value.split()))
            code.append(_KEPT + "\n" * value.endswith("\n"))
        else:
            code.append(value)
    return [_squeezed("".join(code), lexer.name), *kept]


def _squeezed(code: str, language: str) -> str:
    """Code whose strings have been set aside, without the space that its language ignores."""
    lines = [line for line in code.split("\n") if line.strip()]
    if language != "Makefile":
        lines = [line.rstrip(" \t") for line in lines]
    if language in _FREELY_INDENTED:
        lines = [re.sub(r"[ \t]+", " ", line).lstrip(" ") for line in lines]
    code = "\n".join(lines)
    if language in _FREE_FORM:
        return _NEEDLESS_BREAK.sub("", _NEEDLESS_SPACE.sub("", code))
    return code


def _python_tokens(text: str) -> list[str] | None:
    """Its tokens, with blocks in place of indentation. None if it is not valid Python."""
    tokens = []
    try:
        for kind, string, *_ in tokenize.generate_tokens(StringIO(f"{text}\n").readline):
            if kind in (tokenize.INDENT, tokenize.DEDENT, tokenize.NEWLINE):
                tokens.append(f"<{tokenize.tok_name[kind]}>")
            elif kind == tokenize.COMMENT:
                tokens.append("".join(string.split()))
            elif kind != tokenize.NL:
                tokens.append(string)
    except (SyntaxError, tokenize.TokenError):
        return None
    return tokens
