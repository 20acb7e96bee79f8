"""Scoring a policy beside the rules: the one way to results, for the commands and the API alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.kpis import kpi_columns, with_intervals
from assembly_sim.evaluation.promise import add_gain_over_practice
from assembly_sim.evaluation.run_warnings import (
    measured_output_warnings,
    skewness_warnings,
    vague_saving_warnings,
)
from assembly_sim.evaluation.sequential_test import best_rule_in, settled_test
from assembly_sim.evaluation.sharing import sharing_of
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
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import time_share
from assembly_sim.model.units import conversion
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.rollout import Policy, Sample
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import Interval, gain_interval, mean_interval, ratio_interval
from assembly_sim.support.progress import Progress

FEWEST_AT_HOME = 12
"""The fewest replications, if the test has so many, in which a rule is tried without its moves."""


@dataclass(frozen=True)
class Scored:
    """A Scored is a finished test: its experiment, each policy's sample, and the results."""

    experiment: Experiment
    samples: dict[str, Sample]
    results: Scores

    def with_first_policy(self, name: str, sample: Sample) -> "Scored":
        """Return a copy with one more policy, which is listed first and is not a rule."""
        results = self.results.copy()
        results["policies"] = {name: _estimated_kpis(self.experiment, sample)} | results["policies"]
        return Scored(self.experiment, {name: sample} | self.samples, results)

    def write_replications(self, path: Path) -> None:
        """Write the KPIs to a CSV file, with a row for each policy and replication."""

        def rows() -> Iterator[dict[str, Any]]:
            for name, sample in self.samples.items():
                table = kpi_columns(self.experiment.kpis(sample))
                for number, values in enumerate(zip(*table.values(), strict=True)):
                    metrics = dict(zip(table, values, strict=True))
                    yield {"policy": name, "replication": number} | metrics

        write_csv(path, rows(), alike=True)


def score_policies(
    experiment: Experiment,
    contender: Policy | None,
    rules: Mapping[str, Rule],
    warnings: Sequence[str],
    progress: Progress,
    selection: PolicySelection | None = None,
) -> Scored:
    """Test the rules, today's practice, and any `contender`, which is named `learned`.

    `warnings` are those given so far. The best rule and the recommendation follow from this test,
    unless there is a `selection`: that was made on another line, and stands. Raises InputError if
    it names today's practice, and the line has none.
    """
    spec = experiment.spec
    rules = _with_todays_practice(spec, rules, selection)
    policies: dict[str, Policy] = {LEARNED: contender} if contender else {}
    policies |= {name: RulePolicy(experiment.line, rule) for name, rule in rules.items()}
    experiment, samples = settled_test(experiment, policies, rules, progress)
    results = Scores(
        line=spec.name,
        time_unit=spec.time_unit,
        engine=experiment.settings.engine,
        seed=experiment.settings.seed,
        eval=experiment.protocol.fields(),
        working_year=working_year(spec),
        policies={name: _estimated_kpis(experiment, sample) for name, sample in samples.items()},
        rules={name: asdict(rule) for name, rule in rules.items()},
    )
    best = selection.best_rule if selection else best_rule_in(samples, rules)
    if len(samples) > 1:
        results["best_rule"] = best
    headline = (LEARNED, best) if contender else (best,)
    results["warnings"] = [
        *warnings,
        *skewness_warnings({name: samples[name] for name in headline}),
    ]

    if contender:
        contender_profits = samples[LEARNED].profit
        rule_profits = samples[best].profit
        results["gain"] = gain_interval(contender_profits, rule_profits)
        results["saving"] = _saving(experiment, rules[best], contender_profits, rule_profits)
        if experiment.protocol.less_luck:
            results["warnings"] += vague_saving_warnings(results["saving"])
        progress.begin("Replaying on SimPy")
        replayed = headline if contender.repeatable else (best,)
        results["engines"] = experiment.agreement({name: policies[name] for name in replayed})
        if not results["engines"]["agree"]:
            results["warnings"].append(DISAGREEMENT)

    recommended = selection.recommended if selection else recommended_of(results)
    results["recommended"] = recommended
    if selection:
        results["rescored"] = True
    if PRACTICE_RULE in samples:
        today = samples[PRACTICE_RULE]
        add_gain_over_practice(
            results, experiment, samples[recommended], today, rules[best], progress
        )
    if rules[best].moves_tasks and len(samples) > 1:
        results["moves_output"] = _moves_output(experiment, rules[best], samples[best])
    if len(samples) > 1:
        results["sharing"] = sharing_of(experiment, rules[best])
    if spec.measured:
        name = PRACTICE_RULE if PRACTICE_RULE in samples else best
        results["measured"] = _output_comparison(experiment, spec.measured, name, samples[name])
        results["warnings"] += measured_output_warnings(results["measured"])
    return Scored(experiment, samples, results)


