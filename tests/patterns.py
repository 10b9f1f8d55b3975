"""Studies built from counts of who was right, whose kappas follow from the counts."""

import polars as pl

import reliability as rel


def mirrored(patterns):
    """A table from counts of patterns such as "010 1": the humans, a space, and the judges.

    0 is a right label, 1 a wrong one, "." none and "?" an invalid one. Each pattern occurs on as
    many passes as fails, so chance agreement is a half and kappa is 1 - 2 * disagreement.
    """
    humans, judges = next(iter(patterns)).split()
    names = [f"H{i + 1}" for i in range(len(humans))] + [f"J{i + 1}" for i in range(len(judges))]
    rows = [
        [{"0": right, "1": wrong, ".": None, "?": "?"}[mark] for mark in pattern.replace(" ", "")]
        for pattern, n in patterns.items()
        for right, wrong in [("pass", "fail"), ("fail", "pass")] * n
    ]
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row").with_row_index("item")


def studied(patterns, **options):
    return rel.study(rel.read(mirrored(patterns), humans="H*", judges="J*"), **options)


def verdict(patterns, **options):
    return studied(patterns, **options).verdicts[0]


def one_human(errors, n=100):
    """The judge's kappa is 1 - 2 * errors / n."""
    return {"0 1": errors, "0 0": n - errors}


def two_humans(splits, errors, n=100):
    """The floor is 1 - 2 * splits / n, and the judge's kappa 1 - (splits + 2 * errors) / n."""
    return {
        "01 0": splits - splits // 2,
        "10 0": splits // 2,
        "00 1": errors,
        "00 0": n - splits - errors,
    }


def three_humans(dissents, errors, n=100):
    """The floor is 1 - 4 * dissents / n, and the judge's kappa 1 - 2 * errors / n."""
    lone = dict.fromkeys(("100 0", "010 0", "001 0"), dissents)
    return lone | {"000 1": errors, "000 0": n - 3 * dissents - errors}
