"""The best remedies of `improve`, checked by `evaluate` on their files: docs/improve.md.

    python benchmarks/improve.py

Finished steps stay in outputs/benchmarks/improve: delete the folder to measure afresh.
"""

import math
from typing import Any

import trial_plants
from pages import ROOT, publish, table
from trial import results_of

FOLDER, PLANTS, CHECKED = ROOT / "outputs" / "benchmarks" / "improve", range(5), 3


def profit_of(file: object, folder: Any) -> tuple[float, float]:
    """A year's, under the best rule, with the half-width of its interval."""
    results = results_of("evaluate", folder, f"line_file={file}", "threads=1")
    rate = results["policies"][results["best_rule"]]["profit_rate"]
    year = results["working_year"]
    return rate["mean"] * year, (rate["high"] - rate["mean"]) * year


def rows_of(plant: int) -> list[list[object]]:
    folder, rows = FOLDER / str(plant), []
    trial_plants.write(plant, folder)
    file = folder / "true.yaml"
    found = results_of("improve", folder / "improve", f"line_file={file}", "threads=1")
    before, doubt = profit_of(file, folder / "as_it_is")
    for rank, one in enumerate(found["remedies"][:CHECKED]):
        (after, own), money = profit_of(one["file"], folder / str(rank)), one["money_a_year"]
        margins = money["high"] - money["mean"], math.hypot(own, doubt)
        gains = money["mean"], after - before
        shown = [
            f"{gain:,.0f} ± {margin:,.0f}" for gain, margin in zip(gains, margins, strict=True)
        ]
        agrees = abs(gains[0] - gains[1]) <= sum(margins)
        rows.append([plant, one["text"], *shown, "yes" if agrees else "no"])
        print(rows[-1], flush=True)
    return rows


if __name__ == "__main__":
    headings = ["plant", "remedy", "`improve`", "`evaluate`", "the intervals overlap"]
    publish("improve.md", "confirmed", table(headings, [row for p in PLANTS for row in rows_of(p)]))
