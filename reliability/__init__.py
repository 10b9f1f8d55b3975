"""Tells whether raters, human or LLM, can be trusted. Only the names in `__all__` are public."""

from reliability.adapters.base import RaterAdapter
from reliability.adapters.combine import combine
from reliability.adapters.human import GoldAdapter, HumanAdapter
from reliability.adapters.judge import JudgeAdapter
from reliability.adapters.read import read
from reliability.analyses.datasets import dataset
from reliability.api.analyses import reproduce, study
from reliability.api.coefficients import cohen_kappa, fleiss_kappa, krippendorff_alpha
from reliability.api.result import Result
from reliability.api.tables import classifier_metrics, human_floor, pairwise_kappa
from reliability.core.errors import ReliabilityError
from reliability.core.estimate import Estimate
from reliability.core.ratings import Ratings
from reliability.core.version import __version__

__all__ = [
    "Estimate",
    "GoldAdapter",
    "HumanAdapter",
    "JudgeAdapter",
    "RaterAdapter",
    "Ratings",
    "ReliabilityError",
    "Result",
    "__version__",
    "classifier_metrics",
    "cohen_kappa",
    "combine",
    "dataset",
    "fleiss_kappa",
    "human_floor",
    "krippendorff_alpha",
    "pairwise_kappa",
    "read",
    "reproduce",
    "study",
]
