"""Standard errors, intervals and tests for any formula on additive counts."""
