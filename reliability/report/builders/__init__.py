"""One builder per analysis. Each turns findings into a document, and computes nothing."""
