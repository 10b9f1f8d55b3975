"""A group in which no item has two labels has no agreement, and stops no command."""

import pytest
from helpers import DATA

CASE = DATA / "cases" / "files" / "no_overlap_group.csv"
ROLES = "--humans", "A,B", "--judges", "C"
BY = "--by", "batchname"


@pytest.mark.parametrize(
    "arguments",
    [
        ("compare", CASE),
        ("compare", CASE, "--raters", "A,B"),
        ("compare", CASE, "--interval", "bootstrap", "--draws", 100),
        ("audit", CASE),
        ("study", CASE, *ROLES),
        ("drift", CASE, CASE, *ROLES),
    ],
)
def test_agreement_is_undefined_in_that_group(cli, arguments):
    figures = cli(*arguments, *BY, "--format", "json").json["figures"]
    agreement = [f for f in figures if any(n in f["statistic"] for n in ("kappa", "alpha"))]
    in_group = [f for f in agreement if f["group"] == "batchname=y"]
    assert all(f["estimate"] is None and f["undefined"] for f in in_group)
    assert any(f["estimate"] is not None for f in agreement if f["group"] == "batchname=x")
    assert cli(*arguments, *BY).status == 0


@pytest.mark.parametrize("method", ["ppi", "stratified"])
def test_a_corrected_rate_is_undefined_in_that_group(cli, write, method):
    rows = [f"{i},x,{i % 2 if i < 20 else ''},{i % 2}" for i in range(40)]
    path = write("sets.csv", "\n".join(["item,batchname,H,J", *rows, "40,y,1,", "41,y,,0"]))
    options = "--humans", "H", "--judges", "J", "--method", method, "--format", "json"
    figures = cli("correct", path, *BY, *options).json["figures"]
    rates = {f["group"]: f for f in figures if f["statistic"] == "corrected_pass_rate"}
    assert rates["batchname=y"]["undefined"] and not rates["batchname=x"]["undefined"]
