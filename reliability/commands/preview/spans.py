"""How spans were read, before any statistic is computed."""

import numpy as np
import polars as pl

from reliability.commands.preview.proposal import judged_items
from reliability.commands.preview.result import Overlap, SpanPreviewFindings
from reliability.core.lazy import deferred
from reliability.core.notes import Note
from reliability.core.spans import Spans
from reliability.evaluation.requirements import NO_OVERLAP_NOTE
from reliability.evaluation.spans.run import span_protocol
from reliability.pipeline.figures import FigureTable
from reliability.pipeline.protocol import command_line, given_files
from reliability.pipeline.sharing import SharingOptions, from_here

_EXAMPLES = 8


def preview_spans(spans: Spans, options: SharingOptions) -> SpanPreviewFindings:
    ratings, notes = spans.ratings, list(spans.ratings.reading.notes)
    roles = set(ratings.roles)
    command = "study" if "judge" in roles and roles & {"human", "gold"} else "compare"
    shared = int((np.bincount(spans.answer_document) > 1).sum())
    if not shared:
        command = "preview"
        notes.append(Note(NO_OVERLAP_NOTE, "No two raters did the same document. Add another's."))
    files = [] if options.anonymize else [*map(from_here, given_files(ratings.reading.sources))]
    first = range(min(_EXAMPLES, len(spans.start)))
    return SpanPreviewFindings(
        protocol=span_protocol(spans, {}),
        figure_table=FigureTable(),
        caveats=tuple(notes),
        exports={"labels": deferred(lambda: _long_table(spans))},
        overlap=Overlap(two_labels=shared, judge_and_reference=judged_items(ratings)),
        examples=[
            {
                "item": ratings.item_name(spans.document[i]),
                "rater": ratings.raters[spans.rater[i]],
                "start": int(spans.start[i]),
                "end": int(spans.end[i]),
                "label": ratings.scale.labels[spans.label[i]],
                "words": _words(spans, i),
            }
            for i in first
        ],
        next_command=command_line(command, files or ["FILE"], ratings.reading.settings),
    )


def _words(spans: Spans, span: int) -> str | None:
    text = spans.texts[spans.document[span]]
    return None if text is None else text[spans.start[span] : spans.end[span]]


def _long_table(spans: Spans) -> pl.DataFrame:
    """A row for every span, and for every answer without one. It can be read again."""
    ratings = spans.ratings
    answers = pl.DataFrame(
        {
            "item": ratings.items.gather(spans.answer_document),
            "rater": pl.Series(ratings.raters).gather(spans.answer_rater),
            "role": pl.Series(ratings.roles, dtype=pl.String).gather(spans.answer_rater),
            "text_length": pl.Series(spans.lengths[spans.answer_document]).replace(-1, None),
            "answer": np.arange(len(spans.answer_rater)),
        }
    )
    words = [_words(spans, i) for i in range(len(spans.start))]
    marked = pl.DataFrame(
        {
            "answer": spans.answer,
            "start": spans.start,
            "end": spans.end,
            "label": pl.Series(ratings.scale.labels).gather(spans.label),
            "span_text": pl.Series(words, dtype=pl.String),
        }
    )
    return answers.join(marked, on="answer", how="left", maintain_order="left_right").drop("answer")
