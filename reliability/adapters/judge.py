"""The adapter for labels that an LLM gave."""

from collections.abc import Mapping
from typing import Any

from reliability.adapters.base import RaterAdapter
from reliability.adapters.vocabulary import Key
from reliability.core.cells import INVALID
from reliability.core.scale import Scale


class JudgeAdapter(RaterAdapter):
    """Labels from LLM judges. An answer that is no label is kept and counted as invalid."""

    role = "judge"
    flag = "judges"

    def off_scale(self, spelling: Any, scale: Scale, codes: Mapping[Key, int]) -> int | None:
        return INVALID
