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
        ("a.py", PY, PY.replace("\n", "  \r\n\r\n")),
        ("a.py", PY, PY.replace("    ", "  ")),
        ("a.py", PY, PY.replace("g(a, ", "g(\n a ,")),
        ("a.py", "#!/bin/python\n" + PY, "#!/bin/python\n" + PY + "\n"),
        ("a.js", JS, JS.replace("  ", "\t") + "\n"),
        ("a.ts", JS, JS.replace("a + 1,", "a+1,\n")),
        (
            "a.c",
            "#include <a.h>\nint f(void) { return 1; }",
            "#include <a.h>\n\nint f( void ){\nreturn 1;\n}\n",
        ),
        ("a.go", "func f() {\n\tg()\n}\n", "func f()  {\n\n    g()\n}\n"),
        ("a.json", '{"a": [1, 2]}', '{\n  "a": [\n    1,\n    2\n  ]\n}\n'),
        ("a.sh", "if a; then\n  b c\nfi\n", "if a; then\n\n    b  c \nfi\n\n"),
        ("README.md", "One.\n\nTwo.\n", "One.\r\n\r\n\r\nTwo.\r\n\r\n"),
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
        ("run.sh", "\n#!/bin/bash\na\n", "#!/bin/bash\na\n"),
        ("run.py", " \n#!/bin/python\na\n", "#!/bin/python\na\n"),
        ("run.py", "#!/bin/python\r\na\r\n", "#!/bin/python\na\n"),
        ("run.py", "# !/bin/python\na\n", "#!/bin/python\na\n"),
        ("a.php", "\n<?php\na();\n", "<?php\na();\n"),
        ("a.php", "<?php a(); ?>\n\n", "<?php a(); ?>\n"),
        ("a.xml", "\n<?xml version='1.0'?>\n<a/>\n", "<?xml version='1.0'?>\n<a/>\n"),
        ("post.md", "\n---\na: 1\n---\n", "---\na: 1\n---\n"),
        ("a.go", 'package a\n// int f();\n\nimport "C"\n', 'package a\n// int f();\nimport "C"\n'),
        ("a.go", "//go:build linux\npackage a\n", "//go:build linux\n\npackage a\n"),
        ("a.py", "# A.\n\n# coding: latin-1\n", "# A.\n# coding: latin-1\n"),
        ("a.py", "if a:\n\tb\n        c\n", "if a:\n\tb\n\tc\n"),
        ("crontab", "* * * * * a", "* * * * * a\n"),
        ("a.py", "a = 1 + \\ \n  2\n", "a = 1 + \\\n  2\n"),
        ("a.rb", "a = 1 \\ \n  + 2\n", "a = 1 \\\n  + 2\n"),
        ("Dockerfile", "RUN a \\ \n  b\n", "RUN a \\\n  b\n"),
        ("a.ps1", "a ` \n  -b\n", "a `\n  -b\n"),
        ("a.yml", "a: |\n  b\n  c\n", "a: |\n  b\n\n  c\n"),
        ("a.js", "x = <p>{a}{b}</p>;\n", "x = <p>{a} {b}</p>;\n"),
    ],
)
def test_white_space_that_means_something(path, old, new):
    assert not is_only_white_space(path, old, new) and not is_only_white_space(path, new, old)
