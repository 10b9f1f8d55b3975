"""Is the verdict parser linear? Times hostile replies of 100 kB and of 1 MB.

Run with `python benchmarks/replies.py`. It exits with 1 if ten times the text takes over twenty
times as long.
"""

import sys
from timeit import repeat

import reliability as rel

UNITS = [
    *('{"a":', '{"a":1}', '\\"', '"', "{", "[", "[[A]] ", "<think>", "<verdict>", "Verdict: "),
    *("Score: 4/", "pass\n", "_", "* ", " ", "\n", "1", "It reads well. "),
]


def seconds(text):
    return min(repeat(lambda: rel.parse_verdict(text, ["pass", "fail", 1, 2]), number=1, repeat=3))


def main():
    growth = []
    for unit in UNITS:
        small, large = (seconds(unit * (size // len(unit))) for size in (100_000, 1_000_000))
        growth.append(large / small)
        print(f"{unit!r:20} {large:6.2f} s for 1 MB, {growth[-1]:4.1f} times that for 100 kB")
    return int(max(growth) > 20)


if __name__ == "__main__":
    sys.exit(main())
