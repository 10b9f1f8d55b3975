"""What each judge costs."""

from reliability.commands.study.options import StudyOptions
from reliability.core.errors import ReliabilityError, listing, quote
from reliability.core.names import lookup, matching, unknown
from reliability.core.ratings import Ratings
from reliability.core.spelling import option_name


def judge_prices(ratings: Ratings, options: StudyOptions) -> dict[str, float]:
    """The known prices, by judge. A jury costs the sum of its members' prices."""
    judges = [ratings.raters[i] for i in ratings.with_role("judge")]
    members = [member for jury in ratings.juries.values() for member in jury.members]
    singles = [name for name in dict.fromkeys([*judges, *members]) if name not in ratings.juries]
    prices: dict[str, float] = {}
    for pattern, price in options.prices().items():
        if (name := lookup(pattern, ratings.juries)) is not None:
            raise ReliabilityError(
                f"{option_name('price')}: {quote(name)} is a jury, and costs the sum of its "
                f"members' prices. Give those of {listing(ratings.juries[name].members)}."
            )
        if not (found := matching(pattern, singles)):
            raise unknown("price", pattern, singles, "judge", ratings.source)
        prices |= dict.fromkeys(found, price)
    if options.pick == "cheapest" and (unpriced := [n for n in singles if n not in prices]):
        raise ReliabilityError(
            f"{option_name('pick', 'cheapest')} needs every judge's price. Add that of "
            f"{listing(unpriced)} with {option_name('price', 'JUDGE=NUMBER')}."
        )
    for name, jury in ratings.juries.items():
        if all(member in prices for member in jury.members):
            # To 12 digits, so that 0.1 + 0.2 ties with 0.3.
            prices[name] = float(f"{sum(prices[member] for member in jury.members):.12g}")
    return {name: prices[name] for name in judges if name in prices}
