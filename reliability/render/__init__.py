"""One document model, and the formats and files that it is written to."""
