"""What every analysis does so that its result can be passed on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from reliability.core.names import Names, as_names
from reliability.core.options import Options, option
from reliability.core.ratings import Ratings
from reliability.core.spans import Spans
from reliability.ingest.panel_choice import chosen_raters
from reliability.ingest.pseudonyms import Pseudonyms
from reliability.pipeline.paths import shown_path, with_shown_paths
from reliability.pipeline.result import KEY, Result

R = TypeVar("R", bound=Result)


@dataclass(frozen=True, kw_only=True)
class SharingOptions(Options):
    """Who may be named in the output."""

    anonymize: bool = option(
        False,
        "Replace the humans' names, and those of the input files, in every output. The key is "
        "written apart, as OUTPUT.key.csv.",
    )


class Sharing:
    """Takes the names out of some labels if that is asked for, and the folders out of a result.

    Parameters
    ----------
    options : SharingOptions
        Whether to replace names.
    *sets : Ratings or None
        All the labels that the result will be made from.
    others : list of str
        Further people to be named in it.
    """

    def __init__(
        self, options: SharingOptions, *sets: Ratings | None, others: Sequence[str] = ()
    ) -> None:
        given = (ratings for ratings in sets if ratings is not None)
        self._pseudonyms = Pseudonyms.of(given, others) if options.anonymize else None

    def ratings(self, ratings: Ratings) -> Ratings:
        """The labels to analyse."""
        return ratings if self._pseudonyms is None else self._pseudonyms.applied(ratings)

    def spans(self, spans: Spans) -> Spans:
        """The spans to analyse."""
        return spans if self._pseudonyms is None else self._pseudonyms.applied_to_spans(spans)

    def names(self, names: Names) -> Names:
        """An option's list of people, as they are called in those labels."""
        if self._pseudonyms is None or names is None:
            return names
        return [self._pseudonyms.key[name] for name in as_names(names)]

    def raters(self, ratings: Ratings, patterns: Names, keyword: str) -> Names:
        """The same for an option that selects among the raters."""
        if self._pseudonyms is None or patterns is None:
            return patterns
        chosen_raters(ratings, patterns, keyword)  # refuses a pattern that selects nobody
        return self._pseudonyms.chosen(patterns, ratings.raters)

    def result(self, result: R) -> R:
        """The result to hand out."""
        if self._pseudonyms is None:
            return with_shown_paths(result)
        shown = with_shown_paths(result, numbered=True)
        key = {new: name for name, new in self._pseudonyms.key.items()}
        before, after = (each.protocol["inputs"] for each in (result, shown))
        for old, new in zip(before, after, strict=True):
            key |= {new["path"]: shown_path(old["path"])} if old["path"] and new["path"] else {}
        frame = pl.DataFrame(
            [*key.items()], {"pseudonym": pl.String, "name": pl.String}, orient="row"
        )
        record = shown.protocol
        record["settings"]["anonymize"] = True
        return shown.replaced(protocol=record, exports={**shown.exports, KEY: frame})
