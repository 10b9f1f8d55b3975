"""The plain table that every export becomes: a row per answer, oldest first."""

import ast
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from reliability.core.errors import ReliabilityError, listing, option_name, plural, quote
from reliability.core.names import fold, lookup, tidy
from reliability.core.notes import Note, NoteKind
from reliability.core.reading import HUMANS_SAW_JUDGE, SAW_JUDGE
from reliability.readers.clues import ITEM_COLUMNS
from reliability.readers.records import flattened, value_text
from reliability.readers.table import Table, blanks_as_null, cell_text, text_frame

OTHER_ANSWERS_LEFT_OUT = NoteKind(
    "other_answers_left_out", "Answers that are no spans were left out."
)
TOOL_IDS = NoteKind("tool_ids", "Items are known by the tool's own ids.")
SCORERS_AS_CRITERIA = NoteKind("scorers_as_criteria", "Scorers were read as different criteria.")
NO_CHOICE_MADE = NoteKind("no_choice_made", "An answer with no choice is the empty set.")
UNNAMED_LEFT_OUT = NoteKind(
    "unnamed_left_out",
    "Answers without a rater's name were not read.",
    doubt="answers with no rater were left out",
)
RATER_NAMED_AFTER_FILE = NoteKind("rater_named_after_file", "A rater was named after their file.")
FREE_TEXT_LEFT_OUT = NoteKind("free_text_left_out", "Free text was not read as labels.")
NO_SCORE = NoteKind("no_score", "Answers without a score count as missing.")
REGIONS_LEFT_OUT = NoteKind(
    "regions_left_out",
    "Answers about spans or regions were not read.",
    doubt="answers about regions were left out",
)
SAMPLES_LEFT_OUT = NoteKind("samples_left_out", "Invalidated samples were left out.")
PARTS_AS_ITEMS = NoteKind("parts_as_items", "Each part of a task is an item.")
ROLE_UNKNOWN = NoteKind("role_unknown", "A rater may be a person or a judge.")
NO_ITEM_LEFT_OUT = NoteKind("no_item_left_out", "Feedback about no single run was left out.")
PAGES_MISSING = NoteKind(
    "pages_missing", "The export has only some of its pages.", doubt="the export is incomplete"
)
GRADER_ERRORS = NoteKind("grader_errors", "A grader's errors count as missing.")

COLUMNS = ("item", "rater", "criterion", "label", "status", "repeat", "role", "time", "problem")
STATUSES = ("ok", "missing", "invalid")
_LEFT_OUT = (FREE_TEXT_LEFT_OUT, REGIONS_LEFT_OUT, SAMPLES_LEFT_OUT, NO_ITEM_LEFT_OUT)
Cells: TypeAlias = Mapping[str, Any]
# Each record, after its number in the file.
Rows: TypeAlias = list[tuple[int, Cells]]


class Unreadable(Exception):
    """A reader's refusal: the row, and the fault with its remedy. Its caller names the file."""

    def __init__(self, row: int, reason: str) -> None:
        super().__init__(f"row {row}: {reason}")


class NoLabels(ReliabilityError):
    """An export has no answer of the kind that was asked for."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`value` None is a missing answer, and a list is a set of choices.

    An empty list is the empty set if some answer to its criterion has several choices, or the
    export lists the criterion in `sets`. Otherwise it is missing.

    A `problem` makes the answer invalid, and says why. `rater` and `role` are None if the tool
    does not record them. `row` is the record's number in the file, and `data` holds the user's
    own columns.
    """

    row: int
    item: Any
    rater: Any
    criterion: str
    value: Any
    role: str | None
    problem: str | None = None
    time: str | None = None
    repeat: int | None = None
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ExportTable(Table):
    """An export's answers, with what is needed to read it otherwise if the options ask for that.

    `plain` gives the file's own columns, without the tool's rules. `own_columns` are those that
    an option may name without asking for that. `scorers` are raters that each answer a question
    of their own, unless an option names them as raters. `ids_lost` says why the items cannot be
    joined to another source's.
    """

    plain: Callable[[], Table] | None = None
    own_columns: tuple[str, ...] = ()
    scorers: tuple[str, ...] = ()
    ids_lost: str | None = None


