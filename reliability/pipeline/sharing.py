"""What every analysis does so that its result can be passed on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import polars as pl

from reliability.core.names import Names, as_names, matching, unknown
from reliability.core.options import Options, option
from reliability.core.ratings import Ratings
from reliability.core.spans import Spans
from reliability.core.variables import Sheet
from reliability.ingest.pseudonyms import Pseudonyms
from reliability.pipeline.findings import KEY, Findings
from reliability.pipeline.paths import shown_path, with_shown_paths

L = TypeVar("L", bound=Ratings | Sheet)
OptionSet = TypeVar("OptionSet", bound=Options)
R = TypeVar("R", bound=Findings)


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
    *sets : Ratings, Sheet or None
        All the labels that the result will be made from.
    others : list of str
        Further people to be named in it.
    """

    def __init__(
        self, options: SharingOptions, *sets: Ratings | Sheet | None, others: Sequence[str] = ()
    ) -> None:
        given = (ratings for ratings in sets if ratings is not None)
        self._pseudonyms = Pseudonyms.of(given, others) if options.anonymize else None

    def labels(self, labels: L) -> L:
        """The labels to analyse."""
        return labels if self._pseudonyms is None else self._pseudonyms.applied(labels)

    def spans(self, spans: Spans) -> Spans:
        """The spans to analyse."""
        return spans if self._pseudonyms is None else self._pseudonyms.applied_to_spans(spans)

    def names(self, names: Names) -> Names:
        """An option's list of people, as they are called in those labels."""
        if self._pseudonyms is None or names is None:
            return names
        return [self._pseudonyms.key[name] for name in as_names(names)]

    def options(self, options: OptionSet, labels: Ratings | Sheet) -> OptionSet:
        """The same for the options that choose panels among the raters."""
        changes: dict[str, Any] = {}
        for keyword in ("raters", "versus"):
            if self._pseudonyms is not None and (patterns := getattr(options, keyword, None)):
                for pattern in as_names(patterns):
                    if not matching(pattern, labels.raters):
                        raise unknown(keyword, pattern, labels.raters, "rater", labels.source)
                changes[keyword] = self._pseudonyms.chosen(patterns, labels.raters)
        return replace(options, **changes)

    def findings(self, result: R) -> R:
        """The findings to hand out."""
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
        record = shown.protocol | {"settings": shown.protocol["settings"] | {"anonymize": True}}
        return shown.replaced(protocol=record, exports={**shown.exports, KEY: frame})
