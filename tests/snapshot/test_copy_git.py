"""What git shows in the reviewer's copy."""

import subprocess

import pytest

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3z5A"


def git_in(folder):
    def git(*args, code=0):
        done = subprocess.run(
            ["git", *args], cwd=folder, capture_output=True, text=True, check=False
        )
        assert done.returncode == code, done.stderr
        return done.stdout

    return git


def copy_of(project):
    return project.start("r", "--reviewer", "codex")["workspace"]


@pytest.mark.slow
def test_git_shows_the_masked_change_and_has_nothing_else(project):
    unchanged = {"lib.py": "kept\n", "lib/a/deep.py": "kept\n", "lib-b/AGENTS.md": "kept\n"}
    old = {"app.py": f'token = "{TOKEN}"\nold\n', "gone.py": "gone\n", ".env": "A=1\n"}
    for name, text in (unchanged | old).items():
        project.write(name, text)
    project.git("add", "-A", ":!calc.py")
    project.git("commit", "-qm", "a private message")
    project.write("app.py", f'token = "{TOKEN}"\nnew\n')
    project.write(".env", "A=2\n")
    (project.root / "gone.py").unlink()

    git = git_in(copy_of(project))

    assert git("status", "--short") == " M app.py\n A calc.py\n D gone.py\n"
    assert git("diff") == git("diff", "HEAD") and "\n-old\n+new\n" in git("diff")
    assert git("grep", "-l", "kept") == "lib-b/AGENTS.md.as-text\nlib.py\nlib/a/deep.py\n"
    assert git("show", "HEAD:app.py").endswith('"\nold\n')
    git("show", "HEAD:lib.py", code=128)
    everything = git("cat-file", "--batch-all-objects", "--batch-check") + git("log")
    everything += git("ls-tree", "-r", "HEAD") + git("show", "HEAD:app.py") + git("diff")
    real_id = git_in(project.root)("rev-parse", "HEAD:app.py")[:7]
    assert not any(text in everything for text in (TOKEN, real_id, ".env", "private"))
    assert everything.count(" commit ") == 1
    assert "reopened" not in str(project.json("ask", "r", "--question", "Sure?")["notices"])


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_line_endings_modes_and_a_file_that_became_a_folder(project, algorithm):
    subprocess.run(["rm", "-rf", project.root / ".git"], check=True)
    project.git("init", "-q", "-b", "main", f"--object-format={algorithm}")
    project.write(".gitattributes", "*.txt text eol=crlf\n*.py -diff\n")
    for name in ("dos.txt", "same.txt"):
        (project.root / name).write_bytes(b"one\r\ntwo\r\n")
    project.write("was", "a file\n")
    project.commit()
    (project.root / "dos.txt").write_bytes(b"one\r\nthree\r\n")
    (project.root / "README.md").chmod(0o755)
    (project.root / "was").unlink()
    project.write("was/now.py", "in a folder\n")
    project.write("calc.py", "shown\n")

    git = git_in(copy_of(project))

    status = " M README.md\n M calc.py\n M dos.txt\n D was\n?? was/now.py\n"
    assert git("status", "--short", "-uall") == status
    assert git("diff", "--numstat", "dos.txt") == "1\t1\tdos.txt\n"
    assert "+shown" in git("diff", "HEAD")
