"""One module per statistic. Each is a small formula on additive counts."""
