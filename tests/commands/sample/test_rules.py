"""Each rule behind a draw: how many from each stratum, which are held out, and who labels them."""

import numpy as np
import pytest

from reliability.commands.sample.draw import held_out


@pytest.mark.parametrize(
    ("units", "share", "held"), [(2, 0.9, 1), (4, 0.9, 3), (4, 0.1, 1), (10, 0.3, 3), (1, 0.9, 0)]
)
def test_a_stratum_gives_to_both_the_tuning_and_the_held_out_part(units, share, held):
    assert len(held_out([np.arange(units)], share)) == held
