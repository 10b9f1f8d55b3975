"""An audit's tables of items: the disputes to settle, and each annotator's own labels."""

import numpy as np
import polars as pl

from reliability.commands.audit.consensus_items import Consensus
from reliability.core.lazy import deferred
from reliability.core.ratings import Ratings
from reliability.core.sheet import FINAL_LABEL
from reliability.evaluation.disputes import Disputes
from reliability.ingest.panel_choice import gold_codes
from reliability.pipeline.findings import GROUP, RULINGS, SHEET

ANNOTATOR_ITEMS = "annotator_items"


def item_tables(
    everyone: Ratings, annotators: tuple[str, ...], consensus: Consensus, text: str | None
) -> dict[str, pl.DataFrame]:
    """The tables for `to_frame`. With an adjudicator, the consensus gains a final label."""

    def standing() -> pl.Series:
        items = everyone.item_names(np.arange(everyone.n_items)).to_frame("item")
        labels = items.join(consensus.table(), "item", "left", maintain_order="left")["label"]
        return labels.cast(pl.String)

    def with_final_label() -> pl.DataFrame:
        ruled = disputes.rulings().select("item", pl.col("after").alias(FINAL_LABEL))
        table = consensus.table().join(ruled, "item", "left", maintain_order="left")
        return table.with_columns(pl.col(FINAL_LABEL).fill_null(pl.col("label").cast(pl.String)))

    names = set(annotators)
    panel = [i for i, name in enumerate(everyone.raters) if name in names]
    # A mean is no label that a ruling could confirm, so scores stand at their median.
    is_mean = consensus.model["name"] == "mean"
    disputes = Disputes(everyone, panel, text, standing=None if is_mean else standing)
    if not (tables := disputes.exports()):
        return {}
    tables["disagreements"] = tables[SHEET]
    tables[ANNOTATOR_ITEMS] = deferred(lambda: _annotator_items(disputes))
    return tables | ({"consensus": deferred(with_final_label)} if RULINGS in tables else {})


def _annotator_items(disputes: Disputes) -> pl.DataFrame:
    """A row per label. `agreement` is the share of the others who gave the same: lowest first."""
    ratings, given = disputes.ratings, disputes.answers(disputes.panel)
    others, alike = pl.len().over("row") - 1, pl.len().over("row", "code") - 1
    gold = gold_codes(ratings, ratings.scale)
    gold = np.full(ratings.n_items, -1) if gold is None else gold
    given = given.with_columns(
        annotator=pl.Series(ratings.raters).gather(given["rater"]),
        label=disputes.labels(given["code"]),
        gold=disputes.labels(gold[given["row"].to_numpy()]),
        agreement=pl.when(others > 0).then(alike / others),
    )
    table = given.join(disputes.items(np.arange(ratings.n_items)), "row").join(
        disputes.votes, "row"
    )
    return table.sort("agreement", "row", "rater", nulls_last=True).select(
        "annotator",
        "item",
        pl.selectors.starts_with(GROUP),
        *("label", "votes", "agreement", "gold"),
        *(["text"] if disputes.text else []),
    )
