"""The pairwise kappas and the confusion matrices of a comparison."""

from collections.abc import Iterator

from reliability.commands.compare.pairs import MATRIX_LABELS
from reliability.commands.compare.result import CompareResult, LabelTable
from reliability.core.limits import NAMED_RATERS
from reliability.evaluation.report import words
from reliability.evaluation.report.common import weights_variant
from reliability.render.document import Block, Paragraph, Table

# Every pair of ten raters.
_ROWS = 45


def kappas(result: CompareResult) -> Iterator[Block]:
    raters = len(result.protocol["raters"])
    if raters > NAMED_RATERS:
        yield Paragraph(f"Not computed for over {NAMED_RATERS} raters. Choose some with --raters.")
    pairs = sorted(result.pairwise, key=lambda pair: 2 if pair["kappa"] is None else pair["kappa"])
    rows = [
        [
            pair["first"],
            pair["second"],
            words.interval(pair["kappa"], pair["low"], pair["high"]),
            words.percent(pair["agreement"]),
            words.count(pair["n"]),
        ]
        for pair in pairs[:_ROWS]
    ]
    if rows:
        weights = weights_variant(result)
        kappa = "Cohen's kappa" + (f" ({weights})" if weights else "")
        notes = ["Lowest first."] if len(pairs) > 1 else []
        if apart := raters * (raters - 1) // 2 - len(pairs):
            notes.append(f"Pairs that share no item: {apart:,}.")
        note = " ".join([*notes, words.more_rows(len(pairs), _ROWS, "pairs")]).strip()
        yield Table(["rater", "with", kappa, "agree", "shared items"], rows, note, left=(0, 1))


def summary(result: CompareResult) -> str:
    """The range of the pairs' kappas, as a sentence of the methods."""
    known = [pair["kappa"] for pair in result.pairwise if pair["kappa"] is not None]
    if len(known) < 2:
        return ""
    return f"Cohen's kappa for pairs of raters ran from {min(known):z.3f} to {max(known):z.3f}. "


def matrices(result: CompareResult, most: int) -> Iterator[Block]:
    """Every matrix if there are at most `most`, and otherwise only the whole panel's."""
    tables = result.confusion
    if not tables and result.explanation is not None:
        yield Paragraph(f"Not computed for over {MATRIX_LABELS} labels.")
    yield from map(_matrix, tables if len(tables) <= most else tables[-1:])
    if len(tables) > most:
        yield Paragraph("The JSON output has a matrix for each pair of raters.")


def _matrix(table: LabelTable) -> Table:
    rows = [
        [label, *map(words.count, counts)]
        for label, counts in zip(table["labels"], table["counts"], strict=True)
    ]
    note = f"Items, by the label of {table['first']} (down) and of {table['second']} (across)."
    if table["first"] is None:
        note = "Pairs of labels on one item, over all raters. Each pair counts in both orders."
    return Table([table["first"] or "label", *table["labels"]], rows, note)
