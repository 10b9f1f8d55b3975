"""Each annotator's status, and their row in the exported table."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from reliability.commands.audit.annotator_labels import OTHERS
from reliability.commands.audit.durations import Pace
from reliability.commands.audit.findings import Findings
from reliability.commands.audit.result import AnnotatorRow, AuditResult
from reliability.commands.audit.screening import Pool
from reliability.commands.audit.why import why
from reliability.evaluation.consistency import ConsistencyRow
from reliability.pipeline.figures import REFERENCE

FLAGGED, TOO_LITTLE, NOT_FLAGGED = "flagged", "too little data", "not flagged"
# The exported table has these after the figures.
_LAST = ("why", "seconds", "relative_time")


def annotator_rows(
    pool: Pool, findings: Findings, paces: Mapping[int, Pace], repeats: Sequence[ConsistencyRow]
) -> list[AnnotatorRow]:
    screening = findings.screening
    reasons: dict[str, list[str]] = {}
    for flag in findings.flags:
        reasons.setdefault(flag["rater"], []).append(flag["reason"])
    extra, tested = {row["rater"]: row["repeats"] for row in repeats}, set(screening.tested)
    volume = np.bincount(pool.labels.rater, minlength=len(pool.ratings.raters))
    skills = {
        i: signals.skill.value for i, signals in screening.compared.items() if signals.skill.known
    }
    return [
        {
            "rater": name,
            "status": FLAGGED if name in reasons else NOT_FLAGGED if i in tested else TOO_LITTLE,
            "reasons": reasons.get(name, []),
            "labels": int(volume[i]),
            "repeats": extra.get(name, 0),
            "skill": skills.get(i),
            "confusion": pool.fit.confusion[i].tolist() if volume[i] else None,
            "why": why(pool, findings, i, labels=int(volume[i]), pace=paces.get(i)),
            "seconds": paces[i].seconds if i in paces else None,
            "relative_time": paces[i].relative if i in paces else None,
        }
        for i, name in enumerate(pool.ratings.raters)
    ]


def annotator_table(result: AuditResult) -> pl.DataFrame:
    """One row per annotator, with their main figures and intervals."""
    weights, level = result.protocol["weights"], result.protocol["scale"]["level"]
    rows = []
    for annotator in result.annotators:
        name = annotator["rater"]
        row = {key: value for key, value in annotator.items() if key not in ("confusion", *_LAST)}
        row["reasons"] = "; ".join(annotator["reasons"])
        for column, figure in {
            "agreement": result.find("percent_agreement", name, OTHERS),
            "kappa": result.find(
                "cohen_kappa", name, OTHERS, None if weights == "identity" else weights
            ),
            "alpha_without": result.find("alpha_without", name, OTHERS, level),
            "gold_accuracy": result.find("accuracy", name, REFERENCE),
            "self_agreement": result.find("self_agreement", name, name),
        }.items():
            for suffix, part in (("", "estimate"), ("_low", "low"), ("_high", "high")):
                row[column + suffix] = getattr(figure, part, None)
        rows.append(row | {key: value for key, value in annotator.items() if key in _LAST})
    return pl.DataFrame(rows, infer_schema_length=None).cast({pl.Null: pl.Float64})
