"""What all rater adapters share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, ClassVar, Self

from reliability.core.errors import ReliabilityError, plural
from reliability.core.names import Names, as_names
from reliability.core.reading import Source
from reliability.core.scale import Scale
from reliability.ingest.codes import tidy_ids
from reliability.ingest.layout.extract import EVERY_ROLE, extract
from reliability.ingest.layout.matrix import as_matrix, from_matrix
from reliability.ingest.layout.opening import open_sources
from reliability.ingest.options import ReadOptions
from reliability.ingest.raw import RawLabels
from reliability.ingest.vocabulary import Key, label_key
from reliability.readers.content import reading_once
from reliability.readers.frames import is_table
from reliability.readers.lazy import as_lazy
from reliability.readers.table import text_frame

# From a spelling and its key: the code (None if there is none), and what to call such spellings
# in the account if not by their own text.
Coder = Callable[[Any, Key], tuple[int | None, str | None]]


class RaterAdapter:
    """Labels from raters of one kind, ready for `combine`.

    This base class gives no role. Raters keep any role that their table states.

    Parameters
    ----------
    data : object
        An items x raters matrix (lists or an array, with None or NaN for gaps), a long or wide
        data frame, or the path of a file.
    raters : str or list, optional
        For a matrix, the names of its columns. For a table, the raters to read.
    items : list, optional
        An id for each row.
    item : str or list, optional
        A table's column, or columns, that identify an item.
    rater, label : str, optional
        A long table's columns of rater names and of labels.
    sheet, criterion : str or list, optional
        The sheets and criteria to read, where a file has several.
    columns : str or list, optional
        The names of the columns of a file that has no header.
    raters_in_rows : bool, optional
        Whether each row is a rater and each column an item.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.combine(rel.RaterAdapter([["x", "x"], ["y", None]], raters="A,B"))
    <Ratings: 2 items; raters A, B; nominal labels x, y>
    """

    role: ClassVar[str | None] = None
    flag: ClassVar[str] = "raters"

    def __init__(
        self,
        data: Any,
        *,
        raters: Names = None,
        items: Any = None,
        item: Names = None,
        rater: str | None = None,
        label: str | None = None,
        sheet: Names = None,
        criterion: Names = None,
        columns: Names = None,
        raters_in_rows: bool | None = None,
    ) -> None:
        self.options = ReadOptions(
            item=item,
            rater=rater,
            label=label,
            sheet=sheet,
            criterion=criterion,
            columns=columns,
            raters_in_rows=raters_in_rows,
        )
        self.sources: list[Source] = []
        source = f"the {self.role or 'label'} matrix"
        if isinstance(data, str | PathLike) or is_table(data) or as_lazy(data):
            with reading_once():
                self.parts = self._from_tables(data, source.replace("matrix", "table"), raters)
        else:
            data = as_matrix(data, source).T if raters_in_rows else data
            self.parts = [from_matrix(data, source, self.role or "rater", as_names(raters))]
        if items is not None:
            self.parts = [_with_ids(part, items) for part in self.parts]

    @classmethod
    def of(cls, parts: Sequence[RawLabels], options: ReadOptions) -> Self:
        """Adapt labels that have already been taken out of their source."""
        adapter = cls.__new__(cls)
        adapter.options, adapter.parts, adapter.sources = options, list(parts), []
        return adapter

    def pieces(self) -> Iterator[RawLabels]:
        """The labels, in as many pieces as need rules of their own."""
        yield from self.parts

    def implied(self, spelling: Any, raw: RawLabels, top: float) -> Key | None:
        """The label that a spelling adds to an unlisted scale, if any. Scores are out of `top`."""
        return label_key(spelling)

    def coder(self, raw: RawLabels, scale: Scale, codes: Mapping[Key, int]) -> Coder:
        """How spellings are put on the scale. One that has no code is an error."""
        return lambda spelling, key: (codes.get(key), None)

    def _from_tables(self, data: Any, source: str, raters: Names) -> list[RawLabels]:
        chosen: dict[str, Any] = {self.flag: raters}
        options = replace(self.options, **chosen)
        opened = open_sources([data], options, source)
        wanted = {self.role} if as_names(raters) else {self.role, None}
        parts, self.sources, notes, _ = extract(
            opened, options, wanted if self.role else EVERY_ROLE
        )
        if not parts:
            raise ReliabilityError(f"{opened[0].table.source} gives no rater the role {self.role}.")
        if not as_names(raters):
            parts[0] = replace(parts[0], notes=(*parts[0].notes, *notes))
        return parts


def _with_ids(raw: RawLabels, items: Any) -> RawLabels:
    ids = tidy_ids(text_frame({"item": items}).to_series())
    rows = raw.cells.shape[0]
    if len(ids) != rows or ids.drop_nulls().n_unique() != rows:
        raise ReliabilityError(
            f"{raw.source} has {plural(rows, 'row')}, but `items` holds "
            f"{plural(ids.drop_nulls().n_unique(), 'different id')}. Give each row its own id."
        )
    return replace(raw, items=ids, in_order=False)
