import pytest

from tests.rig.scripts import PASSES
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.settings import SuggestRule
from xreview_tui.core.suggest import assess, changed_lines, rules_from


def diff(*lines):
    return "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@ def lock():\n" + "\n".join(lines)


def advised(change, **settings):
    found = assess(change, rules_from({k: SuggestRule(**v) for k, v in settings.items()}))
    return found.advice, [reason.rule for reason in found.reasons]


@pytest.mark.parametrize(
    ("path", "line", "rules"),
    [
        ("proto/orders.proto", "+int32 total = 3;", ["contracts"]),
        ("app/Migrations/0002.py", "+pass", ["migrations"]),
        ("store.py", '+run("ALTER  TABLE orders")', ["migrations"]),
        ("views.py", "-@login_required", ["security"]),
        ("client.ts", "+const myAPIKey = read()", ["security"]),
        ("cache.go", "+mu.Lock()", ["concurrency"]),
        ("clean.sh", '+rm -rf "$DIR"', ["irreversible"]),
        ("db/old.sql", "+DROP TABLE users;", ["migrations", "irreversible"]),
    ],
)
def test_each_kind_of_risk_calls_for_a_review(path, line, rules):
    assert advised({path: diff(line), "README.md": diff("+words")}) == ("review", rules)


@pytest.mark.parametrize(
    ("path", "line", "rules"),
    [
        ("docs/auth.md", "+Choose a password.", ["prose"]),
        ("package-lock.json", '+"jwt": "1"', ["boilerplate"]),
        ("src/license/check.py", "+valid = True", []),
        ("vendor/normalize.css/build.js", "+run()", []),
        ("authors.py", "+author = block.clock.evaluate()", []),
        ("calc.py", " lock = an unchanged line", []),
    ],
)
def test_prose_boilerplate_and_look_alike_words_do_not(path, line, rules):
    assert advised({path: diff(line)}) == ("skip", rules)


def test_size_counts_code_and_not_boilerplate():
    many = diff(*["+x = 1"] * 300)
    assert advised({"calc.py": many}) == ("review", ["large"])
    assert advised({"uv.lock": many, "calc.py": diff("+x")}) == ("skip", ["boilerplate"])
    assert advised({"calc.py": many}, large={"lines": 301})[0] == "skip"


def test_lines_that_look_like_headings_are_still_changes():
    assert changed_lines(diff("--- a comment", "+++x")) == ["-- a comment", "++x"]


def test_settings_change_add_and_switch_off_rules():
    locked = {"cache.py": diff("+with lock:")}
    assert advised(locked, concurrency={"advice": "off"}) == ("skip", [])
    assert advised(locked, concurrency={"words": ("actor",)}) == ("skip", [])
    assert advised(locked, vendored={"advice": "skip", "paths": ("cache.*",)})[0] == "skip"
    decision = {"docs/adr/7.md": diff("+We choose.")}
    assert advised(decision, decisions={"paths": ("adr/",)}) == ("review", ["decisions"])
    assert advised(decision, prose={"advice": "review"}) == ("review", ["prose"])
    assert advised({"a.py": diff("+ЦенаТовара")}, own={"words": ("цена*",)})[0] == "review"


@pytest.mark.parametrize("rule", [{"why": "No paths."}, {"paths": ("!",)}])
def test_a_rule_that_cannot_work_is_refused_by_name(rule):
    with pytest.raises(XreviewError, match=r"suggest\.securty"):
        advised({"a.py": ""}, securty=rule)


@pytest.mark.slow
def test_it_covers_the_branch_says_why_and_spends_nothing(project):
    assert "No rule matched 1 file" in project.run("suggest").out
    project.commit()
    assert project.run("suggest").out.startswith("skip: nothing to review")
    project.git("switch", "-qc", "work")
    project.write("migrations/0001.sql", "ALTER TABLE orders ADD total int;\n")
    project.commit()
    project.write("README.md", "A typo less.\n")
    project.write(".env", "MUTEX=hidden\n")

    said = project.run("suggest").out
    assert said.startswith("review: ") and "migrations/0001.sql" in said
    assert "No similar review is on record" in said and "by name alone: .env" in said
    found = project.json("suggest")
    assert [reason["rule"] for reason in found["reasons"]] == ["migrations", "security"]
    assert not (project.state / "ledger.sqlite3").exists() and not project.sandboxes()
    preview = project.json(*found["command"].split()[1:], "--author", "claude", "--dry-run")
    assert [change["path"] for change in preview["changes"]] == ["README.md", "migrations/0001.sql"]

    project.write(".xreview.toml", '[suggest.migrations]\nadvice = "off"\n')
    project.json("trust", "--yes", person=True)
    assert project.json("suggest", "--commit", "HEAD")["advice"] == "skip"


@pytest.mark.slow
def test_time_and_tokens_come_from_answered_reviews_of_a_similar_size(project):
    project.codex.plays([["exit", 1]], PASSES)
    project.start("failed", "--reviewer", "codex", code=3)
    assert project.json("suggest")["similar"] == []
    elapsed = project.start("answered")["attempts"][0]["elapsed_sec"]
    figures = {"elapsed_sec": elapsed, "input_tokens": 1200, "output_tokens": 80, "cost_usd": None}
    assert project.json("suggest")["similar"] == [{"reviewer": "codex", "reviews": 1, **figures}]
    assert "median of 1 review: " in project.run("suggest").out

    project.write("calc.py", "x = 1\n" * 100)
    assert project.json("suggest")["similar"] == []
