"""Telling a fix's code from its comments, docstrings and annotations."""

import ast
import warnings
from collections.abc import Iterator
from difflib import SequenceMatcher

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, String

_DIRECTIVES = (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
_TYPING = ("typing", "typing_extensions", "__future__", "collections.abc")


class _Source:
    """A file from which comments can be dropped, each as a whole."""

    def __init__(self, path: str, text: str) -> None:
        self._lines = text.split("\n")
        self._dropped: set[int] = set()
        # For each line, the number of each comment on it, and its columns there.
        self._comments: list[list[tuple[int, int, int]]] = [[] for _ in self._lines]
        lexer, row, column = find_lexer_class_for_filename(path.lower()), 0, 0
        for number, kind, value in lexer().get_tokens_unprocessed(text) if lexer else ():
            is_prose = (kind in Comment and kind not in _DIRECTIVES) or kind in String.Doc
            for at, piece in enumerate(value.split("\n")):
                row, column = (row + 1, 0) if at else (row, column)
                if is_prose and (piece or 0 < at < value.count("\n")):
                    self._comments[row].append((number, column, column + len(piece)))
                column += len(piece)

    def rows(self) -> Iterator[tuple[int, str]]:
        for row, whole in enumerate(self._lines):
            line = whole
            cuts = [cut for cut in self._comments[row] if cut[0] in self._dropped]
            for _, start, end in reversed(cuts):
                line = line[:start] + line[end:]
            if not cuts:
                yield row, line
            elif line.strip():
                yield row, line.rstrip() + "\r" * whole.endswith("\r")

    def drop_on(self, rows: list[tuple[int, str]]) -> bool:
        """Drop every comment that touches these rows. Return whether there was a new one."""
        found = {cut[0] for row, _ in rows for cut in self._comments[row]} - self._dropped
        self._dropped |= found
        return bool(found)


def without_changed_comments(path: str, old: str, new: str) -> tuple[str, str]:
    """Return both texts without the comments that differ, which would give away the fix."""
    before, after = _Source(path, old), _Source(path, new)
    while True:
        then, now = list(before.rows()), list(after.rows())
        lines = [[line for _, line in rows] for rows in (then, now)]
        matcher = SequenceMatcher(None, lines[0], lines[1])
        edits = [op for op in matcher.get_opcodes() if op[0] != "equal"]
        dropped = [before.drop_on(then[a:b]) | after.drop_on(now[c:d]) for _, a, b, c, d in edits]
        if not any(dropped):
            return "\n".join(lines[0]), "\n".join(lines[1])


class _Behaviour(ast.NodeTransformer):
    """Removes from a syntax tree what only a reader or a type checker sees."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST | None:
        node.returns = None
        is_overload = any(ast.unparse(one).endswith("overload") for one in node.decorator_list)
        return None if is_overload else self.generic_visit(node)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST | None:
        return self.visit_FunctionDef(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return self.visit_Assign(ast.Assign([node.target], node.value)) if node.value else None

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        is_call = isinstance(node.value, ast.Call) and ast.unparse(node.value.func)
        is_type = is_call and is_call.endswith(("TypeVar", "ParamSpec"))
        return None if is_type else self.generic_visit(node)

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        return node.orelse if ast.unparse(node.test).endswith("TYPE_CHECKING") else node

    def visit_Import(self, node: ast.Import) -> ast.AST | None:
        return None if all(alias.name in _TYPING for alias in node.names) else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module in _TYPING else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        is_cast = ast.unparse(node.func) in ("cast", "t.cast", "typing.cast")
        return node.args[1] if is_cast and len(node.args) == 2 else node


def behaviour(path: str, text: str) -> str | None:
    """Return a text that is equal for Python files that run alike. None if it is no Python."""
    if not path.lower().endswith(".py"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about the project's old code.
            return ast.dump(_Behaviour().visit(ast.parse(text.removeprefix("\ufeff"))))
    except (SyntaxError, ValueError, RecursionError):
        return None