def _with_todays_practice(
    spec: Line, rules: Mapping[str, Rule], selection: PolicySelection | None
) -> dict[str, Rule]:
    """Return the rules with today's practice added or, if the line has none, taken out.

    A sole rule is never taken out. Raises InputError if `selection` names a missing practice.
    """
    rules = dict(rules)
    if spec.practice:
        rules[PRACTICE_RULE] = Rule(practice=True)
    elif selection and PRACTICE_RULE in selection:
        raise InputError(f"{spec.name}: has no `practice`, which the run recommends. Add it")
    elif len(rules) > 1:
        rules.pop(PRACTICE_RULE, None)
    return rules


def _estimated_kpis(experiment: Experiment, sample: Sample) -> Kpis:
    """Return a sample's KPIs, each with its 95% interval."""
    return cast(Kpis, with_intervals(experiment.kpis(sample)))


def _moves_output(experiment: Experiment, rule: Rule, sample: Sample) -> float:
    """Return what a rule's moved tasks add to its profit rate, before what the moves cost.

    The ledger cannot tell, so the rule repeats the first of its replications with no task moved.
    """
    count = min(len(sample.profit), max(FEWEST_AT_HOME, len(sample.profit) // 3))
    at_home = experiment.test(RulePolicy(experiment.line, rule.on_home_plan()), range(count))
    move_costs = sample.stations["moves"].sum(axis=1) * experiment.line.parameters.move_cost
    lead = (sample.profit + move_costs)[:count] - experiment.variance_reduced(at_home, rule).profit
    return float(lead.mean() / sample.horizon)


def _output_comparison(
    experiment: Experiment, measured: Measured, name: str, sample: Sample
) -> Comparison:
    """Set the plant's good parts in an hour of shift beside those of the policy `name`."""
    hours = sample.horizon * conversion(experiment.spec.time_unit, "h")
    shift_hours = hours * time_share(experiment.line.segments, "shift")
    simulated = ratio_interval(sample.line["good"], shift_hours)
    return {"good_per_hour": measured.good_per_hour, "simulated": simulated, "policy": name}


def profits_without_wear(experiment: Experiment, rule: Rule) -> Array:
    """Return the rule's profit in each replication, on a copy of the line where nothing wears."""

    def unworn(component: Any) -> Any:
        return component.model_copy(update={"wear": None})

    stations = tuple(
        unworn(station).model_copy(update={"components": tuple(map(unworn, station.components))})
        for station in experiment.spec.stations
    )
    unworn_spec = experiment.spec.model_copy(update={"stations": stations, "practice": ()})
    ideal = experiment.with_line(unworn_spec)
    return ideal.test(RulePolicy(ideal.line, rule)).profit


def _saving(experiment: Experiment, rule: Rule, profits: Array, rule_profits: Array) -> Interval:
    """Return the lead of `profits` over a rule's, as a share of what wear costs under that rule.

    A lead has no such share unless wear clearly costs something.
    """
    leads = profits - rule_profits
    if not leads.any():  # as when the agents follow the rule, which spares a simulation
        return mean_interval(leads)
    cost_of_wear = profits_without_wear(experiment, rule) - rule_profits
    cost = mean_interval(cost_of_wear)
    is_clear = (cost["mean"] if cost["low"] is None else cost["low"]) > 0
    return ratio_interval(leads, cost_of_wear * is_clear)
