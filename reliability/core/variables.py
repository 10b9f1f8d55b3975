"""A coding sheet: several variables about the same items, each on its own scale."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from reliability.core.errors import ReliabilityError, listing, plural, quote
from reliability.core.names import natural
from reliability.core.ratings import Labels, Ratings
from reliability.core.reading import Reading


@dataclass(frozen=True, eq=False, repr=False)
class Sheet(Labels):
    """The labels of a coding sheet. Made by `read`, and never changed.

    Attributes
    ----------
    variables : dict
        The `Ratings` of each variable, by its name.
    raters : tuple of str
        The names of those who labelled any variable.
    roles : tuple of str or None
        For each rater: human, judge, gold, adjudicator, or None if nobody said.
    n_items : int
        The number of items of the best covered variable. The other attributes are for the package
        itself.

    Examples
    --------
    >>> import reliability as rel
    >>> list(rel.read(rel.dataset("sheet_simulated"), label="tone,refund").variables)
    ['tone', 'refund']
    """

    variables: Mapping[str, Ratings]
    # The options as they were given, and the notes on the sheet as a whole.
    reading: Reading
    # All the variables as one set of items, if they are a file's criteria and share a scale.
    pooled: Ratings | None = None

    def __repr__(self) -> str:
        return (
            f"<Sheet: {plural(self.n_items, 'item')}; raters {listing(self.raters, 6)}; "
            f"variables {listing(self.variables, 6)}>"
        )

    @cached_property
    def raters(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(sorted(self._role_of, key=natural))

    @cached_property
    def roles(self) -> tuple[str | None, ...]:  # type: ignore[override]
        return tuple(self._role_of[name] for name in self.raters)

    @property
    def n_items(self) -> int:
        return max(ratings.n_items for ratings in self.variables.values())

    @cached_property
    def _role_of(self) -> dict[str, str | None]:
        each = (zip(part.raters, part.roles, strict=True) for part in self.variables.values())
        return {name: role for pairs in each for name, role in pairs}


def variables_of(labels: Ratings | Sheet) -> Mapping[str, Ratings]:
    """The ratings on each scale. Plain ones are a single variable without a name."""
    return labels.variables if isinstance(labels, Sheet) else {"": labels}


def unless_pooled(labels: Ratings | Sheet) -> Ratings | Sheet:
    """Criteria on one scale as plain ratings, which every analysis takes and a few split again."""
    return labels.pooled or labels if isinstance(labels, Sheet) else labels


@contextmanager
def naming_variable(name: str) -> Iterator[None]:
    """An error within this block says which variable it is about."""
    try:
        yield
    except ReliabilityError as error:
        error.args = (f"Variable {quote(name)}: {error}",)
        raise
