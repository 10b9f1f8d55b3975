"""The settings that say how labels are read. Their names are those of the flags."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from reliability.core.errors import require_choice
from reliability.core.names import Names, as_names
from reliability.core.scale import LEVELS

REPEATS = ("error", "first", "last", "majority", "keep")


@dataclass(frozen=True)
class ReadOptions:
    humans: Names = None
    judges: Names = None
    gold: Names = None
    raters: Names = None
    item: Names = None
    rater: str | None = None
    label: str | None = None
    response: Names = None
    cluster: Names = None
    by: Names = None
    time: str | None = None
    labels: Names = None
    level: str | None = None
    positive: Any = None
    repeats: str | None = None

    def __post_init__(self) -> None:
        require_choice("level", self.level or "nominal", LEVELS)
        require_choice("repeats", self.repeats or "error", REPEATS)

    def describing_items(self) -> tuple[str, ...]:
        """The columns that these settings give a job other than holding labels."""
        jobs = (self.item, self.response, self.cluster, self.by, self.time)
        return tuple(name for names in jobs for name in as_names(names))

    def given(self) -> dict[str, Any]:
        """The settings that were given, as JSON values."""
        values = {f.name: getattr(self, f.name) for f in fields(self)}
        return {name: _plain(value) for name, value in values.items() if value is not None}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return [f"{key}={target}" for key, target in value.items()]
    if hasattr(value, "__iter__") and not isinstance(value, str):
        return [str(part) for part in value]
    return value if isinstance(value, str | int | float) else str(value)
