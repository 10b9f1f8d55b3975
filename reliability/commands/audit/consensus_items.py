"""What every kind of consensus has, and how its items are named and listed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from reliability.commands.audit.consensus_order import Order
from reliability.commands.audit.result import AdjudicateRow, ConsensusModel
from reliability.core.arrays import Array
from reliability.core.notes import Note

ADJUDICATED = 50


class Consensus(NamedTuple):
    """What an audit reports of its consensus. `table` makes the row of every item.

    `adjudicate` is deferred, so only a result can read it.
    """

    model: ConsensusModel
    table: Callable[[], pl.DataFrame]
    adjudicate: list[AdjudicateRow]
    caveats: list[Note]


def least_sure(confidence: Array, is_open: Array, order: Order) -> list[int]:
    """The open items with the lowest confidence. Both arrays have shape (items,)."""
    items = np.flatnonzero(is_open)
    ranking = np.lexsort((order.item_rank[items], confidence[items].round(9)))
    return items[ranking[:ADJUDICATED]].tolist()
