"""The analyses, returning results that can show and save themselves."""

from reliability.analyses.reproduce import reproduce as _reproduce
from reliability.analyses.study.run import study as _study
from reliability.api.result import presented

study = presented(_study)
reproduce = presented(_reproduce)
