"""Landis and Koch's (1977) names for ranges of kappa. They are a convention, not a verdict."""

# Each band with the value that a coefficient must exceed to be in it.
BANDS = (
    ("almost perfect", 0.8),
    ("substantial", 0.6),
    ("moderate", 0.4),
    ("fair", 0.2),
    ("slight", 0.0),
    ("poor", float("-inf")),
)


def band(value: float) -> str:
    return next(name for name, lower in BANDS if round(value, 12) > lower)
