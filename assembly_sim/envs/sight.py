"""The arrays that an outside learner is given."""

from assembly_sim.decisions.views import View
from assembly_sim.engines.engine import Engine
from assembly_sim.line.records import Table

BOUND = 10.0
"""Features are scaled to be about 1. Gymnasium wants limits, so they are held within this."""


def look(view: View, engine: Engine) -> tuple[Table, Table]:
    """An observation and a mask of legal actions for each replication."""
    sight = view.look(engine)
    return sight.rows.clip(-BOUND, BOUND, out=sight.rows), sight.legal
