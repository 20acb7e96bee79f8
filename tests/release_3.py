"""The probes whose readings on release 3 are stored in `released/3`."""

import json
import zipfile
from functools import cache
from pathlib import Path

from simulation import keys

from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.rollout import roll_out
from assembly_sim.training.devices import torch_threads
from assembly_sim.training.trained import Trained

RELEASE = Path(__file__).parent / "released" / "3"
EIGHT_WEEKS = 80_640


@cache
def recorded():
    return json.loads((RELEASE / "readings.json").read_bytes())


def unpacked(folder):
    """Copy all the stored folders into `folder`, side by side, since some name each other."""
    with zipfile.ZipFile(RELEASE / "runs.zip") as runs:
        runs.extractall(folder)
    return folder


@torch_threads(1)
def profits(run):
    """Return what the agents and each stored rule earn on fixed random numbers."""
    trained = Trained.load(run)
    line = trained.arrays()
    rules = json.loads((run / "results.json").read_bytes())["rules"]
    policies = {name: RulePolicy(line, Rule.from_dict(rule)) for name, rule in rules.items()}
    policies["learned"] = trained.policy(line)
    engine = make_engine("fast", line, 2)
    return {
        name: roll_out(engine, policy, keys(2), 0, EIGHT_WEEKS, "worn").profit.tolist()
        for name, policy in policies.items()
    }
