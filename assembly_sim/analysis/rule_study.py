"""What the report and `recommend` need of a run without agents. Imports no torch."""

from assembly_sim.analysis.example_state import write_examples
from assembly_sim.analysis.timeline import timelines
from assembly_sim.engines import make_engine
from assembly_sim.engines.rollout import roll_out
from assembly_sim.engines.seeds import Use, keys_for
from assembly_sim.line.spec import Line
from assembly_sim.line.timescales import cycle_time
from assembly_sim.recommending.to_file import Readers
from assembly_sim.rules.policy import RulePolicy, arrays_for
from assembly_sim.rules.rule import Rule
from assembly_sim.runs.analysis import Analysis
from assembly_sim.runs.folder import RunFolder
from assembly_sim.runs.results import Scores, best_rule_of

EXAMPLE_CYCLES = 200


def study_rule(folder: RunFolder, spec: Line, results: Scores) -> Analysis:
    """The content of analysis.json. Also writes the example state files."""
    rule = Rule.from_dict(results["rules"][best_rule_of(results)])
    line = arrays_for(spec, rule)
    policy, engine = RulePolicy(line, rule), make_engine("fast", line, 1)
    keys = keys_for(results["seed"], Use.SELECTION, range(1))
    cycles = min(EXAMPLE_CYCLES, EXAMPLE_CYCLES * line.figures.review_interval / line.figures.cycle)
    roll_out(engine, policy, keys, 0, cycles * cycle_time(line), "worn")
    write_examples(folder, spec, policy, engine, Readers([rule]))
    return {"timeline": timelines(line, results, None)}
