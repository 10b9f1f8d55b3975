"""A folder per command. Its `report` has the wording, and the rest computes."""
