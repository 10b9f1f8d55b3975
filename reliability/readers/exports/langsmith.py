"""LangSmith's feedback records, and an experiment's table."""

from collections.abc import Sequence

from reliability.core.errors import option_name
from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import (
    NO_ITEM_LEFT_OUT,
    NO_SCORE,
    ROLE_UNKNOWN,
    TOOL_IDS,
    Answer,
    Cells,
    Export,
    decoded,
    first_cell,
    record_rows,
    table_rows,
)
from reliability.readers.table import Table

CORRECTIONS_UNREAD = NoteKind("corrections_unread", "Scores were read, and not their corrections.")

_FEEDBACK, _SOURCE = "feedback.", "feedback_source"
_JUDGES = ("model", "auto_eval")


def recognises_feedback(table: Table) -> bool:
    columns = table.frame.columns
    return {"run_id", "key"} <= set(columns) and any(c.startswith(_SOURCE) for c in columns)


def recognises_experiment(table: Table) -> bool:
    columns = table.frame.columns
    keyed = "example_id" in columns or "id" in columns
    return keyed and "execution_time" in columns and bool(_evaluators(table))


def read_feedback(table: Table, wanted: Sequence[str]) -> Export:
    export = Export("LangSmith")
    for row, cells in table_rows(table):
        if cells["run_id"] is None:
            export.count(NO_ITEM_LEFT_OUT, row, "left out {} about no single run.")
            continue
        rater, role = _rater(row, cells)
        if role is None:
            export.note(
                ROLE_UNKNOWN,
                f"{rater} may be a person or a judge. Name it with {option_name('humans')} or "
                f"{option_name('judges')}.",
            )
        if (value := first_cell(cells, "score", "value")) is None:
            export.count(NO_SCORE, row, "counted {} with no score or plain value as missing.")
        if any(cell and name.partition(".")[0] == "correction" for name, cell in cells.items()):
            export.count(CORRECTIONS_UNREAD, row, "kept the score, not the correction, of {}.")
        export.answers.append(
            Answer(
                row=row,
                item=cells["run_id"],
                rater=rater,
                criterion=cells["key"],
                value=value,
                role=role,
                time=cells.get("created_at"),
                data=cells,
            )
        )
    return export


def read_experiment(table: Table, wanted: Sequence[str]) -> Export:
    """A run's `id` changes between experiments, so the item is its example."""
    evaluators = _evaluators(table)
    export = Export("LangSmith experiment", scorers=tuple(evaluators))
    export.note_scorers_as_criteria(evaluators)
    if (key := "example_id" if "example_id" in table.frame.columns else "id") == "id":
        export.note(
            TOOL_IDS,
            "example_id is lost, so items are known by their run's id, which no other experiment "
            "shares. example_id is the frame's index: save the frame again without index=False.",
        )
    for row, cells in table_rows(table):
        export.answers += [
            Answer(
                row=row,
                item=cells[key],
                rater=name,
                criterion=name.removeprefix(_FEEDBACK),
                value=cells[name],
                role="judge",
                data={column: cell for column, cell in cells.items() if column not in evaluators},
            )
            for name in evaluators
        ]
    return export


def _evaluators(table: Table) -> list[str]:
    return [name for name in table.frame.columns if name.startswith(_FEEDBACK)]


def _rater(row: int, cells: Cells) -> tuple[str | None, str | None]:
    """The rater and their role. Parquet keeps the source as one cell."""
    if isinstance(source := decoded(cells.get(_SOURCE)), dict):
        ((_, cells),) = record_rows([(row, {**cells, _SOURCE: source})])
    kind, person = cells.get(f"{_SOURCE}.type"), cells.get(f"{_SOURCE}.user_name")
    if kind not in _JUDGES and (person or kind == "app"):
        return person or cells.get(f"{_SOURCE}.user_id"), "human"
    return f"{cells['key']} ({kind or 'no source'})", "judge" if kind in _JUDGES else None
