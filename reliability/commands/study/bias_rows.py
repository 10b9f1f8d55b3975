"""What a study returns of position bias, and of bias by a column."""

from typing import Literal, TypeAlias, TypedDict

BiasOutcome: TypeAlias = Literal["found", "unclear", "slight", "not_found", "untested"]


class OrderRow(TypedDict):
    """A rater of pairs: how many they saw in both orders or in one, and what the order did.

    `favours` is the position that they prefer, if `outcome` is found or slight. `detectable` is the
    smallest lean from one half that had an 80% chance to be found.
    """

    rater: str
    both_orders: int
    one_order: int
    contradictions: int
    outcome: BiasOutcome
    favours: Literal["first", "second"] | None
    p: float | None
    detectable: float | None


class BiasRow(TypedDict):
    """How much more a judge gives at the same human label, in one part of the items than the rest.

    The part is a `category` of the column, or else its upper half. `effect` is in the share of
    answers that are `label`, or without one in the scale's points. The `outcome` is unclear if one
    human's noise could explain it. `detectable` is the smallest effect that had an 80% chance to
    be found. `left_out` counts the items with a reference, but no value or no usable answer.
    """

    judge: str
    column: str
    category: str | None
    label: str | None
    effect: float | None
    low: float | None
    high: float | None
    items: int
    left_out: int
    p_adjusted: float | None
    outcome: BiasOutcome
    detectable: float | None
