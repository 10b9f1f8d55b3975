"""What holds for every check: it is listed, it can be overruled, and it says when it cannot run."""

import pytest
from checks.tables import ROLES, alarms, check, counted, independent, status, study

import reliability as rel

CLEAN = counted("h1 h2 h3 j", independent(400, 0.8, 0.8, 0.8, 0.8))
OF_A_STUDY = [
    *("input", "fractions", "pre_labels", "tuning", "selective_rater", "copies", "clusters"),
    *("sampling", "careless", "order", "adjudication", "skipped_items", "base_rates"),
]


def test_a_clean_study_lists_every_check_as_passed():
    result = study(CLEAN)
    assert {row["code"]: row["status"] for row in result.checks} == dict.fromkeys(OF_A_STUDY, "ok")
    assert result.outcome == "pass"


@pytest.mark.parametrize("command", [rel.compare, rel.audit, rel.rank])
def test_a_command_runs_the_checks_that_bear_on_it(command):
    result = command(CLEAN, **ROLES)
    codes = {row["code"] for row in result.checks}
    assert {"clusters", "selective_rater"} <= codes and "order" not in codes
    assert ("who_labelled" in codes) == (command is rel.rank) and not alarms(result)


def test_the_result_records_what_was_overruled():
    result = study(CLEAN, skip_check=["copies", "order"])
    skipped = {row["code"]: row["text"] for row in result.checks if row["status"] == "skipped"}
    assert list(skipped) == ["copies", "order"]
    assert all("skip_check" in text for text in skipped.values())
    assert result.protocol["settings"]["skip_check"] == ["copies", "order"]


def test_an_unknown_code_is_refused():
    with pytest.raises(rel.ReliabilityError, match="clusters"):
        study(CLEAN, skip_check="clustres")


def test_a_check_with_too_few_humans_says_so():
    result = study(CLEAN.drop("h2", "h3"))
    assert {status(result, code) for code in ("copies", "careless")} == {"skipped"}
    assert "three named humans" in check(result, "copies")["text"]


def test_a_check_that_needs_rows_says_so_when_only_counts_were_read():
    result = study(CLEAN.unpivot(index="item", variable_name="rater", value_name="label").lazy())
    for code in ("clusters", "sampling", "tuning"):
        assert status(result, code) == "skipped" and "only counts" in check(result, code)["text"]
    assert status(result, "copies") == "ok"
