"""Plain numba gives the same results as the compiler that reaches into its private parts."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import hashlib
import sys

import numpy as np

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.io.lines.line_file import builtin_line
from assembly_sim.model.timescales import cycle_time
from assembly_sim.policies.rules.policy import RulePolicy, simple_rule
from assembly_sim.sim.engines.rollout import simulate

for name in ("pumps", "sensed", "two_shifts"):
    line = planned_arrays(builtin_line(name))
    span = 0, 30_000 * cycle_time(line), "new"
    sample = simulate(line, RulePolicy(line, simple_rule(line)), np.arange(2, dtype="u8"), span, 1)
    assert sample.jobs["started"].any()
    ledgers = repr([ledger.tolist() for ledger in sample.ledgers])
    print(name, sample.profit.tolist(), hashlib.sha256(ledgers.encode()).hexdigest())
print("assembly_sim.sim.engines.pipeline" in sys.modules)
"""


def printed(switch):
    environment = os.environ | {"ASSEMBLY_SIM_PLAIN_NUMBA": switch}
    command = [sys.executable, "-c", SCRIPT]
    return subprocess.check_output(command, env=environment, text=True).splitlines()


@pytest.mark.slow
def test_both_compilers_keep_the_same_ledgers():
    *usual, usual_has_pipeline = printed("0")
    *plain, plain_has_pipeline = printed("1")
    assert (usual_has_pipeline, plain_has_pipeline) == ("True", "False")
    assert len(plain) == 3 and plain == usual
