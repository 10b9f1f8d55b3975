"""Peak memory of the command line on very large simulated Parquet tables.

Run with `python benchmarks/scale.py [audit] [compare] [crowd]`, on Linux. It needs about 1 GB of
disk, and exits with 1 if a run fails or passes its limit.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import polars as pl
import pyarrow.parquet as pq

PER_ITEM, CHUNK = 5, 1_000_000
# The command, the labels, the annotators and the limit in GB.
RUNS = {
    "audit": ("audit", 10_000_000, 10_000, 4),
    "compare": ("compare", 100_000_000, 5, 8),
    "crowd": ("compare", 100_000_000, 10_000, 8),
}


def write(path, labels, annotators):
    """Ids and labels are text, and an item's rows lie far apart."""
    items, writer = labels // PER_ITEM, None
    for turn in range(PER_ITEM):
        for start in range(0, items, CHUNK):
            rng = np.random.default_rng([turn, start])
            item = np.arange(start, min(start + CHUNK, items))
            rater = rng.integers(0, annotators // PER_ITEM, len(item)) * PER_ITEM + turn
            code = np.where(rng.random(len(item)) < 0.8, item % 3, rng.integers(0, 3, len(item)))
            table = (
                pl.DataFrame({"item": item, "rater": rater})
                .select(
                    item="item-" + pl.col("item").cast(pl.String),
                    rater="sim-" + pl.col("rater").cast(pl.String),
                    label=pl.Series(["good", "fair", "bad"]).gather(code),
                )
                .to_arrow()
            )
            writer = writer or pq.ParquetWriter(path, table.schema)
            writer.write_table(table)
    writer.close()


def main(names):
    failed = False
    for name in names or RUNS:
        command, labels, annotators, limit = RUNS[name]
        with TemporaryDirectory() as folder:
            write(path := Path(folder, "labels.parquet"), labels, annotators)
            start = perf_counter()
            process = subprocess.Popen(
                [sys.executable, "-m", "reliability", command, path],
                stdout=subprocess.PIPE,
                text=True,
            )
            headline = process.stdout.read().partition("\n")[0]
            _, status, usage = os.wait4(process.pid, 0)
        peak = usage.ru_maxrss * 1024 / 1e9
        print(
            f"{command}, {labels:,} labels, {annotators:,} annotators: "
            f"{perf_counter() - start:.0f} s, {peak:.1f} GB"
        )
        print(f"  {headline}", flush=True)
        failed |= status != 0 or peak > limit
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
