import math

import pytest
from msgspec.structs import replace

from tests.insights.seeding import change, seed, tamper
from xreview_tui.core.errors import XreviewError
from xreview_tui.insights.study import analysis, scorer
from xreview_tui.insights.study.cohort import ScoredReview, review_label
from xreview_tui.insights.study.features import Features, kind_of
from xreview_tui.insights.study.store import StudyPlan, StudyScore

PIN = scorer.Pin("stand-in", "1", scorer.PROMPT)
PLAN = StudyPlan(frozen_at="2026-03-01", first_uid=1, scorer=PIN, labeller="person")
CODE = Features(stratum="change", files={}, withheld_files=0, lines_added=1, lines_removed=0)
M, N, U = "MATERIAL", "NON_MATERIAL", "UNCERTAIN"


@pytest.fixture
def model(monkeypatch):
    """Scores documentation 0.95 and all else 0.2, and fails on a migration."""

    class StandIn:
        told, revision, loads = [], "1", True

        def __init__(self, name, revision, prompt=scorer.PROMPT):
            if not self.loads:
                raise XreviewError("scorer_unavailable", "Cannot load it.", "")
            self.pin = scorer.Pin(name, self.revision, prompt)

        def score(self, metadata):
            self.told.append(metadata)
            if "migration" in metadata:
                raise scorer.ScoringFailed("out of memory")
            return 0.95 if "documentation" in metadata else 0.2

    monkeypatch.setattr(scorer, "is_installed", lambda: True)
    monkeypatch.setattr(scorer, "Scorer", StandIn)
    return StandIn


def cases(*groups):
    """Each group is (how many, label, the model's score, both baselines' score)."""
    rows = [row for count, *row in groups for _ in range(count)]
    return [
        ScoredReview(
            StudyScore(review_uid=n, at="", features=CODE, model=m, activity=b, rule=b), label, "f"
        )
        for n, (label, m, b) in enumerate(rows)
    ]


def result(found, plan=PLAN):
    return analysis.conclude(analysis.strata_of(found, plan), plan)[:2]


def test_misses_stand_beside_chance_and_the_baselines_at_the_same_number_of_skips():
    found = cases((9, N, 0.9, 0.1), (1, M, 0.92, 0.1), (10, M, 0.3, 0.8), (20, N, None, 0.5))
    overall = analysis.stratum("all", found, PLAN)
    row = next(row for row in overall.thresholds if row.threshold == 0.9)

    assert len(overall.thresholds) == 9
    assert (row.skips, row.allocator.k, row.activity.k, row.rule.k) == (10, 1, 10, 10)
    assert row.random_misses == 10 * 11 / 40
    assert [(row.coverage, row.skips) for row in overall.coverages] == [(10, 4), (20, 8), (25, 10)]


def test_a_failed_score_is_no_skip_even_to_fill_a_coverage():
    overall = analysis.stratum("all", cases((1, N, 0.99, 0), (19, N, None, 0)), PLAN)
    assert {row.skips for row in overall.thresholds} == {1}
    assert [row.allocator for row in overall.coverages] == [None] * 3


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ([], ("empty", None)),
        ([(100, N, 0.2, 0)], ("empty", None)),
        ([(49, N, 0.95, 0), (50, M, 0.1, 1)], ("insufficient", None)),
        ([(50, N, 0.95, 0), (50, M, 0.72, 1)], ("candidate", 0.75)),
        ([(50, N, 0.95, 1), (50, M, 0.1, 0)], ("negative", None)),  # the baselines do as well
        ([(45, N, 0.95, 0), (5, M, 0.95, 0), (50, M, 0.1, 1)], ("negative", None)),
        ([(45, N, 0.95, 0), (5, U, 0.95, 0), (50, M, 0.1, 1)], ("negative", None)),
        ([(50, N, 0.95, 0), (1, M, 0.1, 1)], ("negative", None)),  # so does chance
    ],
)
def test_a_threshold_is_suggested_only_on_enough_good_evidence(groups, expected):
    assert result(cases(*groups)) == expected


def test_a_reviews_label_follows_from_its_findings():
    assert [review_label(x) for x in ([], [N, U], [N, None], [None, M])] == [N, U, None, M]


@pytest.mark.parametrize(("yes", "no"), [(0.01, 0.001), (math.nan, 0.5), (0, 0)])
def test_a_model_that_answers_neither_yes_nor_no_has_not_scored(yes, no):
    with pytest.raises(scorer.ScoringFailed):
        scorer.share_of_yes(yes, no)


def test_kinds_of_file():
    paths = ["README.md", "requirements.txt", "db/migrations/1.py", "tests/a.py", "src/latest.py"]
    assert list(map(kind_of, paths)) == ["documentation", "dependency", "migration", "test", "code"]


