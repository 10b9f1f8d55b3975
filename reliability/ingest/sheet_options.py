"""The reading options of a coding sheet, of which some can differ between its variables."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from reliability.core.errors import require_choice
from reliability.core.names import Names, as_list, as_names, lookup, matching, unknown
from reliability.core.options import option
from reliability.core.scale import Level
from reliability.ingest.options import ReadOptions, assignments
from reliability.ingest.vocabulary import Key, label_key

_PER_VARIABLE = ("level", "labels", "positive")
# NAME=VALUE, which a label such as ">=5" is not.
_ASSIGNMENT = re.compile(r"(.*[^<>=\s])\s*=\s*(.+)")


@dataclass(frozen=True, kw_only=True)
class SheetOptions(ReadOptions):
    """Everything about reading, where the labels may be those of several variables."""

    label: Names = option(  # type: ignore[assignment]
        None,
        "A long table's column of labels. By default, label. Several, or a pattern with *, are the "
        "variables of a coding sheet.",
    )
    level: Level | Mapping[str, Level] | list[str] | None = option(  # type: ignore[assignment]
        None,
        "What the labels' order and distances mean, or NAME=LEVEL for a sheet's variables. By "
        "default they are nominal.",
    )
    labels: Names = option(
        None,
        "The whole scale, from lowest to highest; or LOW..HIGH, for any score in that range. For a "
        "sheet's variables, NAME=low,mid,high. By default, the labels in use.",
        may_start_with_hyphen=True,
    )
    positive: Any = option(
        None,
        "The passing label, or NAME=LABEL for a sheet's variables. Pairs such as pass/fail, yes/no "
        "and 1/0 need none.",
    )

    def __post_init__(self) -> None:
        """Bring dicts and lists into the form that the command line gives."""
        super().__post_init__()
        changes: dict[str, Any] = {
            keyword: [part for name, value in given.items() for part in _assigned(name, value)]
            for keyword in _PER_VARIABLE
            if isinstance(given := getattr(self, keyword), Mapping)
        }
        level = changes.get("level", self.level)
        levels = as_names(level if isinstance(level, Iterable | None) else [level])
        for part in levels:
            require_choice("level", part.rpartition("=")[2].strip(), get_args(Level))
        common = [part for part in levels if "=" not in part][-1:]
        per_variable = [part for part in levels if "=" in part]
        changes["level"] = [*common, *per_variable] if per_variable else next(iter(common), None)
        changes["label"] = as_list(as_names(self.label)) or None
        if "positive" in changes:
            changes["positive"] = as_list(changes["positive"]) or None
        for keyword, value in changes.items():
            object.__setattr__(self, keyword, value)

    @property
    def names_several_columns(self) -> bool:
        """Whether `label` is a list or a pattern."""
        return len(as_names(self.label)) > 1 or "*" in str(self.label)

    def label_column(self, columns: Sequence[str]) -> str | None:
        """The first variable's column, which shows the table's layout as well as any."""
        if self.label in columns:  # as the tick boxes that became one set are
            return str(self.label)
        patterns = as_names(self.label) or ("label",)
        return next((name for pattern in patterns for name in matching(pattern, columns)), None)

    def naming(self, variables: Sequence[str]) -> list[str]:
        """The options that are given for variables by name."""
        return [keyword for keyword in _PER_VARIABLE if self._by_pattern(keyword, variables)]

    def of_variable(
        self, name: str | None, variables: Sequence[str], source: str, **changes: Any
    ) -> ReadOptions:
        """One variable's options. Its own name goes before a pattern, and a later one wins."""
        for keyword in _PER_VARIABLE:
            if not (given := self._by_pattern(keyword, variables)):
                continue
            for pattern in given:
                if pattern != "*" and not matching(pattern, variables):
                    raise unknown(keyword, pattern, variables, "variable", source)
            fitting = [p for p in given if p == "*" or name in matching(p, variables)]
            chosen = lookup(name or "*", fitting) or next(reversed(fitting), None)
            values = None if chosen is None else given[chosen]
            changes[keyword] = values if values is None or keyword == "labels" else values[-1]
        return self.only(ReadOptions, **changes)

    def mapping_for(
        self, per_variable: Collection[Key], anywhere: Collection[Key]
    ) -> dict[str, str] | None:
        """`map` without the spellings that only other variables use."""
        pairs = assignments("map", self.map, "SPELLING=LABEL")
        kept = {
            spelling: label
            for spelling, label in pairs
            if label_key(spelling) in per_variable or label_key(spelling) not in anywhere
        }
        return kept or None

    def _by_pattern(self, keyword: str, variables: Sequence[str]) -> dict[str, list[str]]:
        """An option's values by the variables that they are for. Empty if it names none."""
        given = getattr(self, keyword)
        parts = as_names(given) if isinstance(given, str | list | tuple) else ()
        found = [_ASSIGNMENT.fullmatch(part) for part in parts]
        if keyword == "level":
            named = any(found)
        else:  # a label may itself have an = in it
            named = bool(found and found[0] and matching(found[0][1], variables))
        values: dict[str, list[str]] = {}
        pattern = "*"
        for part, assignment in zip(parts if named else (), found, strict=False):
            if assignment:
                pattern, part = assignment.groups()
                values[pattern] = []
            values.setdefault(pattern, []).append(part)
        return values


def _assigned(name: object, value: Any) -> list[str]:
    """`tone`, `[low, high]` as `tone=low`, `high`."""
    first, *rest = as_names(value if isinstance(value, Iterable) else [value]) or ("",)
    return [f"{name}={first}", *rest]
