"""Adapters for labels that people gave."""

from reliability.adapters.base import RaterAdapter


class HumanAdapter(RaterAdapter):
    """Labels from attorneys, experts or annotators.

    Their labels define the scale. One that is off a declared scale is an error, since a person
    can be asked what they meant.
    """

    role = "human"
    flag = "humans"


class GoldAdapter(RaterAdapter):
    """Answers known to be right. They replace the humans' consensus as the reference."""

    role = "gold"
    flag = "gold"
