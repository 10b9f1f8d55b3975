"""The items to which a judge gave another answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from reliability.commands.drift.result import FlipRow, FlipSummary
from reliability.core.arrays import Array
from reliability.core.weights import PairWeights
from reliability.counts.matrices import cell_in_each_row, entries, row_cells
from reliability.evaluation.scored_items import ScoredItems
from reliability.ingest.ids import natural_keys

_EFFECTS = {0: "neither", 1: "better", -1: "worse"}
_SHOWN = 8


class Flips(NamedTuple):
    """One judge's flipped `items`, with the sign of each flip's gain. `names` are its two names."""

    sides: tuple[ScoredItems, ScoredItems]
    names: tuple[str, str]
    items: Array
    signs: Array

    @classmethod
    def of(
        cls, sides: tuple[ScoredItems, ScoredItems], names: tuple[str, str], weights: PairWeights
    ) -> "Flips":
        old, new = (side.answers[name] for side, name in zip(sides, names, strict=True))
        items = np.flatnonzero((old >= 0) & (new >= 0) & (old != new))
        reference, old, new = sides[1].reference[items], old[items], new[items]
        if sides[0].scale.continuous:  # no score matches exactly, so the nearer one is the better
            row, code, share = entries(reference)
            before, after = (weights.between(code, answers[row]) for answers in (old, new))
            gains = np.bincount(row, share * (before - after), len(items))
        else:
            gains = cell_in_each_row(reference, new) - cell_in_each_row(reference, old)
        return cls(sides, names, items, np.sign(gains).astype(int))

    def rows(self, most: int | None = None) -> list[FlipRow]:
        """Those that got worse come first. A label of None is an invalid answer."""
        frame, scale = self.sides[0].frame, self.sides[0].scale
        names = frame["item"].gather(self.items)
        keys = pl.DataFrame({"others": self.signs >= 0, "place": natural_keys(names), "id": names})
        order = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()[:most]
        items, labels = self.items[order], [*scale.labels, None]
        old, new = (
            side.answers[name][items].tolist()
            for side, name in zip(self.sides, self.names, strict=True)
        )
        references = row_cells(self.sides[1].reference[items])
        rows: list[FlipRow] = [
            {
                "item": item,
                "judge": self.names[0],
                "old": labels[before],
                "new": labels[after],
                "reference": [scale.labels[code] for code in shares],
                "effect": _EFFECTS[sign],
            }
            for item, before, after, shares, sign in zip(
                names.gather(order), old, new, references, self.signs[order], strict=True
            )
        ]
        for name in self.sides[0].by:
            for row, group in zip(rows, frame[f"by:{name}"].gather(items), strict=True):
                row.setdefault("groups", {})[name] = group
        return rows


def summary(of_judges: Sequence[Flips]) -> FlipSummary:
    first: list[FlipRow] = []
    for flips in of_judges:
        if sum(row["effect"] == "worse" for row in first) < _SHOWN:
            first += flips.rows(_SHOWN)
    return FlipSummary(
        first=sorted(first, key=lambda row: row["effect"] != "worse")[:_SHOWN],
        total=sum(len(flips.items) for flips in of_judges),
        worse={flips.names[0]: int(np.sum(flips.signs < 0)) for flips in of_judges},
        better={flips.names[0]: int(np.sum(flips.signs > 0)) for flips in of_judges},
    )
