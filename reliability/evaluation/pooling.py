"""The warning that pooled groups flatter the raters."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import isnan

from reliability.core.errors import listing
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Group
from reliability.pipeline.figures import HUMANS, Figure

POOLING_INFLATES = NoteKind(
    "pooling_inflates", "Kappa over all items is above that in every group."
)

THE_HUMANS = "the humans"


def pooling_caveats(figures: Sequence[Figure], columns: Sequence[str]) -> Iterator[Note]:
    """`inflation_caveats` for each column, from the figures of a panel of humans."""
    kappas = {
        f.group or "": f.estimate
        for f in figures
        if (f.statistic, f.versus, f.unit) == ("fleiss_kappa", HUMANS, "item")
        and f.estimate is not None
    }
    for column in columns if "" in kappas else ():
        within = [
            kappa
            for group, kappa in kappas.items()
            if isinstance(group, Group) and group.column == column
        ]
        yield from inflation_caveats(column, {THE_HUMANS: (kappas[""], within)})


def inflation_caveats(
    column: str, kappas: Mapping[str, tuple[float, Iterable[float]]]
) -> Iterator[Note]:
    """Pooling groups with different base rates makes raters look better than they are in any.

    `kappas` has, for each rater or panel, the pooled kappa and that in each group of the column.
    """
    inflated = []
    for who, (pooled, in_groups) in kappas.items():
        defined = [kappa for kappa in in_groups if not isnan(kappa)]
        if len(defined) > 1 and pooled > max(defined) + 1e-9:
            inflated.append(f"{who} {pooled:.2f} against at most {max(defined):.2f}")
    if inflated:
        yield Note(
            POOLING_INFLATES,
            f"Pooling inflates agreement: kappa over all items is above that in every {column} "
            f"({listing(inflated, 3)}). Part of it comes from telling the groups apart.",
        )
