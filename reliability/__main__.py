"""The command as a process of its own: `reliability`, or `python -m reliability`."""

import gc
import os
import sys


def run() -> None:
    # Imports make many objects and little garbage. Looking for it, then and again at exit, would
    # take a fifth of a short run.
    gc.set_threshold(200_000)
    # Polars' allocator would keep a file's text for a second after it is freed.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "muzzy_decay_ms:0")
    from reliability.cli.app import main

    status = main()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
