"""What the report and `recommend` need of a run without agents. Imports no torch."""

from assembly_sim.analysis.example_state import running_line, write_examples
from assembly_sim.analysis.timeline import timelines
from assembly_sim.line.spec import Line
from assembly_sim.recommending.to_file import Readers
from assembly_sim.rules.policy import RulePolicy, arrays_for
from assembly_sim.rules.rule import Rule
from assembly_sim.runs.analysis import Analysis
from assembly_sim.runs.folder import RunFolder
from assembly_sim.runs.results import Scores, best_rule_of


def study_rule(folder: RunFolder, spec: Line, results: Scores) -> Analysis:
    """The content of analysis.json. Also writes the example state files."""
    rule = Rule.from_dict(results["rules"][best_rule_of(results)])
    line = arrays_for(spec, rule)
    policy = RulePolicy(line, rule)
    engine = running_line(line, policy, results["seed"])
    write_examples(folder, spec, policy, engine, Readers([rule]))
    return {"timeline": timelines(line, results, None)}
