"""The best remedies of `improve`, checked by `evaluate` on their files: docs/validation.md."""

import math
from functools import partial
from pathlib import Path

import trial_plants
from measuring import FOLDER, Measurement, run_command
from pages import table

from assembly_sim.support.intervals import half_width

PLANTS, REMEDIES_CHECKED = range(1), 3


def yearly_profit(line_file: Path | str, folder: Path) -> tuple[float, float]:
    """Return the best rule's profit in a year, and the half-width of its interval."""
    results = run_command("evaluate", folder, f"line_file={line_file}", "threads=1")
    rate = results["policies"][results["best_rule"]]["profit_rate"]
    year = results["working_year"]
    return rate["mean"] * year, half_width(rate) * year


def rows_of(plant: int) -> list[list[object]]:
    folder, rows = FOLDER / "improve" / str(plant), []
    trial_plants.write(plant, folder)
    line_file = folder / "true.yaml"
    found = run_command("improve", folder / "improve", f"line_file={line_file}", "threads=1")
    before, margin_before = yearly_profit(line_file, folder / "as_it_is")
    for rank, remedy in enumerate(found["remedies"][:REMEDIES_CHECKED]):
        after, margin_after = yearly_profit(remedy["file"], folder / str(rank))
        promise = remedy["money_a_year"]
        promised, promised_margin = promise["mean"], half_width(promise)
        earned, earned_margin = after - before, math.hypot(margin_after, margin_before)
        agrees = abs(promised - earned) <= promised_margin + earned_margin
        rows.append(
            [
                plant,
                remedy["text"],
                f"{promised:,.0f} ± {promised_margin:,.0f}",
                f"{earned:,.0f} ± {earned_margin:,.0f}",
                "yes" if agrees else "no",
            ]
        )
    return rows


def measurements() -> list[Measurement]:
    return [partial(rows_of, plant) for plant in PLANTS]


def figures() -> dict[str, str]:
    headings = ["plant", "remedy", "`improve`", "`evaluate`", "the intervals overlap"]
    return {"remedies": table(headings, [row for plant in PLANTS for row in rows_of(plant)])}
