"""One document model: builders fill it from findings, renderers format it."""
