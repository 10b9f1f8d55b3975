import sys

import pytest

from reliability.core.names import tidy

SPACES = [sign for sign in map(chr, range(sys.maxunicode + 1)) if sign.isspace()]


@pytest.mark.parametrize("times", [1, 200])
def test_every_run_of_spaces_becomes_one_space_in_text_of_any_length(times):
    for space in SPACES:
        for gap in (space, space * 2, space * 3, f" {space} ", f" \u200b{space}"):
            assert tidy(f"{gap}not{gap}met{gap}" * times) == " ".join(["not met"] * times)
