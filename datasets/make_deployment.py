"""Writes the simulated deployment examples. Run with `python datasets/make_deployment.py`."""

from pathlib import Path

import numpy as np
import polars as pl

from reliability.commands.plan.simulation import Model

QUESTIONS, CALIBRATED = 100, 20


def main():
    model = Model()
    draw = model.draw(np.random.default_rng(0), QUESTIONS, 5)
    humans = model.labels(draw)[:, :3]
    # The judge is harsher than the humans, and noisier after its update.
    judge = draw.scores(model.noise)[:, 3] > model.cut + 0.3
    updated = draw.scores(3 * model.noise)[:, 4] > model.cut + 0.3
    seen = draw.question < CALIBRATED
    table = pl.DataFrame(
        {
            "item": np.arange(len(seen)),
            "question": draw.question,
            "answer": draw.response,
            "system": np.array(["x", "y", "z"])[draw.response % 3],
            **{
                f"sim_{i + 1}": pl.Series(humans[:, i]).set(pl.Series(~seen), None)
                for i in range(3)
            },
            "judge": judge.astype(int),
        }
    )
    folder = Path(__file__).parent
    table.write_csv(folder / "deployment_simulated.csv")
    table.with_columns(judge=updated.astype(int)).filter(seen).write_csv(
        folder / "update_simulated.csv"
    )


if __name__ == "__main__":
    main()
