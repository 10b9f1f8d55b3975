"""Progress on stderr. A run that ends within a few seconds shows none."""

import sys
from time import monotonic

_QUIET_SECONDS = 3.0


class Ticker:
    """Prints a line now and then, which reads as well in a log as on a terminal."""

    def __init__(self) -> None:
        self._last = monotonic()

    def __call__(self, step: str, done: int, total: int) -> None:
        if monotonic() - self._last >= _QUIET_SECONDS:
            self._last = monotonic()
            print(f"progress: {step}: {done:,} of {total:,}", file=sys.stderr, flush=True)
