"""What a plant knows of its line at a decision. Times are in quanta.

Features, rules, `LineView` and state files read this and nothing else, so none can see a drawn
time, a hidden life or a spoiled part. `sim/core/dynamics/observing.py` reads it off a state, and
`sim/core/dynamics/state_sampling.py` draws a state that fits it.
"""

from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.activities import STARVED, is_down
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Batch, Rows, blank, set_fields
from assembly_sim.model.wear_laws import worn_share

CONTENTS = ("none", "unfinished", "finished")
NO_PART, UNFINISHED, FINISHED = range(len(CONTENTS))


class KnownFloor:
    now: float
    free_crews: int
    base: int
    """The plan that variants start from: HOME or BALANCE."""
    mix: int
    segment: int
    segment_left: float
    orders: int
    hold_left: float
    """For how long the plan may not change."""


class KnownStation:
    variant: int
    tasks: int
    load: float
    """On each of its machines, under the plan and the current mix."""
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
    setup_left: float
    """The open time until it is set up for its part."""
    job: int
    """The job under way, or WAIT."""
    time_in_job: float
    """That crews have spent on it."""
    paused: bool
    """Its job has lost its crew."""
    job_access: float
    """The mean time of the access that it includes."""
    visited: bool
    """A job has ended there at this instant, so another needs no access."""


class KnownComponent:
    level: int
    """Of hidden wear, the nearest to its last reading."""
    level_at_failure: int
    """Of a component that has failed, the level that it showed just before."""
    expected: float
    """With `doubt`, the mean and the standard deviation of its level."""
    doubt: float
    since_reading: float
    """With the next two, on its wear clock. A job counts as a reading and as an inspection."""
    since_look: float
    to_sensing: float
    run_time: float
    """Time on its wear clock since its last job. `LineView` calls this `age`."""
    run_since_service: float
    """Time on its wear clock since its last service or overhaul, whatever was repaired."""
    effective_age: float
    """What its last job left, plus `run_time` at the rate of ageing. State files call it `age`."""
    services: int
    """Since it was last as new."""
    jobs: int
    """All that it has had."""
    last_job: int
    """The row of its last job or inspection, which may have planted a fault; or WAIT."""
    parts: int
    """Since its last job, leaving out repairs that do not renew."""
    parts_since_look: int
    serviced: float
    """When its last service or overhaul began; and likewise the next two."""
    overhauled: float
    inspected: float


class KnownSpare:
    on_hand: int
    wanted: int
    """By failures whose repair has not begun."""


class KnownState(NamedTuple):
    """Of one replication."""

    floor: KnownFloor
    stations: Rows[KnownStation]
    buffers: Rows[KnownBuffer]
    machines: Rows[KnownMachine]
    components: Rows[KnownComponent]
    spares: Rows[KnownSpare]
    ordered: Rows[float]  # when the order in each place was made, or NEVER
    beliefs: Rows[Rows[float]]  # [C + 1, hidden levels]; the last row is room to work in
    reached: Rows[Rows[float]]  # [C, levels + 1] when each reached each level up to its own
    plan: Rows[Rows[int]]  # [M, T] -> station
    loads: Rows[Rows[float]]  # [M, S] under the plan


def blank_beliefs(line: LineArrays, count: int) -> Any:
    levels = line.components["levels"][line.components["hidden"]]
    return blank(float, count, len(line.components) + 1, levels.max(initial=1))


def blank_known(line: LineArrays, count: int, state: Batch) -> Batch:
    """Room for a batch. What is known in full, it shares with the `state` given."""
    ordered: Any = np.full((count, line.spares["end_order"].max(initial=1)), NEVER)
    return KnownState(
        floor=blank(KnownFloor, count),
        stations=blank(KnownStation, count, len(line.stations)),
        buffers=blank(KnownBuffer, count, len(line.buffers)),
        machines=blank(KnownMachine, count, len(line.machines)),
        components=blank(KnownComponent, count, len(line.components)),
        spares=blank(KnownSpare, count, max(1, len(line.spares))),
        ordered=ordered,
        beliefs=blank_beliefs(line, count),
        reached=state.reached,
        plan=state.plan,
        loads=state.loads,
    )


