"""All that the report says about trained agents beyond their test, on a bounded budget."""

from dataclasses import asdict

import numpy as np

from assembly_sim.evaluation.decision_log import log_decisions
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.io.runs.analysis import Analysis, ShortRule
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import LEARNED, SHORT_RULE, Scores
from assembly_sim.model.arrays import can_reassign
from assembly_sim.model.spec import Line
from assembly_sim.operations.advice.to_file import Readers
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.analysis.example_state import warmed_up_engine, write_examples
from assembly_sim.reports.analysis.habits import inspection_habits, plan_habits, service_habits
from assembly_sim.reports.analysis.lead import habit_gains, shows_the_lead, switch_gain
from assembly_sim.reports.analysis.timeline import timelines
from assembly_sim.reports.analysis.what_if import what_ifs
from assembly_sim.sim.engines.budget import Protocol
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import gain_interval, mean_interval, standing
from assembly_sim.support.progress import Progress
from assembly_sim.training.devices import torch_threads
from assembly_sim.training.trained import Trained


def study_agents(folder: RunFolder, spec: Line, results: Scores, progress: Progress) -> Analysis:
    """Return the content of analysis.json for a run with agents. Write its example states."""
    trained = Trained.load(folder.policy_file)
    with torch_threads(trained.settings.train.torch_threads):
        return _study_trained(trained, folder, spec, results, progress)


def _study_trained(
    trained: Trained, folder: RunFolder, spec: Line, results: Scores, progress: Progress
) -> Analysis:
    """Analyse loaded agents, and write the example states.

    The timeline and the examples show the real line. The habits and what-ifs are measured on the
    coarse line, if there is one that the agents can run.
    """
    line = trained.arrays(spec)
    settings = trained.settings.model_copy(update={"seed": results["seed"], "engine": "fast"})
    test = Experiment(spec, line, settings, Protocol(**results["eval"]))
    experiment = trained.on_training_line(test).for_analysis()
    real_line_agents = trained.policy(line)

    progress.begin("Watching the agents")
    agents = trained.policy(experiment.line)
    log, engine = log_decisions(experiment, agents)
    if experiment.line is not line:
        engine = warmed_up_engine(line, real_line_agents, results["seed"])
    rule = Rule.from_dict(results["rules"][results["best_rule"]])
    partners = [trained.consulted_rule] if trained.consulted_rule else []
    readers = Readers([rule, *partners], trained.settings.learner.state == "textbook")
    write_examples(folder, spec, real_line_agents, engine, readers)
    lead = switch_gain(real_line_agents, test) if standing(results["gain"]) == "ahead" else []
    if not agents.only_follows and shows_the_lead(agents, rule, experiment, results["gain"]):
        lead += habit_gains(agents, rule, experiment, progress)
    short_rule = trained.baselines.rules.get(SHORT_RULE) or trained.short_rule(experiment, log)
    return {
        "roles": list(trained.weights),
        "partner": trained.baselines.best.name,
        "other_line": spec != trained.spec,
        "trained_with": trained.settings.model_dump(mode="json"),
        "lot": int(experiment.line.parameters.lot),
        "eval": experiment.protocol.fields(),
        "timeline": timelines(line, results, real_line_agents),
        "services": service_habits(experiment.line, log),
        "inspections": inspection_habits(experiment.line, log),
        "plans": plan_habits(experiment.line, log) if can_reassign(line) else None,
        "short_rule": _scored_short_rule(short_rule, test, folder, results),
        "lead": lead,
        "what_if": what_ifs(results, agents, experiment, progress),
    }


def _scored_short_rule(
    rule: Rule, test: Experiment, folder: RunFolder, results: Scores
) -> ShortRule:
    """Compare the short rule with the agents and the best rule, in the very test that they took.

    Raises InputError if the run's table of replications cannot be read.
    """
    tested_rates = {name: np.array(rates) for name, rates in folder.read_rates().items()}
    if not tested_rates:
        raise InputError(f"{folder.replications_file}: cannot be read. Restore it, or train again")
    if (rates := tested_rates.get(SHORT_RULE)) is None:  # release 1 left it out of the test
        rates = test.test(RulePolicy(test.line, rule)).profit_rate
    return {
        "rule": asdict(rule),
        "profit_rate": mean_interval(rates),
        "against_agents": gain_interval(rates, tested_rates[LEARNED]),
        "against_rule": gain_interval(rates, tested_rates[results["best_rule"]]),
    }
