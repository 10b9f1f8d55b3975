"""What every corrected score says of its inputs."""

from collections.abc import Iterator, Sequence

import numpy as np

from reliability.core.errors import listing, plural
from reliability.core.estimate import Estimate
from reliability.core.notes import Note, NoteKind
from reliability.estimators.scores.contrast import FEWEST_CLUSTERS, Contrasts
from reliability.evaluation.scoring import UnitScores
from reliability.inference.multiple import adjust_p_values

SETS_DIFFER = NoteKind(
    "sets_differ",
    "The humans' items do not look like a random sample.",
    headline="the humans' sample does not look random",
    only_in="rank",
    blocks=True,
)
ONE_PASSING_LABEL = NoteKind("one_passing_label", "Only one of several labels counts as a pass.")
FEW_LABELLED_CLUSTERS = NoteKind(
    "few_labelled_clusters", "A score rests on too few labelled clusters."
)
JUDGE_GAPS = NoteKind("judge_gaps", "A judge gave no score for some items.")

TOO_FEW = Note(FEW_LABELLED_CLUSTERS, f"it has scores in fewer than {FEWEST_CLUSTERS} clusters")
_SURPRISING = 0.01


def as_estimates(
    contrasts: Contrasts, confidence: float, bounds: tuple[float, float], sizes: Sequence[float]
) -> list[Estimate]:
    """Each contrast with its interval, cut to the possible range."""
    values = np.clip([contrasts.value, *contrasts.limits(confidence)], *bounds).T.tolist()
    return [
        Estimate(value, se, low, high, n, undefined=TOO_FEW if np.isnan(value) else None)
        for (value, low, high), se, n in zip(
            values, np.sqrt(contrasts.variance).tolist(), sizes, strict=True
        )
    ]


def unlike_the_rest(scores: Contrasts) -> list[int]:
    """The scores whose labelled units differ from the rest more than a random sample's would."""
    return np.flatnonzero(adjust_p_values(scores.shift_p_values(), "holm") < _SURPRISING).tolist()


def gap_notes(scores: UnitScores) -> Iterator[Note]:
    """The units that a judge left without a score."""
    counts = np.ones(len(scores.humans)) if scores.frequency is None else scores.frequency
    gaps = {name: float(counts @ np.isnan(values)) for name, values in scores.judges.items()}
    if lacking := [f"{name} on {plural(n, scores.unit)}" for name, n in gaps.items() if n]:
        yield Note(
            JUDGE_GAPS,
            f"A missing or invalid answer left no score from {listing(lacking, 4)}. A judge's own "
            "score leaves those out, and the humans' labels on them still count. Run the judge "
            "again on them.",
        )
