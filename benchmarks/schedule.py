"""What a plant earns that has only the weekly list and its task cards: docs/schedule.md.

    python benchmarks/schedule.py [RUN ...]

By default it makes runs of `evaluate` on two_shifts and on five trial plants, publishes the table,
and times four weeks of a line of 30 stations. With runs, it prints their rows.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml
from pages import ROOT, hardware, publish, table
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
from assembly_sim.support.intervals import gain_interval, mean_interval, subtract_controls
from assembly_sim.workflows.schedule import goes_by_prices

REPLICATIONS, WARMUP, WEEKS = 16, 8, 48
PLANTS = 1, 2, 3, 4, 5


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
    half = (spread["high"] - spread["mean"]) / (policy - practice).mean()

    def over_practice(earned: Array) -> str:
        gain = gain_interval(earned, practice)
        return f"{100 * gain['mean']:+.2f} ± {100 * (gain['high'] - gain['mean']):.2f}"

    kept = f"{100 * share:.0f} ± {100 * half:.0f}"
    return [trained.spec.name, over_practice(policy), over_practice(listed), kept]


def cpu_seconds(name: str, *arguments: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", f"assembly_sim.{name}", *arguments]
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def evaluated(line: dict, folder: Path) -> Path:
    (path := folder / f"{line['name']}.yaml").write_text(yaml.safe_dump(line))
    run = path.with_suffix("")
    cpu_seconds("evaluate", f"line_file={path}", "eval.replications=4", f"hydra.run.dir={run}")
    return run


def long_line() -> dict:
    """The stations of one trial plant after another, with the first's calendar and two crews."""
    stations = [station for number in range(1, 9) for station in plant(number)[0]["stations"]][:30]
    named = [station | {"name": f"S{number}"} for number, station in enumerate(stations, 1)]
    return plant(1)[0] | {"name": "thirty", "crews": 2, "stations": named}


def command_seconds(run: Path) -> float:
    """Once the simulator is compiled."""
    arguments = f"run={run}", f"state={run / 'example_state.yaml'}", f"hydra.run.dir={run}-list"
    return [cpu_seconds("schedule", "days=28", *arguments) for _ in range(2)][-1]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        lines = [yaml.safe_load((ROOT / "conf/line/two_shifts.yaml").read_text())]
        lines += [plant(number)[0] for number in PLANTS]
        rows = []
        for line in lines:
            rows.append(row_of(evaluated(line, Path(folder))))
            print(*rows[-1], sep=" | ", flush=True)
        seconds = command_seconds(evaluated(long_line(), Path(folder)))
    titles = ["line", "the rule over practice, %", "the list over practice, %", "share kept, %"]
    method = (
        f"{REPLICATIONS} paired replications of {WEEKS} weeks, less luck, with 95% intervals. Four "
        f"weeks of a line of 30 stations take {seconds:.0f} CPU s. Hardware: {hardware()}."
    )
    publish("schedule.md", "following", f"{table(titles, rows)}\n\n{method}")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(*row_of(Path(name)), sep=" | ", flush=True)
    if not sys.argv[1:]:
        main()