def known_when_new(line: LineArrays, count: int) -> Batch:
    """A batch of empty, new lines on the home plan, with as much as `sample_state` reads."""
    shared = SimpleNamespace(
        reached=blank(float, count, len(line.components), line.components["levels"].max() + 1),
        plan=np.tile(line.tasks["home"], (count, 1, 1)),
        loads=blank(float, count, len(line.models), len(line.stations)),
    )
    known = blank_known(line, count, shared)
    known.floor["free_crews"], known.machines["activity"] = line.segments["crews"][0], STARVED
    set_fields(known.components, serviced=-NEVER, overhauled=-NEVER, inspected=-NEVER)
    known.spares["on_hand"][:, : len(line.spares)] = line.spares["stock"]
    return known


def known_at(batch: Batch, i: int) -> KnownState:
    return KnownState(
        batch.floor[i],
        batch.stations[i],
        batch.buffers[i],
        batch.machines[i],
        batch.components[i],
        batch.spares[i],
        batch.ordered[i],
        batch.beliefs[i],
        batch.reached[i],
        batch.plan[i],
        batch.loads[i],
    )


def known_wear(line: LineArrays, known: KnownState, c: int) -> float:
    """The worn share of component c."""
    parameters, component = line.components[c], known.components[c]
    if parameters.hidden:
        return component.expected / parameters.levels
    return worn_share(parameters, component.level, component.effective_age)


def counted_age(line: LineArrays, known: KnownState, c: int) -> float:
    """Return the age by which a rule times the jobs of Weibull component c.

    Where a repair may not renew, it does not put that age back. A component that keeps failing
    would otherwise never come due.
    """
    component = known.components[c]
    if line.components[c].counts_from_service:
        return max(component.effective_age, component.run_since_service)
    return component.effective_age


def slowness(line: LineArrays, known: KnownState, s: int) -> float:
    """What wear multiplies the times of station s by, as a mean over its machines."""
    station, total = line.stations[s], 0.0
    for m in range(station.first_machine, station.end_machine):
        factor = 1.0
        for c in range(line.machines[m].first_component, line.machines[m].end_component):
            x = known_wear(line, known, c)
            factor *= 1 + line.components[c].slowdown * x * x
        total += factor
    return total / station.machines


def machines_up(line: LineArrays, known: KnownState, s: int) -> int:
    count = 0
    for m in range(line.stations[s].first_machine, line.stations[s].end_machine):
        count += not is_down(known.machines[m].activity)
    return count


def job_length(line: LineArrays, known: KnownState, j: int) -> float:
    """The mean time of a job that starts now, access included."""
    job = line.jobs[j]
    paid = job.stops and not known.machines[job.machine].visited
    return job.time.mean + paid * line.machines[job.machine].access.mean


def spares_free(line: LineArrays, known: KnownState, c: int) -> float:
    """Those on hand that no failure waits for; infinite if the component needs none."""
    if line.components[c].spare == NONE:
        return NEVER
    spare = known.spares[line.components[c].spare]
    return spare.on_hand - spare.wanted


def window_left(line: LineArrays, known: KnownState) -> float:
    segment = line.segments[known.floor.segment]
    return known.floor.segment_left + segment.window_goes_on if segment.window else 0.0


def open_time_to_window(line: LineArrays, known: KnownState) -> float:
    """Until the next one begins."""
    segment = line.segments[known.floor.segment]
    return segment.open_to_window + (known.floor.segment_left if segment.open else 0.0)


def time_to_window(line: LineArrays, known: KnownState) -> float:
    return known.floor.segment_left + line.segments[known.floor.segment].to_window


def fill(line: LineArrays, known: KnownState, b: int) -> float:
    """How full a buffer is, counting the machines that it can block as places. 0 at the exit."""
    if line.stations[b].next == NONE:
        return 0.0
    machines = line.stations[b].machines
    return (known.buffers[b].parts + known.stations[b].finished) / (
        line.buffers[b].places + machines
    )


def fill_before(line: LineArrays, known: KnownState, s: int) -> float:
    """The `fill` of the emptiest buffer that supplies station s. An entrance is always full."""
    least, b = 1.0, line.stations[s].previous
    while b != NONE:
        least, b = min(least, fill(line, known, b)), line.stations[b].next_feeder
    return least
