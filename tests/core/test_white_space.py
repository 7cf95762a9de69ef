"""Which white space changes a file, and which does not."""

import pytest

from xreview_tui.core.white_space import is_only_white_space

PY = "def f(a):\n    if a:\n        g(a, 'x y')\n    return a  # done\n"
JS = "function f(a) {\n  // add\n  return g(a + 1, 'x y');\n}\n"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", PY, PY + "\n"),
        ("a.py", PY, PY.rstrip()),
        ("a.py", PY, "\n" + PY.replace("\n", "  \r\n\r\n")),
        ("a.py", PY, PY.replace("    ", "  ")),
        ("a.py", PY, PY.replace("g(a, ", "g(\n a ,").replace("# done", "#  done")),
        ("a.py", "x = (\n", "x = (\n\n"),
        ("a.js", JS, JS + "\n"),
        ("a.js", JS, JS.replace("  ", "\t").replace("a + 1,", "a+1,\n").replace("// ", "//  ")),
        (
            "a.c",
            "#include <a.h>\nint f(void) { return 1; }",
            "#include <a.h>\n\nint f( void ){\nreturn 1;\n}\n",
        ),
        ("a.go", "func f() {\n\tg()\n}\n", "func f()  {\n\n    g()\n}\n"),
        ("a.json", '{"a": [1, 2]}', '{\n  "a": [\n    1,\n    2\n  ]\n}\n'),
        ("a.sh", "if a; then\n  b c\nfi\n", "if a; then\n\n    b  c \nfi\n\n"),
        ("a.yml", "a:\n  b: 1\n", "a:\n\n  b: 1  \n\n"),
        ("Makefile", "a:\n\tb\n", "\na:\n\tb\n\n"),
        ("README.md", "One.\n\nTwo.\n", "One. \r\n\r\n\r\nTwo.\r\n\r\n"),
        ("LICENSE", "Free.", "Free.\n\n"),
        ("__init__.py", "", "\n"),
    ],
)
def test_white_space_that_changes_nothing(path, old, new):
    assert is_only_white_space(path, old, new) and is_only_white_space(path, new, old)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", PY, PY.replace("g(", "h(")),
        ("a.py", PY, PY.replace("    return", "        return")),
        ("a.py", PY, PY.replace("x y", "x  y")),
        ("a.py", 'x = """a\nb"""\n', 'x = """a\n\nb"""\n'),
        ("a.py", 'x = """a\nb"""\n', 'x = """a \nb"""\n'),
        ("a.py", "x = f'{a}{b}'\n", "x = f'{a} {b}'\n"),
        ("a.py", "if a:\nb\n", "if a:\n  b\n"),
        ("a.js", JS, JS.replace("x y", "xy")),
        ("a.js", JS, JS.replace("return g", "return\n  g")),
        ("a.js", JS, JS.replace("add\n  return", "add return")),
        ("a.js", "// a,\nb();\n", "// a, b();\n"),
        ("a.js", "x = `a\nb`", "x = `a\n\nb`"),
        ("a.js", "x = /a b/", "x = /ab/"),
        ("a.c", "x = a - -b;", "x = a --b;"),
        ("a.c", "#define F (x)\n", "#define F(x)\n"),
        ("a.sh", "rm -r $dir /cache\n", "rm -r $dir/cache\n"),
        ("a.sh", "a = 1\n", "a=1\n"),
        ("a.sh", "a \\ \nb\n", "a \\\nb\n"),
        ("a.sh", "a\r\nb\r\n", "a\nb\n"),
        ("run", "#!/bin/sh\r\na\r\n", "#!/bin/sh\na\n"),
        ("a.yml", "a:\n  b: 1\n", "a:\nb: 1\n"),
        ("a.css", "a .b {}", "a.b {}"),
        ("Makefile", "a:\n    b\n", "a:\n\tb\n"),
        ("README.md", "One.\nTwo.\n", "One.\n\nTwo.\n"),
        ("a.tsv", "a b\n", "a\tb\n"),
    ],
)
def test_white_space_that_means_something(path, old, new):
    assert not is_only_white_space(path, old, new) and not is_only_white_space(path, new, old)
