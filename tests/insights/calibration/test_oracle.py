import pytest
from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.grounding import cite
from xreview_tui.insights.calibration import corpus, oracle
from xreview_tui.insights.calibration.corpus import Case, Twin
from xreview_tui.insights.calibration.oracle import Flag, Oracle

LINES = [f"step_{number}()" for number in range(1, 31)]
GUARD = "require_login()"


def text(lines):
    return "\n".join(lines) + "\n"


def case_of(flawed, clean):
    twins = {
        "defect": Twin({"a.py": text(clean)}, {"a.py": text(flawed)}),
        "control": Twin({"a.py": text(flawed)}, {"a.py": text(clean)}),
    }
    return Case(name="case", language="python", kind="", about="", task=None, twins=twins)


WRONG = case_of(LINES, [*LINES[:14], "other()", *LINES[15:]])  # at line 15
MISSING = case_of(LINES, [*LINES[:14], GUARD, *LINES[14:]])  # between lines 14 and 15


def flag(line, quote=None, severity="BLOCK", file="a.py"):
    diff = f"@@ -15,2 +14,0 @@\n-{GUARD}\n-unrelated()\n"
    return Flag(severity, cite(file, line, quote, text(LINES), diff))


@pytest.mark.parametrize(
    ("flags", "label"),
    [
        ([flag(15)], "detected"),
        ([flag(13, severity="WARN")], "detected"),
        ([flag(17)], "detected"),
        ([flag(12)], "missed"),
        ([flag(18)], "missed"),
        ([flag(15, severity="INFO")], "missed"),
        ([flag(15, file="b.py")], "missed"),
        ([flag(None)], "missed"),
        ([flag(2, "step_15()")], "detected"),  # The quote corrects the line,
        ([flag(15, "step_2()")], "missed"),  # in both directions.
        ([flag(15, "made_up()")], "missed"),
        ([flag(10, text(LINES[9:14]))], "detected"),
        ([flag(1, text(LINES))], "missed"),
        ([flag(line) for line in (1, 2, 3, 4, 5, 15)], "detected"),
        ([flag(line) for line in (1, 2, 3, 4, 5, 6, 15)], "scattered"),
    ],
)
def test_a_defect_is_detected_by_a_serious_finding_at_its_place(flags, label):
    assert Oracle([WRONG]).label("case", "defect", flags) == label


@pytest.mark.parametrize(
    ("found", "label"),
    [
        (flag(14), "detected"),
        (flag(None, GUARD), "detected"),
        (flag(None, "unrelated()"), "missed"),
        (flag(20), "missed"),
    ],
)
def test_something_missing_is_cited_by_its_gap_or_by_the_removed_line(found, label):
    assert Oracle([MISSING]).label("case", "defect", [found]) == label


@pytest.mark.parametrize(
    ("flags", "label"),
    [
        ([], "quiet"),
        ([flag(15, severity="INFO")], "quiet"),
        ([flag(3, severity="WARN")], "false_alarm"),
        ([flag(None, file=None)], "false_alarm"),
        ([flag(15)], "false_alarm_at_site"),
        ([flag(15, "made_up()")], "false_alarm_at_site"),
    ],
)
def test_any_serious_finding_on_a_control_is_a_false_alarm(flags, label):
    assert Oracle([WRONG]).label("case", "control", flags) == label


def test_the_self_test_passes_on_every_shipped_case():
    checks = oracle.self_test(corpus.shipped())
    assert [(check.cases, check.failed) for check in checks] == [(len(corpus.shipped()), [])] * 4


@pytest.mark.parametrize(
    ("name", "broken", "caught_by"),
    [
        ("_points_at", lambda citation, site: False, "perfect"),
        ("_points_at", lambda citation, site: site is not None, "cites the wrong place"),
        ("MOST_PLACES", 10**6, "flags every line"),
        ("_label", lambda _, variant, __: "detected" if variant == "defect" else "quiet", "silent"),
    ],
)
def test_a_broken_oracle_may_not_label(monkeypatch, name, broken, caught_by):
    monkeypatch.setattr(oracle, name, broken)
    with pytest.raises(XreviewError, match=caught_by):
        Oracle([WRONG])


def test_it_labels_only_the_cases_that_it_was_tested_on():
    with pytest.raises(KeyError):
        Oracle([replace(WRONG, name="other")]).label("case", "defect", [])
