"""What it costs to follow only the published list: docs/schedule.md.

    python benchmarks/schedule.py [RUN]

RUN is a run on two_shifts; by default the one that benchmarks/learning.py leaves.
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from pages import ROOT, hardware, publish, table

from assembly_sim.decisions.features import PLANT_FEATURES
from assembly_sim.decisions.views import JobView
from assembly_sim.engines.engine import Engine
from assembly_sim.engines.rollout import Policy, simulate
from assembly_sim.engines.seeds import Use, keys_for
from assembly_sim.engines.worn_start import WearLimits
from assembly_sim.intervals import gain_interval
from assembly_sim.line.actions import KEEP, WAIT
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.hours import WEEK
from assembly_sim.line.records import Array, Batch
from assembly_sim.line.units import conversion
from assembly_sim.recommending.followed import followed
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.rule import Rule
from assembly_sim.scheduling.futures import AT_ONCE, occasions_of
from assembly_sim.scheduling.listing import Entry
from assembly_sim.scheduling.work_list import Outset, reads_levels, work_list
from assembly_sim.training.trained import Trained

REPLICATIONS, WARMUP, WEEKS, FUTURES = 24, 2, 16, 40
GLANCE = 20
"""Minutes between two looks at the list, if nothing happens."""


class ListPolicy(Policy):
    """Repairs what fails, and otherwise does only what its list says. It moves no task."""

    def __init__(self, trained: Trained) -> None:
        self.trained, self.line = trained, trained.arrays()
        self.policy = trained.policy(self.line)
        self.minute = conversion("min", trained.spec.time_unit) / self.line.figures.quantum
        self.lists: dict[int, tuple[float, list[Entry]]] = {}

    def wear_limits(self, line: LineArrays) -> WearLimits:
        return self.policy.wear_limits(line)

    def plans(self, engine: Engine) -> Array:
        return np.full(engine.count, KEEP)

    def jobs(self, engine: Engine) -> Array:
        knowns, jobs = engine.known(), RulePolicy(engine.line, Rule()).jobs(engine)
        sight = JobView(engine.line, PLANT_FEATURES).look(engine)
        for i in np.flatnonzero(engine.asking()):
            now, week = knowns.floor["now"][i], WEEK * self.minute
            if i not in self.lists or now // week > self.lists[i][0] // week:
                outset = Outset(knowns._make(array[i : i + 1] for array in knowns))
                asked = reads_levels(self.trained), outset, 7, int(now // week), FUTURES
                listed = work_list(self.trained.spec, self.line, self.policy, *asked)
                self.lists[i] = now, listed.entries
            legal = set(sight.meanings[i][sight.legal[i]].tolist())
            jobs[i] = jobs[i] or self.listed_job(knowns, i, legal)
        return jobs

    def listed_job(self, knowns: Batch, i: int, legal: set[int]) -> int:
        """The first that is due. One whose component has since been repaired is struck off."""
        (issued, entries), floor = self.lists[i], knowns.floor[i]
        occasion = occasions_of(self.line.spells)[floor["spell"]]
        for entry in (one for one in entries if one.job in legal):
            c = self.line.jobs["component"][entry.job]
            if entry.start is not None:
                due = floor["now"] >= issued + entry.start * self.minute
                due &= knowns.reached[i, c, 0] <= issued
            else:
                level = min(entry.levels.get(key, np.inf) for key in (occasion, AT_ONCE))
                due = knowns.components["level"][i, c] >= level
            if due:
                return entry.job
        return WAIT


def profits(run: Path, numbers: range) -> Array:
    """[practice, the policy, the same moving no task, the list; replications] a year."""
    torch.set_num_threads(1)
    trained = followed(run, None)
    line, often, lister = trained.arrays(), trained.arrays(), ListPolicy(trained)
    often.figures.review_interval = round(GLANCE * lister.minute)
    policy = trained.policy(line)
    fixed = replace(policy, partner=RulePolicy(line, trained.yardstick.best.on_home_plan()))
    fixed = replace(fixed, players={k: v for k, v in fixed.players.items() if k == "maintenance"})
    week, year = (conversion(unit, trained.spec.time_unit) for unit in ("week", "year"))
    keys = keys_for(0, Use.TEST, numbers)
    cases = [
        (line, RulePolicy(line, Rule(practice=True))),
        (line, policy),
        (line, fixed),
        (often, lister),
    ]
    span = WARMUP * week, WEEKS * week, "worn"
    return year * np.array([simulate(own, one, keys, span, 1).profit_rate for own, one in cases])


def command_time(run: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        arguments = f"run={run}", f"state={run / 'example_state.yaml'}", f"hydra.run.dir={folder}"
        for _ in range(2):
            started = time.monotonic()
            command = [sys.executable, "-m", "assembly_sim.schedule", "days=28", *arguments]
            subprocess.run(command, check=True, capture_output=True)
    return time.monotonic() - started


def main(run: Path) -> None:
    seconds, halves = command_time(run), [range(n, REPLICATIONS, 2) for n in range(2)]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        practice, *others = np.hstack(list(pool.map(profits, [run] * 2, halves)))

    def against(own: Array, other: Array) -> str:
        gain = gain_interval(own, other)
        return f"{100 * gain['mean']:+.1f} ± {100 * (gain['high'] - gain['mean']):.1f}"

    names = (
        "the policy, asked at every event",
        "the same, moving no task",
        "the list, renewed weekly",
    )
    rows = [
        [name, against(own, practice), against(own, others[0]) if own is not others[0] else ""]
        for name, own in zip(names, others, strict=True)
    ]
    text = table(["following", "over practice, %", "against the policy, %"], rows)
    method = (
        f"On two_shifts under `{followed(run, None).name}`: {REPLICATIONS} paired replications of "
        f"{WEEKS} weeks, with 95% intervals, and {FUTURES} futures for each list. The command "
        f"takes {seconds:.0f} s for four weeks. Hardware: {hardware()}."
    )
    publish("schedule.md", "following", f"{text}\n\n{method}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "outputs/benchmarks/two_shifts/0")
