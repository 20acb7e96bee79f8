"""Scoring a policy beside the rules: the one way to results, for the commands and the API alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.kpis import columns, with_intervals
from assembly_sim.evaluation.promise import add_promise
from assembly_sim.evaluation.run_warnings import skewed_samples, unlike_the_plant, vague_saving
from assembly_sim.evaluation.sequential_test import best_rule_in, settled_test
from assembly_sim.io.runs.results import (
    DISAGREEMENT,
    LEARNED,
    PRACTICE_RULE,
    Comparison,
    Kpis,
    PolicySelection,
    Scores,
    recommended_of,
)
from assembly_sim.io.tables.writing import write_csv
from assembly_sim.model.plant_spec import Measured
from assembly_sim.model.real_calendar import working_year
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import time_share
from assembly_sim.model.units import conversion
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.rollout import Policy, Sample
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import Interval, gain_interval, mean_interval, ratio_interval
from assembly_sim.support.progress import Progress

FEWEST_AT_HOME = 12
"""The replications, if the test has so many, in which the best rule is tried without its moves."""


@dataclass(frozen=True)
class Scored:
    experiment: Experiment
    samples: dict[str, Sample]
    results: Scores

    def led_by(self, name: str, sample: Sample) -> "Scored":
        """With one more policy, which comes first and is no rule."""
        results, figures = self.results.copy(), with_intervals(self.experiment.kpis(sample))
        results["policies"] = {name: cast(Kpis, figures)} | results["policies"]
        return Scored(self.experiment, {name: sample} | self.samples, results)

    def write_replications(self, path: Path) -> None:
        """A CSV with a row for each policy and replication."""

        def rows() -> Iterator[dict[str, Any]]:
            for name, sample in self.samples.items():
                table = columns(self.experiment.kpis(sample))
                for number, values in enumerate(zip(*table.values(), strict=True)):
                    figures = dict(zip(table, values, strict=True))
                    yield {"policy": name, "replication": number} | figures

        write_csv(path, rows(), alike=True)


def score_policies(
    experiment: Experiment,
    contender: Policy | None,
    rules: Mapping[str, Rule],
    warnings: Sequence[str],
    progress: Progress,
    choice: PolicySelection | None = None,
) -> Scored:
    """Test `contender`, as `learned`, and the rules. The best rule is the best in this test.

    `warnings` are those given so far. A `choice` was made on another line, and stands.
    """
    rules = {**rules, **({PRACTICE_RULE: Rule(practice=True)} if experiment.spec.practice else {})}
    if choice and PRACTICE_RULE in choice and not experiment.spec.practice:
        raise InputError(
            f"{experiment.spec.name}: has no `practice`, which the run recommends. Add it"
        )
    if not experiment.spec.practice and len(rules) > 1:
        rules.pop(PRACTICE_RULE, None)
    policies: dict[str, Policy] = {LEARNED: contender} if contender else {}
    policies |= {name: RulePolicy(experiment.line, rule) for name, rule in rules.items()}
    experiment, samples = settled_test(experiment, policies, rules, progress)
    results = Scores(
        line=experiment.spec.name,
        time_unit=experiment.spec.time_unit,
        engine=experiment.settings.engine,
        seed=experiment.settings.seed,
        eval=experiment.protocol.fields(),
        working_year=working_year(experiment.spec),
        policies={
            name: cast(Kpis, with_intervals(experiment.kpis(one))) for name, one in samples.items()
        },
        rules={name: asdict(rule) for name, rule in rules.items()},
    )
    best = choice.best_rule if choice else best_rule_in(samples, rules)
    if len(samples) > 1:
        results["best_rule"] = best
    shown = (LEARNED, best) if contender else (best,)
    results["warnings"] = [*warnings, *skewed_samples({name: samples[name] for name in shown})]
    if contender:
        own, ruled = (samples[name].profit for name in shown)
        results["gain"] = gain_interval(own, ruled)
        results["saving"] = _saving(
            own - ruled, profits_without_wear(experiment, rules[best]) - ruled
        )
        results["warnings"] += vague_saving(results) if experiment.protocol.less_luck else []
        progress.begin("Replaying on SimPy")
        replayed = shown if contender.repeatable else (best,)
        results["engines"] = experiment.agreement({name: policies[name] for name in replayed})
        results["warnings"] += [] if results["engines"]["agree"] else [DISAGREEMENT]
    results["recommended"] = advice = choice.recommended if choice else recommended_of(results)
    if choice:
        results["rescored"] = True
    if PRACTICE_RULE in samples:
        add_promise(
            results, experiment, samples[advice], samples[PRACTICE_RULE], rules[best], progress
        )
    if rules[best].moves_tasks and len(samples) > 1:
        results["moves_output"] = _moves_output(experiment, rules[best], samples[best])
    if experiment.spec.measured:
        name = PRACTICE_RULE if PRACTICE_RULE in samples else best
        results["measured"] = _compared(experiment, experiment.spec.measured, name, samples[name])
        results["warnings"] += unlike_the_plant(results["measured"])
    return Scored(experiment, samples, results)


def _moves_output(experiment: Experiment, rule: Rule, sample: Sample) -> float:
    """Return what a rule's moved tasks add to its profit rate, before what the moves cost.

    The ledger cannot tell, so the rule repeats the first of its replications with no task moved.
    """
    count = min(len(sample.profit), max(FEWEST_AT_HOME, len(sample.profit) // 3))
    at_home = experiment.test(RulePolicy(experiment.line, rule.on_home_plan()), range(count))
    move_costs = sample.stations["moves"].sum(axis=1) * experiment.line.parameters.move_cost
    lead = (sample.profit + move_costs)[:count] - experiment.variance_reduced(at_home, rule).profit
    return float(lead.mean() / sample.horizon)


def _compared(experiment: Experiment, measured: Measured, name: str, sample: Sample) -> Comparison:
    hours = sample.horizon * conversion(experiment.spec.time_unit, "h")
    simulated = ratio_interval(
        sample.line["good"], hours * time_share(experiment.line.segments, "shift")
    )
    return {"good_per_hour": measured.good_per_hour, "simulated": simulated, "policy": name}


def profits_without_wear(experiment: Experiment, rule: Rule) -> Array:
    """The rule's profits, had no station any wear."""

    def unworn(one: Any) -> Any:
        return one.model_copy(update={"wear": None})

    stations = tuple(
        unworn(one).model_copy(update={"components": tuple(map(unworn, one.components))})
        for one in experiment.spec.stations
    )
    ideal = experiment.with_line(
        experiment.spec.model_copy(update={"stations": stations, "practice": ()})
    )
    return ideal.test(RulePolicy(ideal.line, rule)).profit


def _saving(lead: Array, cost_of_wear: Array) -> Interval:
    """Undefined unless wear clearly costs something."""
    cost = mean_interval(cost_of_wear)
    is_clear = (cost["mean"] if cost["low"] is None else cost["low"]) > 0
    return ratio_interval(lead, cost_of_wear * is_clear)
