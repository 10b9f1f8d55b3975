"""Tables whose counts are exact, and a way to read one check's row."""

from itertools import product
from math import prod

import numpy as np
import polars as pl

import reliability as rel

ROLES = {"humans": "h*", "judges": "j*"}
_WORDS = {"p": "pass", "f": "fail", "-": None}


def counted(raters, counts, **columns):
    """`counts` maps rows such as "pf-" (pass, fail, no label) to how many items have them."""
    rows = [[_WORDS.get(c, c) for c in row] for row, n in counts.items() for _ in range(n)]
    table = pl.DataFrame(rows, dict.fromkeys(raters.split(), pl.String), orient="row")
    more = (pl.Series(name, values) for name, values in columns.items())
    return table.with_columns(*more).with_row_index("item")


def independent(items, *skills):
    """Counts for raters who err independently. Two have the product of their skills as kappa."""

    def share(row, truth):
        signs = (1 if label == truth else -1 for label in row)
        return prod((1 + sign * skill) / 2 for sign, skill in zip(signs, skills, strict=True))

    rows = map("".join, product("pf", repeat=len(skills)))
    return {row: round(items * (share(row, "p") + share(row, "f")) / 2) for row in rows}


def study(table, **options):
    return rel.study(table, **ROLES | options)


def check(result, code):
    checks = result["checks"] if isinstance(result, dict) else result.checks
    (row,) = (row for row in checks if row["code"] == code)
    return row


def status(result, code):
    return check(result, code)["status"]


def alarms(result):
    checks = result["checks"] if isinstance(result, dict) else result.checks
    return {row["code"] for row in checks if row["status"] not in ("ok", "skipped")}


def as_words(codes):
    return np.array(["fail", "pass", None])[np.nan_to_num(codes, nan=2).astype(int)].tolist()
