"""Tells a wide table's columns of labels from its ids, groups and free text."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_low

import polars as pl

from reliability.core.errors import listing, quote
from reliability.ingest.sets import SEPARATORS, likely_separator, parse_list, tags_in
from reliability.ingest.vocabulary import PASSES, Key, label_key
from reliability.readers import clues
from reliability.readers.table import Table

_SAMPLE = 2_000


def non_rater_columns(table: Table, columns: Sequence[str]) -> dict[str, str]:
    """The columns that do not look like a rater's labels, each with the reason."""
    counts = {name: _counts(table, name) for name in columns}
    filled = [uses for uses in counts.values() if uses]
    # Measurements differ in every cell, and in every rater's column alike.
    measured = sum(_numeric(uses) and _varied(uses) for uses in filled) >= max(2, len(filled) / 2)
    measured |= table.series
    typical = median_low(map(len, filled)) if filled else 0
    everywhere: Counter[Key] = Counter(key for uses in filled for key in uses)
    usual = {key for uses in filled if len(uses) <= 2 * typical for key in uses}
    found = {}
    for name, uses in counts.items():
        if not uses:
            continue
        examples = listing((quote(v, 24) for v in table.frame[name].drop_nulls().head(2)), 2)
        shared = sum(n for key, n in uses.items() if everywhere[key] > 1)
        if sum(len(str(key)) * n for key, n in uses.items()) > clues.SENTENCE_LENGTH * uses.total():
            found[name] = f"it holds free text ({examples})"
        elif _running(uses) or (_varied(uses) and not (measured and _numeric(uses))):
            found[name] = f"nearly every row has its own value, as ids do ({examples})"
        elif measured and _numeric(uses):
            continue
        elif len(filled) > 2 and uses.total() >= clues.FEW_ANSWERS:
            if shared == 0 and not _numeric(uses) and max(everywhere.values()) > 1:
                found[name] = f"no other column has any of its values ({examples})"
            elif sum(uses[key] for key in usual) < uses.total() / 2:
                found[name] = f"most of its values are not among the raters' labels ({examples})"
    return found


def holds_fractions(table: Table, name: str) -> bool:
    """Whether most of a column's values are numbers that are not whole, as measurements are."""
    counts = _counts(table, name)
    fractions = sum(n for key, n in counts.items() if isinstance(key, float) and key % 1)
    return fractions > counts.total() / 2


def _counts(table: Table, name: str) -> Counter[Key]:
    counts: Counter[Key] = Counter()
    for text, n in _labels_or_tags(table.frame[name]).value_counts().iter_rows():
        counts[label_key(text.replace(",", ".") if table.decimal_comma else text)] += n
    # Beside x and z, a y is no yes.
    letters = {key for key in counts if isinstance(key, str) and len(key) == 1}
    verdicts = PASSES.keys() - (set() if letters <= PASSES.keys() else letters)
    merged: Counter[Key] = Counter()
    for key, n in counts.items():
        merged[float(PASSES[key]) if key in verdicts else key] += n
    return merged


def _labels_or_tags(values: pl.Series) -> pl.Series:
    """A column's first labels. Sets are long and varied as free text is, but their tags are not."""
    sample = values.drop_nulls().head(_SAMPLE)
    if not sample.str.contains_any([*SEPARATORS, "["]).any():
        return sample
    distinct = sample.unique().to_list()
    lists = 2 * sum(parse_list(text) is not None for text in distinct) > len(distinct)
    separator = SEPARATORS[0] if lists else likely_separator(distinct)
    if separator is None or sample.str.contains(r"^[-+]?\d+,\d+$").sum() > len(sample) / 2:
        return sample  # the last are decimal commas
    return pl.Series([tag for text in sample for tag in tags_in(text, separator)], dtype=pl.String)


def _numeric(counts: Counter[Key]) -> bool:
    return sum(n for key, n in counts.items() if isinstance(key, float)) > counts.total() / 2


def _varied(counts: Counter[Key]) -> bool:
    if _numeric(counts) and counts.total() < 3 * clues.FEW_ANSWERS and len(counts) < counts.total():
        return False
    return counts.total() >= clues.FEW_ANSWERS and len(counts) > 0.9 * counts.total()


def _running(counts: Counter[Key]) -> bool:
    """Whether the values are 1, 2, 3 and so on in a table too long for that to be a ranking."""
    numbers = [key for key in counts if isinstance(key, float) and key.is_integer()]
    whole = len(numbers) == counts.total() >= 3 * clues.FEW_ANSWERS
    return whole and max(numbers) - min(numbers) == len(numbers) - 1


def free_text(values: pl.Series) -> bool:
    """Whether a column holds sentences rather than labels, even long ones."""
    sample = _labels_or_tags(values)
    long = sample.str.len_chars().sum() > clues.SENTENCE_LENGTH / 2 * len(sample)
    return bool(long) and sample.n_unique() > min(len(sample) / 2, 3 * clues.FEW_ANSWERS)
