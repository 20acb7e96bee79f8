"""From an export to advice, on invented plants that do not obey the product's model.

    python benchmarks/worlds.py [--worlds NAME ...] [--plants 0-7] [SETTING ...]

For each plant, `fit` makes a line file from its export, and `evaluate` on that file gives a promise
and a maintenance plan. The plant's own simulator then says what that plan earns, and what its best
plan would have earned. Finished steps are kept in `--folder`, so delete it to start afresh. Each
SETTING goes to `evaluate`. A run with no arguments rewrites the table in docs/fitted-line.md.
"""

import argparse
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import world_plants
from pages import publish, table
from trial import results_of
from world_plants import WORLDS, Plan

HEADINGS = ("World", "Attainable", "Promised", "Earned", "Share", "Interval holds", "Worst plant")


class Outcome(NamedTuple):
    """What a plant's advice came to, in money a year over today's practice."""

    attainable: float
    promised: float
    low: float
    high: float
    earned: float
    todays_cost: float
    """The cost of today's jobs and of the output that they lose."""


def outcome_of(name: str, number: int, folder: Path, settings: Sequence[str]) -> Outcome:
    """Run the commands on one plant, and score the plan that they print."""
    world = WORLDS[name]
    world_plants.write(world, number, folder)
    # In these plants a failure just after a repair is a new one, which `same_stop=1` says.
    export = f"log={folder / 'export.csv'}", "failure=PM01", "preventive=PM02", "same_stop=1"
    results_of("fit", folder / "fit", *export, f"line_file={folder / 'known.yaml'}")
    fitted = f"line_file={folder / 'fit/line.yaml'}"
    results = results_of("evaluate", folder / "advice", fitted, *settings)
    promise = results.get("money_a_year", {"mean": 0, "low": math.nan, "high": math.nan})

    plant = world_plants.plant_of(world, number)
    todays_cost = world_plants.yearly_costs(world, plant, Plan(weeks=plant.every), seed=0).mean()
    printed = world_plants.plan_in(folder / "advice/maintenance_plan.csv")
    attainable, earned = (
        todays_cost - world_plants.yearly_costs(world, plant, plan).mean()
        for plan in (world_plants.best_plan(world, plant), printed)
    )
    return Outcome(
        attainable, promise["mean"], promise["low"], promise["high"], earned, todays_cost
    )


def row_of(title: str, outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    """Return a row of the table, with its money as the mean over the plants."""
    mean = Outcome(*(sum(column) / len(outcomes) for column in zip(*outcomes, strict=True)))
    held = sum(plant.low <= plant.earned <= plant.high for plant in outcomes)
    worst = min(plant.earned / plant.todays_cost for plant in outcomes)
    return (
        title,
        *(f"{round(money, -2):,.0f}" for money in (mean.attainable, mean.promised, mean.earned)),
        f"{mean.earned / mean.attainable:.0%}",
        f"{held} of {len(outcomes)}",
        f"{worst:+.0%}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=list(WORLDS))
    parser.add_argument("--plants", default="0-7")
    parser.add_argument("--folder", type=Path, default=Path("outputs/benchmarks/worlds"))
    parser.add_argument("settings", nargs="*")
    asked = parser.parse_args()
    first, _, last = asked.plants.partition("-")
    print(f"{'plant':<18}", *(f"{field:>12}" for field in Outcome._fields))
    outcomes: dict[str, list[Outcome]] = {name: [] for name in asked.worlds}
    for number in range(int(first), int(last or first) + 1):
        for name in asked.worlds:
            plant = f"{name}{number}"
            outcome = outcome_of(name, number, asked.folder / plant, asked.settings)
            outcomes[name].append(outcome)
            print(f"{plant:<18}", *(f"{money:>12,.0f}" for money in outcome), flush=True)
    rows = [row_of(f"`{name}`", plants) for name, plants in outcomes.items()]
    rows.append(row_of("All", [plant for plants in outcomes.values() for plant in plants]))
    if sys.argv[1:]:
        print(table(HEADINGS, rows))
    else:
        publish("fitted-line.md", "worlds", table(HEADINGS, rows))


if __name__ == "__main__":
    main()
