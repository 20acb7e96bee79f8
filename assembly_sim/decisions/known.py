"""What a plant knows of its line at a decision. Times are in quanta.

Features, rules, `LineView` and state files read this and nothing else, so none can see a drawn
time, a hidden life or a spoiled part. `dynamics/knowing.py` reads it off a state, and
`dynamics/imagining.py` draws a state that fits it.
"""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from assembly_sim.line.activities import STARVED
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Batch, Rows, blank
from assembly_sim.line.wear_laws import worn_share

CONTENTS = ("none", "unfinished", "finished")
NO_PART, UNFINISHED, FINISHED = range(len(CONTENTS))


class KnownFloor:
    now: float
    free_crews: int
    base: int
    """The plan that variants start from: HOME or BALANCE."""
    mix: int


class KnownStation:
    variant: int
    tasks: int
    load: float
    """Under the plan and the current mix."""
    down: bool
    """All its machines are."""
    finished: int
    """Its machines that hold a finished part."""


class KnownBuffer:
    parts: int
    backlog: float
    """The work that they lack, against the home plan. Negative if they are ahead."""


class KnownMachine:
    activity: int
    content: int
    """A place in `CONTENTS`."""
    time_on_part: float
    changeover_left: float
    """Of the changeover under way."""
    changeover_owed: float
    """Yet to begin."""
    job: int
    """The job under way, or WAIT."""
    time_in_job: float


class KnownComponent:
    level: int
    run_time: float
    """Time on its wear clock since its last job. `LineView` calls this `age`."""
    effective_age: float
    """What its last job left, plus `run_time` at the rate of ageing. State files call it `age`."""
    services: int
    """Since it was last as new."""
    jobs: int
    """All that it has had."""


class Known(NamedTuple):
    """Of one replication."""

    floor: KnownFloor
    stations: Rows[KnownStation]
    buffers: Rows[KnownBuffer]
    machines: Rows[KnownMachine]
    components: Rows[KnownComponent]
    reached: Rows[Rows[float]]  # [C, levels + 1] when each reached each level up to its own
    plan: Rows[Rows[int]]  # [M, T] -> station
    loads: Rows[Rows[float]]  # [M, S] under the plan


def blank_known(line: LineArrays, count: int, state: Batch) -> Batch:
    """Room for a batch. What is known in full, it shares with the `state` given."""
    return Known(
        floor=blank(KnownFloor, count),
        stations=blank(KnownStation, count, len(line.stations)),
        buffers=blank(KnownBuffer, count, len(line.buffers)),
        machines=blank(KnownMachine, count, len(line.machines)),
        components=blank(KnownComponent, count, len(line.components)),
        reached=state.reached,
        plan=state.plan,
        loads=state.loads,
    )


def known_when_new(line: LineArrays, count: int) -> Batch:
    """A batch of empty, new lines on the home plan, with as much as `imagine` reads."""
    shared = SimpleNamespace(
        reached=blank(float, count, len(line.components), line.components["levels"].max() + 1),
        plan=np.tile(line.tasks["home"], (count, 1, 1)),
        loads=blank(float, count, len(line.models), len(line.stations)),
    )
    known = blank_known(line, count, shared)
    known.floor["free_crews"], known.machines["activity"] = line.figures.crews, STARVED
    return known


def known_at(batch: Batch, i: int) -> Known:
    return Known(
        batch.floor[i],
        batch.stations[i],
        batch.buffers[i],
        batch.machines[i],
        batch.components[i],
        batch.reached[i],
        batch.plan[i],
        batch.loads[i],
    )


def known_wear(line: LineArrays, known: Known, c: int) -> float:
    """The worn share of component c."""
    component = known.components[c]
    return worn_share(line.components[c], component.level, component.effective_age)


def slowness(line: LineArrays, known: Known, s: int) -> float:
    """What wear multiplies the times of station s's first machine by."""
    machine, factor = line.machines[line.stations[s].first_machine], 1.0
    for c in range(machine.first_component, machine.end_component):
        x = known_wear(line, known, c)
        factor *= 1 + line.components[c].slowdown * x * x
    return factor


def fill(line: LineArrays, known: Known, b: int) -> float:
    """How full a buffer is, counting the machines that it can block as places.

    The line's entrance, -1, is always full, and its exit empty.
    """
    if b < 0 or b == len(line.buffers) - 1:
        return 1.0 if b < 0 else 0.0
    machines = line.stations[b].end_machine - line.stations[b].first_machine
    return (known.buffers[b].parts + known.stations[b].finished) / (
        line.buffers[b].places + machines
    )
