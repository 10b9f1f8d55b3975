"""Questions that users ask, answered as data."""
