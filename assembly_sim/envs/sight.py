"""The arrays that an outside learner is given."""

import numpy as np

from assembly_sim.engines.engine import Engine
from assembly_sim.engines.views import View
from assembly_sim.line.records import Table

BOUND = 10.0
"""Features are scaled to be about 1. Gymnasium wants limits, so they are held within this."""


def look(view: View, engine: Engine) -> tuple[Table, Table]:
    """An observation and a mask of legal actions for each replication."""
    rows = np.zeros((engine.count, view.width), np.float32)
    legal = np.empty((engine.count, view.choices), bool)
    view.fill(engine, rows, legal)
    return rows.clip(-BOUND, BOUND, out=rows), legal
