"""Studies of real labels, against the figures in each set's own notes."""

import pytest
from helpers import figure, markdown_rows, value
from pytest import approx

import reliability as rel


def test_creativity_study_picks_nobody(cli, public_data):
    labels = public_data / "ttcw-creativity/labels.csv"
    run = cli(
        *("study", labels, "--response", "story", "--cluster", "plot", "--by", "criterion,writer"),
        *("--format", "json", "--check", "--cross-check"),
    )
    result = run.json
    assert (result["pick"], run.status) == (None, 1)
    assert value(result, "fleiss_kappa", versus="humans") == approx(0.4261, abs=5e-5)
    assert value(result, "fleiss_kappa", versus="humans", group="writer=GPT3.5") == approx(
        0.004, abs=5e-5
    )
    inflated = [w for w in result["warnings"] if "Pooling inflates" in w]
    assert len(inflated) == 1 and "writer" in inflated[0]
    gemini = next(r for r in result["protocol"]["raters"] if r["name"] == "gemini-pro")
    assert (gemini["usable"], gemini["missing"], gemini["invalid"]) == (608, 14, 50)
    assert max(abs(check["difference"]) for check in result["cross_check"]) < 1e-10


def test_creativity_judges_as_published(public_data):
    folder = public_data / "ttcw-creativity"
    result = rel.study(rel.read(folder / "labels.csv"), invalid="as:No", missing="as:No").to_dict()
    rows = [
        row for row in markdown_rows(folder / "SOURCE.md") if len(row) == 8 and len(row[1]) == 7
    ]
    assert len(rows) == 7
    for judge, *printed, _, kappa in rows:
        names = ("balanced_accuracy", "precision", "recall", "f1", "mcc", "cohen_kappa")
        expected = [float(cell) for cell in (*printed, kappa)]
        assert [value(result, name, judge) for name in names] == approx(expected, abs=6e-6)


@pytest.mark.parametrize(
    ("policy", "printed"),
    [
        ("as:tie", (0.7107, 0.5879, 0.5736, 0.5755, 0.4958)),
        ("wrong", (0.6977, 0.5365, 0.5324, 0.5274, 0.4755)),
        ("drop", (0.7156, 0.5365, 0.5417, 0.5331, 0.4929)),
    ],
)
def test_pairwise_preferences_under_each_policy(public_data, policy, printed):
    result = rel.study(
        rel.read(public_data / "pandalm-pairwise/labels.csv"), invalid=policy
    ).to_dict()
    other = (0.6677, 0.5738, 0.5750, 0.5743, 0.4354)
    for judge, expected in (("gpt-3.5-turbo", printed), ("pandalm-7b", other)):
        macro = [
            value(result, name, judge, variant="macro") for name in ("precision", "recall", "f1")
        ]
        ours = (value(result, "accuracy", judge), *macro, value(result, "cohen_kappa", judge))
        assert ours == approx(expected, abs=5.1e-5)


def test_empathy_expert_alphas(cli, public_data):
    folder = public_data / "empathy-likert"
    result = cli(
        *("study", folder / "labels.csv", "--level", "interval", "--by", "criterion"),
        *("--format", "json", "--cross-check"),
    ).json
    rows = [
        row for row in markdown_rows(folder / "SOURCE.md") if len(row) == 4 and row[1][0] == "0"
    ]
    assert len(rows) == 21
    for criterion, experts, _, judges in rows:
        for panel, printed in (("humans", experts), ("judges", judges)):
            row = figure(result, "krippendorff_alpha", versus=panel, group=f"criterion={criterion}")
            assert (row["variant"], row["estimate"]) == (
                "interval",
                approx(float(printed), abs=5.1e-5),
            )
    assert max(abs(check["difference"]) for check in result["cross_check"]) < 1e-10
