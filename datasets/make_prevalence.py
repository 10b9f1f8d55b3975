"""Writes the two worked examples of the prevalence paradox, one row per invented case."""

from pathlib import Path

# Cases that both pass, only the judge passes, only the human passes, and both fail.
TABLES = {"prevalence_common": (20, 5, 10, 65), "prevalence_rare": (7, 6, 3, 84)}
CELLS = ("pass,pass", "fail,pass", "pass,fail", "fail,fail")


def contents(counts):
    cases = [cell for cell, count in zip(CELLS, counts, strict=True) for _ in range(count)]
    return "item,human,judge\n" + "".join(f"{i},{case}\n" for i, case in enumerate(cases, 1))


if __name__ == "__main__":
    for name, counts in TABLES.items():
        Path(__file__).with_name(f"{name}.csv").write_text(contents(counts), newline="")
