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

WARMUP_CYCLES = 200
MOST_DECISIONS = 50
"""The decisions for which an example waits for a job to start. After these, any state will do."""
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


def warmed_up_engine(line: LineArrays, policy: Policy, seed: int) -> Engine:
    """Return an engine with one replication, which has run for a while from a worn start."""
    engine = make_engine("fast", line, 1)
    keys = keys_for(seed, Use.SELECTION, range(1))
    # On a line that is reviewed more than once a cycle, the warm-up counts reviews.
    in_reviews = WARMUP_CYCLES * line.parameters.review_interval / line.parameters.cycle
    roll_out(engine, policy, keys, 0, min(WARMUP_CYCLES, in_reviews) * cycle_time(line), "worn")
    return engine


def write_examples(
    folder: RunFolder, spec: Line, policy: Policy, engine: Engine, readers: Readers
) -> None:
    """Run a warmed-up engine on until the policy sends a crew, and write that state as examples.

    An example file that exists already is left alone, since the user may have edited it. After
    `MOST_DECISIONS` decisions without a job, the state is taken as it is.
    """
    engine.stop_at(np.inf)
    for _ in range(MOST_DECISIONS):
        if (jobs := policy.jobs(engine)).any():
            break
        engine.advance(policy.plans(engine))
    replication = int(np.argmax(jobs > 0))
    state = describe_state(spec, engine.line, engine.known(), replication, readers, digits=4)

    if not (path := folder / "example_state.yaml").exists():
        comment = COMMENT
        if any(station.machines > 1 or station.components for station in spec.stations):
            comment += MACHINES_COMMENT
        if engine.line.parameters.has_hidden:
            comment += HIDDEN_COMMENT
        write_state(path, state, comment)

    for member in members_of(spec):
        machine_entry = state["stations"][member.machine_name]
        station_entry = state["stations"].get(member.station_name, ())
        if machine_entry["status"] == "bypassed" and "plan" not in station_entry:
            # A table cannot list the single moves that emptied the station.
            machine_entry["status"] = "starved"
    if not (path := folder / "example_state.csv").exists():
        write_state_table(path, state)
