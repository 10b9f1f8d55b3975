"""One module per file format. Each gives a plain table of text."""
