"""From an export to advice, on invented plants that do not obey our model: docs/validation.md.

    python benchmarks/worlds.py [--worlds NAME ...] [--plants 0 1 ...]

measures any plants afresh. For each plant, `fit` makes a line file from its export, and
`evaluate` on that file gives a promise and a maintenance plan. The plant's own simulator then says
what that plan earns, and what its best plan would have earned.
"""

import argparse
import math
import shutil
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import world_plants
from measuring import FOLDER, Measurement, kept, run_command
from pages import table_of
from world_plants import WORLDS, Plan

PLANTS = range(8)


class Outcome(NamedTuple):
    """What a plant's advice came to, in money a year over today's practice."""

    attainable: float
    promised: float
    low: float
    high: float
    earned: float
    todays_cost: float
    """The cost of today's jobs and of the output that they lose."""


@kept
def scored(name: str, number: int) -> Outcome:
    """Run the commands on one plant, and score the plan that they print."""
    world, folder = WORLDS[name], FOLDER / "worlds" / f"{name}{number}"
    world_plants.write(world, number, folder)
    # In these plants a failure just after a repair is a new one, which `same_stop=1` says.
    export = f"log={folder / 'export.csv'}", "failure=PM01", "preventive=PM02", "same_stop=1"
    run_command("fit", folder / "fit", *export, f"line_file={folder / 'known.yaml'}")
    fitted = f"line_file={folder / 'fit/line.yaml'}"
    results = run_command("evaluate", folder / "advice", fitted, "threads=1")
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


def outcomes_of(names: Iterable[str] = WORLDS, plants: Sequence[int] = PLANTS) -> list[Outcome]:
    return [Outcome(*scored(name, number)) for name, number in product(names, plants)]


def summary(outcomes: Sequence[Outcome]) -> dict[str, str]:
    """Return the cells of a row of the table, with its money as the mean over the plants."""
    mean = Outcome(*(sum(column) / len(outcomes) for column in zip(*outcomes, strict=True)))
    held = sum(plant.low <= plant.earned <= plant.high for plant in outcomes)
    worst = min(plant.earned / plant.todays_cost for plant in outcomes)
    return {
        "attainable": f"{round(mean.attainable, -2):,.0f}",
        "promised": f"{round(mean.promised, -2):,.0f}",
        "earned": f"{round(mean.earned, -2):,.0f}",
        "share": f"{mean.earned / mean.attainable:.0%}",
        "the interval holds": f"{held} of {len(outcomes)}",
        "plants that lose": str(sum(plant.earned < 0 for plant in outcomes)),
        "worst plant": f"{worst:+.0%}",
    }


def worlds_table(names: Sequence[str], plants: Sequence[int]) -> str:
    summaries = {f"`{name}`": summary(outcomes_of([name], plants)) for name in names}
    summaries["All"] = summary(outcomes_of(names, plants))
    return table_of([{"world": title} | cells for title, cells in summaries.items()])


def measurements() -> list[Measurement]:
    return [partial(scored, name, number) for name, number in product(WORLDS, PLANTS)]


def figures() -> dict[str, str]:
    return {"worlds": worlds_table(list(WORLDS), PLANTS)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=list(WORLDS))
    parser.add_argument("--plants", nargs="+", type=int, default=PLANTS)
    asked = parser.parse_args()
    shutil.rmtree(FOLDER / "worlds", ignore_errors=True)
    print(worlds_table(asked.worlds, asked.plants))
