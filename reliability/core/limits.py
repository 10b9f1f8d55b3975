"""Sizes past which input is refused. `docs/formats.md` lists them for users."""

CATEGORIES = 1_000
STUDY_CATEGORIES = 200
CELL_CHARACTERS = 10_000_000
