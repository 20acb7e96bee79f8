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
    """A KnownFloor holds what the plant knows that belongs to no one station."""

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
    """The mean load on each of the station's machines, under the plan and the current mix."""
    down: bool
    """Whether all the station's machines are down."""
    finished: int
    """The number of the station's machines that hold a finished part."""


class KnownBuffer:
    parts: int
    backlog: float
    """The work that the waiting parts lack against the home plan; negative if they are ahead."""


class KnownMachine:
    activity: int
    content: int
    """What the machine holds: NO_PART, UNFINISHED or FINISHED."""
    time_on_part: float
    changeover_left: float
    """The time left of the changeover under way."""
    changeover_owed: float
    """The changeover time that has yet to begin."""
    setup_left: float
    """The open time until the machine is set up for its part."""
    job: int
    """The job under way, or WAIT."""
    time_in_job: float
    """The time that crews have spent on the job under way."""
    paused: bool
    """Whether the machine's job has lost its crew."""
    job_access: float
    """The mean time of the access that the job includes."""
    visited: bool
    """Whether a job has ended on the machine at this instant, so that another needs no access."""


class KnownComponent:
    """A KnownComponent holds what the plant knows of one component's wear and past jobs."""

    level: int
    """The level that the plant sees: of hidden wear, the nearest to its last reading."""
    level_at_failure: int
    """The level that a failed component showed just before it failed."""
    expected: float
    """The mean of the level, under the belief if wear is hidden."""
    doubt: float
    """The standard deviation of the level under the belief; 0 unless wear is hidden."""
    since_reading: float
    """Time on the wear clock since the last reading or job."""
    since_look: float
    """Time on the wear clock since the last inspection or job."""
    to_sensing: float
    """Time on the wear clock until the sensor is next read."""
    run_time: float
    """Time on its wear clock since its last job. `LineView` calls this `age`."""
    run_since_service: float
    """Time on its wear clock since its last service or overhaul, whatever was repaired."""
    effective_age: float
    """What its last job left, plus `run_time` at the rate of ageing. State files call it `age`."""
    services: int
    """The number of services since the component was last as new."""
    jobs: int
    """The number of services, overhauls and repairs that the component has had."""
    last_job: int
    """The row of its last job or inspection, which may have planted a fault; or WAIT."""
    parts: int
    """The machine's operations since the last job, leaving out repairs that do not renew."""
    parts_since_look: int
    serviced: float
    """When the last service or overhaul began."""
    overhauled: float
    """When the last overhaul began."""
    inspected: float
    """When the last inspection began."""


class KnownSpare:
    on_hand: int
    wanted: int
    """The number of spares needed by failures whose repair has not begun."""


class KnownState(NamedTuple):
    """A KnownState holds all that the plant knows of one replication."""

    floor: KnownFloor
    stations: Rows[KnownStation]
    buffers: Rows[KnownBuffer]
    machines: Rows[KnownMachine]
    components: Rows[KnownComponent]
    spares: Rows[KnownSpare]
    ordered: Rows[float]  # when the order in each place was made, or NEVER
    beliefs: Rows[Rows[float]]  # [components + 1, hidden levels]; the last row is scratch
    reached: Rows[Rows[float]]  # [components, levels + 1] when each level so far was reached
    plan: Rows[Rows[int]]  # [models, tasks] the station of each task
    loads: Rows[Rows[float]]  # [models, stations] the time that a part takes under the plan


def blank_beliefs(line: LineArrays, count: int) -> Any:
    """Return zeroed beliefs, as [count, components + 1, most hidden levels]."""
    levels = line.components["levels"][line.components["hidden"]]
    return blank(float, count, len(line.components) + 1, levels.max(initial=1))


def blank_known(line: LineArrays, count: int, state: Batch) -> Batch:
    """Return a blank batch of known states that shares `reached`, `plan` and `loads`.

    These are known in full, so they are the very arrays of the `state` given.
    """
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
    """Return a batch of new, empty lines on the home plan, with as much as `sample_state` reads."""
    shared = SimpleNamespace(
        reached=blank(float, count, len(line.components), line.components["levels"].max() + 1),
        plan=np.tile(line.tasks["home"], (count, 1, 1)),
        loads=blank(float, count, len(line.models), len(line.stations)),
    )
    known = blank_known(line, count, shared)
    known.floor["free_crews"] = line.segments["crews"][0]
    known.machines["activity"] = STARVED
    set_fields(known.components, serviced=-NEVER, overhauled=-NEVER, inspected=-NEVER)
    known.spares["on_hand"][:, : len(line.spares)] = line.spares["stock"]
    return known


def known_at(batch: Batch, i: int) -> KnownState:
    """Return a view of replication i of a batch of known states."""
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
    """Return the worn share of component c, from 0 to 1; of hidden wear, the expected share."""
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
    """Return what wear multiplies the times of station s by, as a mean over its machines."""
    station = line.stations[s]
    total = 0.0
    for m in range(station.first_machine, station.end_machine):
        factor = 1.0
        for c in range(line.machines[m].first_component, line.machines[m].end_component):
            worn = known_wear(line, known, c)
            factor *= 1 + line.components[c].slowdown * worn * worn
        total += factor
    return total / station.machines


def machines_up(line: LineArrays, known: KnownState, s: int) -> int:
    """Return how many machines of station s are not down."""
    count = 0
    for m in range(line.stations[s].first_machine, line.stations[s].end_machine):
        count += not is_down(known.machines[m].activity)
    return count


def job_length(line: LineArrays, known: KnownState, j: int) -> float:
    """Return the mean time of job j if it starts now, with any access that it needs."""
    job = line.jobs[j]
    if job.stops and not known.machines[job.machine].visited:
        return job.time.mean + line.machines[job.machine].access.mean
    return job.time.mean


def spares_free(line: LineArrays, known: KnownState, c: int) -> float:
    """Return component c's spares on hand that no failure waits for; infinite if it needs none."""
    if line.components[c].spare == NONE:
        return NEVER
    spare = known.spares[line.components[c].spare]
    return spare.on_hand - spare.wanted


def window_left(line: LineArrays, known: KnownState) -> float:
    """Return the time until the present maintenance window ends, or 0 outside one."""
    segment = line.segments[known.floor.segment]
    return known.floor.segment_left + segment.window_goes_on if segment.window else 0.0


def open_time_to_window(line: LineArrays, known: KnownState) -> float:
    """Return the open time until the next maintenance window begins."""
    segment = line.segments[known.floor.segment]
    return segment.open_to_window + (known.floor.segment_left if segment.open else 0.0)


def time_to_window(line: LineArrays, known: KnownState) -> float:
    """Return the time until the next maintenance window begins, closed hours included."""
    return known.floor.segment_left + line.segments[known.floor.segment].to_window


def fill(line: LineArrays, known: KnownState, b: int) -> float:
    """Return how full buffer b is, counting the machines it can block as places; 0 at the exit."""
    if line.stations[b].next == NONE:
        return 0.0
    parts = known.buffers[b].parts + known.stations[b].finished
    return parts / (line.buffers[b].places + line.stations[b].machines)


def fill_before(line: LineArrays, known: KnownState, s: int) -> float:
    """Return the `fill` of the emptiest buffer that supplies station s. An entrance is full."""
    least = 1.0
    b = line.stations[s].previous
    while b != NONE:
        least = min(least, fill(line, known, b))
        b = line.stations[b].next_feeder
    return least
