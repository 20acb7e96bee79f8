"""Train one learner on the lines whose optimum is known, over several seeds."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from statistics import fmean
from typing import Annotated, NamedTuple

from pydantic import Field, field_validator

from assembly_sim.evaluation.settings import Count
from assembly_sim.io.lines.line_file import builtin_line
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import LEARNED, Scores
from assembly_sim.io.tables.writing import write_csv
from assembly_sim.model.values import LISTED
from assembly_sim.support.errors import InputError, suggestion
from assembly_sim.support.intervals import half_width
from assembly_sim.support.progress_bar import showing_progress
from assembly_sim.support.screen import say
from assembly_sim.support.settings import Settings
from assembly_sim.training.run import complete_run
from assembly_sim.training.settings import AgentSettings, Learner, TrainSettings, train_settings
from assembly_sim.training.sizing import in_force
from assembly_sim.workflows.train import holds_run, open_run


class SuiteSettings(Settings):
    """SuiteSettings holds the keys of conf/suite.yaml."""

    agent: AgentSettings
    learner: Learner
    lines: Annotated[tuple[str, ...], Field(min_length=1), LISTED] | None
    seeds: Annotated[Count, Field(le=100)]
    plugin: str | None
    steps: Count
    replications: Annotated[Count, Field(ge=2, le=100_000)]
    threads: Annotated[Count, Field(le=1024)]

    @field_validator("lines")
    @classmethod
    def _are_in_the_suite(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for name in names or ():
            if name not in OPTIMA:
                raise ValueError(f"{name!r} is not in the suite. {suggestion(name, list(OPTIMA))}")
        return names

    def for_seed(self, seed: int) -> TrainSettings:
        """Return the settings of the suite's training run with this seed."""
        keys = {"seed": seed, "plugin": self.plugin, "threads": self.threads}
        keys |= {"train.steps": self.steps, "eval.replications": self.replications}
        parts = {"agent": self.agent, "learner": self.learner}
        return train_settings(overrides=keys).model_copy(update=parts)


class Distance(NamedTuple):
    """A Distance says how far one policy in one run is from the optimum: a row of suite.csv."""

    line: str
    policy: str
    seed: int
    profit_rate: float
    optimum: float
    shortfall: float
    """How far the profit rate lies below the optimum, as a share of the optimum's size."""
    half_width: float
    """The half-width of the shortfall's 95% interval."""


def run_suite(settings: SuiteSettings, folder: RunFolder) -> list[Distance]:
    """Make the runs that `folder` does not hold yet, each in `LINE/SEED`, and write the table."""
    distances: list[Distance] = []
    with folder.claimed("suite"):
        for line, seed in product(dict.fromkeys(settings.lines or OPTIMA), range(settings.seeds)):
            say(f"{line}, seed {seed}", error=True)
            run = RunFolder(folder.path / line / str(seed))
            results = _train_or_resume(line, settings.for_seed(seed), run)
            distances += _distances(line, seed, results)
        write_csv(folder / "suite.csv", [distance._asdict() for distance in distances])
        folder.write_results({"distances": [distance._asdict() for distance in distances]})
    return distances


def summary_rows(distances: Sequence[Distance]) -> list[dict[str, str]]:
    """Return a row for each line, with the mean over its seeds and the range between them."""
    rows = []
    for line, group in groupby(distances, lambda distance: distance.line):
        runs = list(group)
        agents = [distance for distance in runs if distance.policy == LEARNED]
        rule = [distance for distance in runs if distance.policy == "best_rule"]
        shortfalls = [distance.shortfall for distance in agents]
        optimum = OPTIMA[line]
        remark = " (a bound)" if optimum.is_bound else ""
        rows.append(
            {
                "line": line,
                "optimum": f"{optimum.profit_rate:.5g}{remark}",
                "agents": _mean_shortfall(agents),
                "their seeds": f"{min(shortfalls):+.2%} to {max(shortfalls):+.2%}",
                "best rule": _mean_shortfall(rule),
            }
        )
    return rows


def _mean_shortfall(distances: Sequence[Distance]) -> str:
    """Return the mean shortfall and its 95% interval, as text.

    The interval covers only the noise of the tests, which are independent, and not of training.
    """
    margin = math.hypot(*(distance.half_width for distance in distances)) / len(distances)
    return f"{fmean(distance.shortfall for distance in distances):+.2%} ± {margin:.2%}"


def _train_or_resume(line: str, settings: TrainSettings, run: RunFolder) -> Scores:
    """Start or finish the training run in `run` on a built-in line, and return its results.

    Raises InputError if the folder holds a run with other settings.
    """
    spec = builtin_line(line)
    settings = in_force(settings, spec)
    is_begun = holds_run(run, spec, settings)
    if not is_begun and (run.is_finished or run.resume_file.exists()):
        raise InputError(f"{run}: holds a run with other settings. Use another folder: out=DIR")
    with (
        run.continued("train") if is_begun else run.claimed("train"),
        showing_progress() as progress,
    ):
        if not is_begun:
            open_run(run, spec, settings)
        return complete_run(run, spec, settings, progress)


def _distances(line: str, seed: int, results: Scores) -> Iterator[Distance]:
    """Yield a run's distance from the optimum for the agents, and then for the best rule."""
    optimum = OPTIMA[line].profit_rate
    for policy, name in (LEARNED, LEARNED), ("best_rule", results["best_rule"]):
        rate = results["policies"][name]["profit_rate"]
        shortfall = (optimum - rate["mean"]) / abs(optimum)
        margin = half_width(rate) / abs(optimum)
        yield Distance(line, policy, seed, rate["mean"], optimum, shortfall, margin)


class KnownOptimum(NamedTuple):
    """A KnownOptimum is the best profit rate of a line in the suite, or a bound on that rate."""

    profit_rate: float
    """The optimal profit rate, which is negative on a line that only has costs."""
    is_bound: bool = False
    """Whether the rate is only an upper bound, which no policy may be able to reach."""


OPTIMA = {
    "markov3-v1": KnownOptimum(0.908345),
    "seasons-v1": KnownOptimum(-10.085 / 168),
    "periodic-v1": KnownOptimum(-40.098 / 12),
    "turbine-v1": KnownOptimum(-4.870, is_bound=True),
    "alike4-v1": KnownOptimum(3.33670),
    "crew4-v1": KnownOptimum(-0.421691),
    "inspect1-v1": KnownOptimum(-3.32200),
    "setup4-v1": KnownOptimum(-6.3591),
    "share2-v1": KnownOptimum(0.855106),
}
