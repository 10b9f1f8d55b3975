"""Which statistic to report, and why they differ."""
