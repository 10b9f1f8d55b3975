"""The options of the reproduction."""

from dataclasses import dataclass

from reliability.commands.study.options import StudyOptions
from reliability.core.options import Options, same_as


@dataclass(frozen=True, kw_only=True)
class ReproduceOptions(Options):
    """Everything else is as the study was published."""

    cross_check: bool = same_as(StudyOptions, "cross_check")
