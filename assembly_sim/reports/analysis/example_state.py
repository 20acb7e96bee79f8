"""The example state files of a run: a simulated moment at which its policy sends a crew."""

import numpy as np

from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.states.state_file import write_state
from assembly_sim.io.states.table import write_state_table
from assembly_sim.model.members import members_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import cycle_time
from assembly_sim.operations.advice.to_file import Readers, describe_state
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.rollout import Policy, roll_out
from assembly_sim.sim.engines.seeds import Use, keys_for

EXAMPLE_CYCLES = 200
PATIENCE = 50
"""Decisions. After these, any state will do."""
COMMENT = """A simulated moment on this line. Copy the file, put in today's figures, and run
  python -m assembly_sim.recommend run=THIS_FOLDER state=YOUR_COPY
Each station needs its status, its level or age, and the parts in the buffer after it.
Every other key is optional: delete those that you do not keep up to date.
Statuses: working, starved, blocked, bypassed, changeover, failed, service, repair, overhaul,
stopped, closed.
Times are in the line's time unit."""
MACHINES_COMMENT = """
A machine, such as `weld 2`, has the status. If it is down, `component` says for which.
A component, such as `weld 2/tips`, has the level or age."""
HIDDEN_COMMENT = """
Where wear is hidden, give its age since the last job, and all its readings since, oldest first."""


def running_line(line: LineArrays, policy: Policy, seed: int) -> Engine:
    """One replication that has run for a while."""
    engine, keys = make_engine("fast", line, 1), keys_for(seed, Use.SELECTION, range(1))
    cycles = min(
        EXAMPLE_CYCLES, EXAMPLE_CYCLES * line.parameters.review_interval / line.parameters.cycle
    )
    roll_out(engine, policy, keys, 0, cycles * cycle_time(line), "worn")
    return engine


def write_examples(
    folder: RunFolder, spec: Line, policy: Policy, engine: Engine, readers: Readers
) -> None:
    """`engine` has run for a while, and goes on. An example that exists may be edited, so stays."""
    engine.stop_at(np.inf)
    for _ in range(PATIENCE):
        if (jobs := policy.jobs(engine)).any():
            break
        engine.advance(policy.plans(engine))
    state = describe_state(
        spec, engine.line, engine.known(), int(np.argmax(jobs > 0)), readers, digits=4
    )
    if not (path := folder / "example_state.yaml").exists():
        divided = any(one.machines > 1 or one.components for one in spec.stations)
        comment = COMMENT + MACHINES_COMMENT * divided
        write_state(path, state, comment + HIDDEN_COMMENT * bool(engine.line.parameters.has_hidden))
    for member in members_of(spec):
        station, planned = (
            state["stations"][member.machine_name],
            state["stations"].get(member.station_name, ()),
        )
        if station["status"] == "bypassed" and "plan" not in planned:
            station["status"] = "starved"  # a table cannot list the single moves that emptied it
    if not (path := folder / "example_state.csv").exists():
        write_state_table(path, state)
