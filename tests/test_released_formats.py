"""Files of format 1 must open, and mean the same, in every later release. Never regenerate them.

They come from a default run on markov3; results.json is cut down to its main keys.
"""

from pathlib import Path

from references import mean_and_error
from simulation import keys

from assembly_sim.engines import make_engine
from assembly_sim.evaluation.rollout import roll_out
from assembly_sim.formats.line_file import load_line
from assembly_sim.formats.results import read_results
from assembly_sim.training.trained import Trained

RUN = Path(__file__).parent / "released" / "1"


def test_a_stored_policy_still_earns_what_its_results_say():
    trained = Trained.load(RUN)
    assert trained.spec == load_line(RUN / "line.yaml")
    line = trained.arrays()
    sample = roll_out(make_engine("fast", line, 400), trained.policy(line), keys(400), 100, 600)
    mean, error = mean_and_error(sample.profit_rate)
    stored = read_results(RUN)["policies"]["learned"]["profit_rate"]["mean"]
    assert abs(mean - stored) < 4 * error < 0.012