def test_a_study_from_freeze_to_report(project, model):
    ctx = project.context()
    seed(ctx, [None])
    plan = project.json("study", "freeze")["plan"]
    assert (plan["scorer"]["model"], plan["reference"]) == ("Qwen/Qwen3-0.6B", 0.9)
    assert project.refused("study", "freeze") == "study_frozen"
    assert project.json("study", "report")["result"] == "empty"

    seed(ctx, [None], diff=change("private/notes.md"))
    seed(ctx, diff=change("db/migrations/1.sql"))
    seed(ctx, diff=change("calc.py", 40))
    seed(ctx, outcome="timeout")
    seed(ctx, reviewer="script")
    seed(ctx, purpose="adjudication")
    status = project.json("study", "status")
    assert (status["scored"], status["scoring_failures"]) == (3, 1)
    assert (status["labelled"], status["unlabelled"], status["held_back"]) == (0, 1, 2)
    assert "Lines added: 40" in model.told[-1]
    assert not any(word in "".join(model.told) for word in ("private", "calc", "mean", "FAIL"))

    project.run("adjudicate", "--limit", 1, person=True, stdin="m\n")
    report = project.json("study", "report")
    row = next(row for row in report["strata"][0]["thresholds"] if row["threshold"] == 0.9)
    assert (row["skips"], row["allocator"]["k"], row["random_misses"]) == (1, 1, 1 / 3)
    assert (report["result"], report["status"]["seal"]) == ("insufficient", status["seal"])
    assert "suggests no threshold" in project.run("study", "report").out
    assert project.json("study", "report", "--labeller", "model")["result"] == "empty"


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE study_scores SET body = replace(body, '0.2,', '0.99,')",
        "DELETE FROM study_scores WHERE id = 2",
        "UPDATE studies SET plan = replace(plan, '\"reference\":0.9', '\"reference\":0.8')",
    ],
)
def test_the_report_refuses_a_broken_seal(project, model, edit):
    ctx = project.context()
    project.json("study", "freeze")
    seed(ctx)
    seed(ctx)
    project.json("study", "report")
    ctx.ledger.rows(edit)
    assert project.refused("study", "report") == "broken_seal"
    assert project.json("study", "freeze", "--new")["study"] == 2


@pytest.mark.parametrize("fault", [{"loads": False}, {"revision": "2"}])
def test_reviews_stay_unscored_while_the_pinned_model_is_not_to_be_had(project, model, fault):
    project.json("study", "freeze")
    seed(project.context(), diff=change("README.md"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model, *next(iter(fault.items())))
        status = project.json("study", "status", code=3)
    assert (status["unscored"], status["would_skip"], bool(status["problem"])) == (1, 0, True)
    assert project.json("study", "status")["would_skip"] == 1


@pytest.mark.parametrize(
    ("path", "enough", "why"),
    [("README.md", 80, "80 labelled would-skips"), ("calc.py", 400, "400 labelled reviews")],
)
def test_collection_stops(project, model, path, enough, why):
    ctx = project.context()
    project.json("study", "freeze")
    with ctx.ledger.writing():
        for _ in range(enough + 2):
            seed(ctx, diff=change(path))
    status = project.json("study", "status")
    assert (status["labelled"], status["stopped"]) == (enough, why)
    seed(ctx)
    assert project.json("study", "status") == status


def test_without_the_extra_the_baselines_still_work(project, monkeypatch):
    monkeypatch.setattr(scorer, "is_installed", lambda: False)
    ctx = project.context()
    assert project.refused("study", "freeze", "--model", "a/b") == "scorer_unavailable"
    assert "allocator" in project.run("study", "freeze").err
    seed(ctx, diff=change("README.md"))
    seed(ctx, diff={}, purpose="turn", cli_version="2.0")
    seed(ctx, kind="plan")
    tamper(ctx, seed(ctx))

    report = project.json("study", "report")
    assert (report["result"], report["strata"][0]["rule_alone"]["n"]) == ("baselines_only", 2)
    names = [stratum["name"] for stratum in report["strata"]]
    assert names[:4] == ["all reviews", "turn without change", "change", "plan"]
    assert len(names[4:]) == 2  # one for each fence
    assert result(cases((60, N, None, 1)), replace(PLAN, scorer=None)) == ("baselines_only", None)


def test_a_review_that_was_pruned_before_its_score_is_excluded(project, model):
    ctx = project.context()
    project.json("study", "freeze")
    seed(ctx, diff=change("scored.py"))
    project.json("study", "status")
    seed(ctx, diff=change("unscored.py"))
    project.json("ledger", "prune", "--older-than", "0d", person=True)
    seed(ctx)

    status = project.json("study", "status")
    counts = [status[key] for key in ("scored", "labelled", "unscored", "excluded", "pruned")]
    assert counts == [2, 2, 0, 1, 1]
    assert "1 pruned before scoring" in project.run("study", "report").out

    project.json("study", "freeze", "--new")
    seed(ctx, diff=change("later.py"))
    project.json("ledger", "prune", "--older-than", "0d", person=True)
    assert project.json("study", "status", 1)["excluded"] == 1