@dataclass
class Export:
    """`synonyms` says what the tool's own spellings mean, should they not be on the scale.

    `duration` is the key in the answers' `data` that holds the seconds taken. `scorers` and
    `ids_lost` are those of `ExportTable`. With `repeats`, the user has said that a second answer
    to an item is the same rater's.
    """

    format: str
    answers: list[Answer] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    synonyms: Mapping[str, str] = field(default_factory=dict)
    duration: str | None = None
    scorers: tuple[str, ...] = ()
    ids_lost: str | None = None
    sets: set[str] = field(default_factory=set)
    repeats: bool = False
    _counted: dict[tuple[NoteKind, str], list[int]] = field(default_factory=dict)

    def note(self, code: NoteKind, text: str) -> None:
        self.notes.append(Note(code, text))

    def count(self, code: NoteKind, row: int, text: str) -> None:
        """Adds one answer to a note. `{}` in its text becomes their number and first row."""
        self._counted.setdefault((code, text), []).append(row)

    def count_judge_seen(self, row: int) -> None:
        self.count(
            HUMANS_SAW_JUDGE,
            row,
            "humans started from the judge's answer in {}. They are not independent of it, so "
            "their agreement with it is no fair test.",
        )

    def note_next_page(self, last_page: Cells, cursor: str) -> None:
        if last_page.get(cursor):
            self.note(
                PAGES_MISSING,
                f"its {cursor} points to a further page. Unless the other pages are given too, "
                "the figures describe only this part.",
            )

    def note_scorers_as_criteria(self, questions: Sequence[str]) -> None:
        if len(questions) > 1:
            self.note(
                SCORERS_AS_CRITERIA,
                f"took {listing(questions)} for different criteria. If they grade one question, "
                f"name them with {option_name('raters')} or {option_name('judges')}.",
            )

    def table(self, source: str, name: str) -> ExportTable:
        answers = self._named(source, name)
        if not answers:
            reasons = [note for note in (*self.notes, *self._counts()) if note.code in _LEFT_OUT]
            raise NoLabels(
                f"{source} ({self.format}) holds no labels. Free text and spans are not labels."
                + "".join(f" Reading it {reason}" for reason in reasons)
            )
        seen: Counter[tuple[Any, ...]] = Counter()
        rows = []
        prompted = {
            r for (c, _), own in self._counted.items() if c == HUMANS_SAW_JUDGE for r in own
        }
        answers.sort(key=lambda answer: (answer.time or "", answer.repeat or 0))
        multiple = {a.criterion for a in answers if isinstance(a.value, list) and len(a.value) > 1}
        for answer in answers:
            seen[key := (answer.item, answer.rater, answer.criterion)] += 1
            as_set = answer.criterion in multiple or answer.criterion in self.sets
            label = None if answer.problem else _label(answer.value, as_set=as_set)
            if label == "[]":
                self.count(NO_CHOICE_MADE, answer.row, "read {} with no choice as the empty set.")
            status = "invalid" if answer.problem else "missing" if label is None else "ok"
            values = (
                *key,
                label,
                status,
                answer.repeat or seen[key],
                answer.role,
                answer.time,
                answer.problem,
            )
            rows.append({**_data(answer, source), **dict(zip(COLUMNS, values, strict=True))})
            if answer.row in prompted:
                rows[-1][SAW_JUDGE] = "yes"
        names = dict.fromkeys([*COLUMNS, *(key for row in rows for key in row)])
        notes = dict.fromkeys([*self.notes, *self._counts()])
        return ExportTable(
            source=source,
            name=name,
            format=self.format,
            frame=blanks_as_null(text_frame({n: [row.get(n) for row in rows] for n in names})),
            rows=np.array([answer.row for answer in answers]),
            notes=tuple(Note(note.kind, f"{source}: {note}") for note in notes),
            export=True,
            synonyms=self.synonyms,
            duration=self.duration,
            scorers=self.scorers,
            ids_lost=self.ids_lost,
        )

    def _counts(self) -> Iterator[Note]:
        for (code, text), rows in self._counted.items():
            place = f"row {rows[0]}" if len(rows) == 1 else f"the first in row {min(rows)}"
            yield Note(code, text.replace("{}", f"{plural(len(rows), 'answer')} ({place})", 1))

    def _named(self, source: str, name: str) -> list[Answer]:
        """The answers, each with a rater. Nameless ones are the file's if no peer has a name."""
        roles = {answer.role for answer in self.answers if answer.rater is not None}
        answers = []
        first_rows: dict[tuple[Any, str], int] = {}
        for answer in self.answers:
            if answer.rater is not None:
                answers.append(answer)
            elif answer.role in roles:
                self.count(
                    UNNAMED_LEFT_OUT,
                    answer.row,
                    "left out {} whose rater has no name, as after a user is deleted. They may "
                    "be several people's.",
                )
            else:
                first = first_rows.setdefault((answer.item, answer.criterion), answer.row)
                if first != answer.row and answer.role == "human" and not self.repeats:
                    raise ReliabilityError(
                        f"{source}, rows {first} and {answer.row}: item {quote(answer.item)} has "
                        "two answers by people without names, who cannot be told apart. Export "
                        "it with their names, or put each person's answers in a file of their own. "
                        f"If one person gave both, add {option_name('repeats', 'last')}."
                    )
                self.count(
                    RATER_NAMED_AFTER_FILE,
                    answer.row,
                    f"took {{}} with no rater's name for those of one rater, {quote(name)}. "
                    "NAME=FILE gives another name.",
                )
                answers.append(replace(answer, rater=name))
        return answers


