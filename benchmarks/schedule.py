"""What a plant earns that has only the weekly list and its task cards: docs/validation.md.

    python benchmarks/schedule.py RUN ...

prints the rows of your own runs.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from measuring import FOLDER, Measurement, kept, run_command
from pages import ROOT, percent, table
from trial_plants import plant

from assembly_sim.model.hours import WEEK
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.units import conversion
from assembly_sim.operations.advice.followed import followed
from assembly_sim.operations.work_orders.policy import ListPolicy
from assembly_sim.operations.work_orders.problem import InitialState
from assembly_sim.operations.work_orders.scheduler import solve_list
from assembly_sim.operations.work_orders.simulation import ListFollower
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.rollout import (
    Policy,
    component_coefficients,
    regression_replications,
    simulate,
)
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.intervals import (
    gain_interval,
    half_width,
    mean_interval,
    subtract_controls,
)
from assembly_sim.workflows.schedule import goes_by_prices

REPLICATIONS, WARMUP, WEEKS = 16, 8, 48
HOME = FOLDER / "schedule"
LINE_FILES = {
    "two_shifts": ROOT / "conf" / "line" / "two_shifts.yaml",
    "tutorial": ROOT / "examples" / "guesses.yaml",
}
HEADINGS = ("line", "the rule over practice, %", "the list over practice, %", "share kept, %")


class Weekly(ListFollower):
    """Each replication gets a new list at its first decision of each week."""

    def __init__(self, policy: ListPolicy, line: LineArrays, count: int) -> None:
        super().__init__(policy, line, count)
        self.policy, self.weeks = policy, np.full(count, -1)

    def jobs(self, engine: Engine) -> Array:
        line, week = self.policy.line, WEEK * self.policy.minute / self.line.parameters.quantum
        weeks = engine.arrays().floor["now"] // week
        for i in np.flatnonzero(engine.at_decision() & (weeks > self.weeks)):
            knowns, self.weeks[i] = engine.known(), weeks[i]
            initial = InitialState(line, knowns._make(array[i : i + 1] for array in knowns))
            self.issue(i, solve_list(self.policy, initial, 7))
        return super().jobs(engine)


def row_of(run: Path) -> list[str]:
    """Luck is taken out at prices that come from other replications."""
    trained = followed(run, "best_rule")
    line, rule, week = (
        trained.arrays(),
        trained.baselines.best,
        conversion("week", trained.spec.time_unit),
    )
    keys, span = keys_for(0, Use.TEST, range(REPLICATIONS)), (WARMUP * week, WEEKS * week, "worn")
    others = keys_for(1, Use.TEST, range(regression_replications(line)))

    def control_coefficients(like: Rule) -> Array:
        short = (week, 12 * week, "worn")
        return component_coefficients(
            line, simulate(line, RulePolicy(line, like), others, short, 1)
        )

    def profits(arrays: LineArrays, policy: Policy, prices: Array) -> Array:
        sample = simulate(arrays, policy, keys, span, 1)
        return subtract_controls(sample.profit, sample.controls, prices)

    list_policy = ListPolicy(trained.spec, line, rule, goes_by_prices(run, trained))
    weekly, prices, today = (
        Weekly(list_policy, line, len(keys)),
        control_coefficients(rule),
        Rule(practice=True),
    )
    practice = profits(line, RulePolicy(line, today), control_coefficients(today))
    policy = profits(line, RulePolicy(line, rule), prices)
    listed = profits(weekly.line, weekly, prices)
    share = (listed - practice).mean() / (policy - practice).mean()
    spread = mean_interval((listed - practice) - share * (policy - practice))
    half = half_width(spread) / (policy - practice).mean()
    gains = (percent(gain_interval(earned, practice)) for earned in (policy, listed))
    return [trained.spec.name, *gains, f"{100 * share:.0f} ± {100 * half:.0f}"]


def evaluated(line_file: Path, whole: bool = False) -> Path:
    """Find a line's best rule, and return the folder of that run."""
    run = HOME / line_file.stem
    arguments = f"line_file={line_file}", "eval.replications=4", "threads=1"
    run_command("evaluate", run, *arguments, whole=whole)
    return run


def written(line: dict) -> Path:
    HOME.mkdir(parents=True, exist_ok=True)
    line_file = HOME / f"{line['name']}.yaml"
    line_file.write_text(yaml.safe_dump(line))
    return line_file


@kept
def row_on(name: str) -> list[str]:
    return row_of(evaluated(LINE_FILES[name]))


def long_line() -> dict:
    """The stations of one trial plant after another, with the first's calendar and two crews."""
    stations = [station for number in range(1, 9) for station in plant(number)[0]["stations"]][:30]
    named = [station | {"name": f"S{number}"} for number, station in enumerate(stations, 1)]
    return plant(1)[0] | {"name": "thirty", "crews": 2, "stations": named}


def seconds_for_long_line() -> float:
    """Return the CPU seconds of the second of two lists, since the first may compile."""
    run = evaluated(written(long_line()), whole=True)  # which writes the example state
    arguments = f"run={run}", f"state={run / 'example_state.yaml'}", "days=28"
    lists = [run_command("schedule", HOME / f"list{number}", *arguments) for number in (1, 2)]
    return float(lists[-1]["cpu"])


def measurements() -> list[Measurement]:
    return [*(partial(row_on, name) for name in LINE_FILES), seconds_for_long_line]


def figures() -> dict[str, str]:
    seconds = seconds_for_long_line()
    return {
        "following": table(HEADINGS, map(row_on, LINE_FILES)),
        "list-speed": f"`schedule` lists four weeks of 30 stations in {seconds:.0f} CPU s.",
    }


if __name__ == "__main__":
    print(table(HEADINGS, [row_of(Path(run)) for run in sys.argv[1:]]))
