"""What the report and `recommend` need of a run without agents. Imports no torch."""

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.rescoring import policies_of_rule_run
from assembly_sim.io.runs.analysis import Analysis
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import PRACTICE_RULE, Scores, recommended_of
from assembly_sim.model.spec import Line
from assembly_sim.operations.advice.to_file import Readers
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.reports.analysis.example_state import warmed_up_engine, write_examples
from assembly_sim.reports.analysis.timeline import timelines
from assembly_sim.reports.analysis.what_if import what_ifs
from assembly_sim.sim.engines.budget import Protocol
from assembly_sim.support.progress import Progress
from assembly_sim.training.settings import train_settings


def study_rule(folder: RunFolder, spec: Line, results: Scores, progress: Progress) -> Analysis:
    """Return the content of analysis.json for a run without agents. Write its example states."""
    policies = policies_of_rule_run(folder, results)
    line = policies.arrays(spec)
    policy = RulePolicy(line, policies.best)
    engine = warmed_up_engine(line, policy, results["seed"])
    write_examples(folder, spec, policy, engine, Readers([policies.best]))
    analysis: Analysis = {"timeline": timelines(line, results, None)}
    if "gain_over_practice" in results and recommended_of(results) != PRACTICE_RULE:
        settings = train_settings(overrides={"seed": results["seed"], "threads": 1})
        test = Experiment(spec, line, settings, Protocol(**results["eval"]))
        experiment = test.on_coarse_line().for_analysis()
        analysis["what_if"] = what_ifs(results, None, experiment, progress)
    return analysis