def item_key(columns: Iterable[str]) -> str | None:
    """The user's own column that identifies items, if its name says so."""
    columns = list(columns)
    return next(filter(None, (lookup(name, columns) for name in ITEM_COLUMNS)), None)


def tool_ids_note(tool: str) -> Note:
    return Note(
        TOOL_IDS,
        f"items are known by {tool}. To join on a column of your own, name it with "
        f"{option_name('item')}.",
    )


def ranking(order: Iterable[Any]) -> str:
    """A ranking as one label, best first."""
    return ">".join(cell_text(choice) or "" for choice in order)


def _label(value: Any, *, as_set: bool) -> str | None:
    """A set of choices is a sorted JSON list. A path in a taxonomy is joined by `/`."""
    if not isinstance(value, list):
        text = (value_text(value) or "").strip() or None
        return json.dumps([text], ensure_ascii=False) if text and as_set else text
    parts = (
        "/".join(map(str, choice)) if isinstance(choice, list) else cell_text(choice)
        for choice in value
    )
    choices = sorted(filter(None, parts))
    return json.dumps(choices, ensure_ascii=False) if as_set else next(iter(choices), None)


def _data(answer: Answer, source: str) -> dict[str, str | None]:
    return {
        f"data.{name}" if fold(name) in COLUMNS else tidy(name): value
        for name, value in flattened(answer.data, f"{source}, row {answer.row}")
    }


def table_rows(table: Table) -> Rows:
    return [(table.row_number(i), row) for i, row in enumerate(table.frame.iter_rows(named=True))]


def record_rows(numbered: Iterable[tuple[int, Mapping[str, Any]]]) -> Rows:
    """Nested records as `table_rows` would give them."""
    return [
        (row, {name: text or None for name, text in flattened(record, f"row {row}")})
        for row, record in numbered
    ]


def decoded(cell: str | None) -> Any:
    """The list or object that a cell holds, as JSON or as Python prints it, or else the cell."""
    if cell is None or not cell.startswith(("[", "{")):
        return cell
    with suppress(ValueError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, MemoryError):
        # NumPy prints ['a' 'b'], which would be read as ['ab'].
        if repr(value := ast.literal_eval(cell)) == cell:
            return value
    return cell


def first_cell(cells: Cells, *names: str) -> Any:
    """The first of these cells that is not empty."""
    return next((cells[name] for name in names if cells.get(name) is not None), None)


def any_case(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record whose keys `traceId` and `trace_id` are both `traceid`, as APIs and SDKs differ."""
    return {name.replace("_", "").lower(): value for name, value in record.items()}
