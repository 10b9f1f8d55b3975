"""Small tools that several test modules use."""

import numpy as np

import reliability as rel

TOY = rel.dataset("toy")
TOY_ROLES = ("--humans", "A,B,C", "--judges", "J*")


def figure(result, statistic, rater=None, **fields):
    """The one figure that fits. Unless `fields` say otherwise, it is pooled and per item."""
    figures = result["figures"] if isinstance(result, dict) else result.figures
    wanted = {"statistic": statistic, "rater": rater, "unit": "item", "group": None, **fields}
    found = [f for f in figures if all(f[name] == value for name, value in wanted.items())]
    if len(found) > 1 and rater is not None and "versus" not in fields:
        found = [f for f in found if f["versus"] in ("reference", "humans")]
    if len(found) > 1 and "variant" not in fields:
        found = [f for f in found if f["variant"] is None]
    (only,) = found
    return only


def value(result, statistic, rater=None, **fields):
    return figure(result, statistic, rater, **fields)["estimate"]


def noisy(rng, truth, accuracy, raters, classes=2):
    """Items x raters. Each label is the truth with chance `accuracy`, and otherwise another."""
    shape = (len(truth), raters)
    wrong = (truth[:, None] + rng.integers(1, classes, shape)) % classes
    return np.where(rng.random(shape) < accuracy, truth[:, None], wrong).astype(float)


def study_of(humans, judges, *, scale=None, **options):
    adapters = rel.HumanAdapter(humans), rel.JudgeAdapter(judges)
    return rel.study(rel.combine(*adapters, **(scale or {})), **options)


def markdown_rows(path):
    """The cells of every table row in a Markdown file."""
    lines = path.read_text().splitlines()
    return [
        [cell.strip() for cell in line.strip("|").split("|")] for line in lines if line[:1] == "|"
    ]
