"""What each part of the learner's recipe is worth, as a saving over the best rule in percent.

    python benchmarks/recipe.py

Each part is taken away in turn, from short trainings. Finished ones stay in outputs/benchmarks.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import product
from statistics import fmean

import torch
from learning import line_of
from measuring import kept
from pages import table

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.scoring import profits_without_wear
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.training.loop import Trainer
from assembly_sim.training.settings import train_settings
from assembly_sim.training.sizing import in_force
from assembly_sim.training.validation import Validator

LINES, SEEDS, DECISIONS = ("flow_uneven", "gearmotor", "mixed26"), (0, 1), 150_000
WITHOUT = {
    "nothing": {},
    "the advice": {"learner.advice": False},
    "imitation": {"learner.imitation.start": 0},
    "extended exploration": {"learner.dawdlers": 0},
    "control variates": {"learner.subtract_luck": False},
    "shaping": {"learner.shaping": False},
    "centring": {"learner.centre": False},
    "returns of several steps": {"learner.n_steps": 1},
    "SOAP, for Adam": {"learner.optimizer": "adam", "learner.lr": 0.002},
}


@cache
def judge_of(case: str) -> tuple[Validator, float]:
    """Validation against the line's best rule, and the rate at which wear costs that rule."""
    spec = line_of(case)
    line = planned_arrays(spec)
    rule, settings = tune_rules(line).best, train_settings(overrides={"threads": 1, "seed": 99})
    experiment = Experiment.set_up(spec, line, settings, RulePolicy(line, rule)).on_coarse_line()
    judge = Validator(experiment, RulePolicy(experiment.line, rule))
    ideal = profits_without_wear(replace(experiment, protocol=judge.protocol), rule).mean()
    return judge, ideal / judge.protocol.horizon - judge.rule_profit_rate


@kept
def saving(case: str, part: str, seed: int) -> float:
    torch.set_num_threads(1)
    judge, cost_of_wear = judge_of(case)
    given = WITHOUT[part] | {"seed": seed, "train.steps": DECISIONS, "threads": 1}
    settings = in_force(train_settings(overrides=given), judge.experiment.spec)
    trainer = Trainer(judge.experiment.line, settings, judge.rule)
    while trainer.step < trainer.steps:
        trainer.take_step()
    lead = judge.scores(trainer.policy).mean() - judge.rule_profit_rate
    return float(100 * lead / cost_of_wear)


def row(part: str) -> list[str]:
    savings = [[saving(case, part, seed) for seed in SEEDS] for case in LINES]
    cells = (", ".join(f"{one:+.0f}" for one in own) for own in savings)
    return [part, *cells, f"{fmean(map(fmean, savings)):+.1f}"]


if __name__ == "__main__":
    for case in LINES:
        judge_of(case)
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(saving, *zip(*product(LINES, WITHOUT, SEEDS), strict=True)))
    names = [case.replace("mixed", "generated line ") for case in LINES]
    print(table(["taken away", *names, "mean"], map(row, WITHOUT)))
