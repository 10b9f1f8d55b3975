"""A row for each column of the sources: what it holds, and what it is read as."""

from contextlib import suppress

from reliability.commands.preview.profiles import profile
from reliability.commands.preview.proposal import Attempt
from reliability.commands.preview.result import ColumnRow
from reliability.core.errors import ReliabilityError
from reliability.core.names import as_names, lookup
from reliability.core.variables import Sheet
from reliability.ingest.layout.table_layout import Layout
from reliability.readers.table import Table

_EXAMPLES = 3
_JOBS = ("cluster", "response", "by", "time", "duration", "rater_group", "shown_first")


def column_rows(attempt: Attempt) -> list[ColumnRow]:
    """A tool's export has none, since its own rules say what each field is."""
    rows = []
    for table, _ in attempt.tables:
        jobs = _jobs(table, attempt)
        for name in () if table.export else table.frame.columns:
            column, values = profile(table, name), table.frame[name].drop_nulls()
            rows.append(
                ColumnRow(
                    source=table.source,
                    column=name,
                    holds=column.content,
                    read_as=jobs.get(name),
                    distinct=column.distinct,
                    blank=table.frame.height - column.filled,
                    examples=values.unique(maintain_order=True).head(_EXAMPLES).to_list(),
                )
            )
    return rows


def _jobs(table: Table, attempt: Attempt) -> dict[str | None, str]:
    jobs: dict[str | None, str] = {}
    if (ratings := attempt.ratings) is None:
        return jobs
    for job in _JOBS:
        names = as_names(getattr(attempt.options, job))
        jobs |= {lookup(name, table.frame.columns): job for name in names}
    with suppress(ReliabilityError):
        layout = Layout.of(table, attempt.options)
        if layout.wide:
            roles = zip(ratings.raters, ratings.roles, strict=True)
            jobs |= {name: f"{role or 'rater'}'s labels" for name, role in roles}
        else:
            jobs |= {lookup(job, table.frame.columns): job for job in ("role", "status", "repeat")}
        jobs |= {layout.rater: "rater", layout.label: "label"}
        if isinstance(ratings, Sheet):
            jobs |= {lookup(name, table.frame.columns): "variable" for name in ratings.variables}
        jobs |= dict.fromkeys(layout.item, "item")
    return jobs
