"""Writes a sample's sheets or pages, and its design with them."""

from pathlib import Path

import polars as pl

from reliability.commands.sample.report.page import labelling_page, offered_answers
from reliability.commands.sample.result import SampleFindings
from reliability.commands.sample.sheet import is_page, sheet_parts
from reliability.core.errors import ReliabilityError, listing
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.core.spelling import option_name
from reliability.core.variables import Sheet, variables_of
from reliability.pipeline import output
from reliability.pipeline.paths import shown_path
from reliability.render.files import write_files
from reliability.render.renderers.html import render_html
from reliability.render.sheets import SheetFile, page_file, sheet_file

BASELINE_REPLACED = NoteKind("baseline_replaced", "An earlier study's JSON was replaced.")
LABELS_FROM_JUDGE = NoteKind("labels_from_judge", "A page offers only the judge's labels.")


def save_sample(
    result: SampleFindings,
    ratings: Ratings | Sheet,
    to: Path | None,
    design_to: Path,
    *,
    overwrite: bool,
) -> SampleFindings:
    """Write all the files or none, and return the result that names them."""
    record, caveats = result.protocol, result.caveats
    judges = [row["name"] for row in record["raters"] if row["role"] == "judge"]
    parts = {} if to is None else sheet_parts(result.to_frame("sheet"), to, judges)
    if design_to.resolve() in (path.resolve() for path in parts):
        raise ReliabilityError(f"{design_to} is named for two outputs. Give each its own file.")
    files = {path: _file(sheet, path, ratings) for path, sheet in parts.items()}
    if to is not None:
        record["settings"]["to"] = shown_path(str(to))
        caveats = (*caveats, *(_offer_notes(ratings) if is_page(to) else ()))
    result = result.replaced(
        protocol=record,
        caveats=caveats,
        sheets=[shown_path(str(path)) for path in files],
        design_file=shown_path(str(design_to)),
    )
    design = output.render(result, "json")
    notices = write_files({design_to: design, **files}, result.input_files, overwrite=overwrite)
    replaced = (Note(BASELINE_REPLACED, notice) for notice in notices)
    return result.replaced(remarks=(*result.remarks, *replaced))


def _file(sheet: pl.DataFrame, path: Path, ratings: Ratings | Sheet) -> SheetFile:
    if is_page(path):
        return page_file(render_html(labelling_page(sheet, ratings, path.stem)))
    return sheet_file(sheet, path)


def _offer_notes(ratings: Ratings | Sheet) -> list[Note]:
    """Humans who can only choose among a judge's labels will agree with it too often."""
    parts = variables_of(ratings)
    return [
        Note(
            LABELS_FROM_JUDGE,
            f"The page offers only {listing(answers.labels)}{f' for {name}' if name else ''}, as "
            f"the judge's answers suggest. If there are more, give them all with "
            f"{option_name('labels')}.",
        )
        for name, answers in offered_answers(ratings).items()
        if not (answers.declared or parts[name].scale.declared or parts[name].scale.pass_fail)
    ]
