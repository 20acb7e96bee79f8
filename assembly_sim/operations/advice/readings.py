"""Hidden wear in a state file: from its readings to the belief, and back."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from assembly_sim.io.states.spec import Reading, StationNow
from assembly_sim.model.beliefs import (
    age_belief,
    nearest_level,
    restore_belief,
    set_certain_level,
    weigh_failure,
    weigh_reading,
)
from assembly_sim.model.parameters import ComponentParameters, LineArrays
from assembly_sim.model.records import Rows
from assembly_sim.model.station_spec import Component, Inspection, Sensor, Wear
from assembly_sim.model.wear_laws import aged_rate
from assembly_sim.sim.core.decisions.known import KnownState

LONGEST_SPAN = 10
"""The number of lives without a reading after which the belief has settled."""
EXACT_DIGITS = 15
"""The significant digits of a state that is to be read back exactly, and not by people."""


def _source_of(spec: Component, reading: Reading) -> str:
    """Return `sensor` or `inspection`. A reading that does not say is the sensor's, if any."""
    has_sensor = spec.wear and isinstance(spec.wear.sensor, Sensor)
    return reading.by or ("sensor" if has_sensor else "inspection")


def hidden_problems(spec: Component, wear: Wear, now: StationNow) -> Iterator[tuple[str, str]]:
    """Yield each wrong key of a component with hidden wear that has not failed, and why."""
    if now.age is None:
        yield "age", "is missing. The level is hidden, so give the wear time since the last job"
    if now.belief is None and now.level is not None:
        yield "level", "is hidden on this line. Give what was read and when, under `readings`"
    elif (now.level or 0) >= wear.levels:
        yield "level", f"{now.level} is a failure, so the status must be failed or repair"
    if now.belief is not None and now.readings:
        yield "belief", "stands in place of `readings`. Give one of them"
    elif now.belief is not None and (len(now.belief) != wear.levels or not sum(now.belief)):
        yield "belief", f"needs a chance for each of the levels 0 to {wear.levels - 1}"
    texts = _reading_problems(spec, wear, now)
    yield from (("readings", text) for text in islice(texts, 3))


def _reading_problems(spec: Component, wear: Wear, now: StationNow) -> Iterator[str]:
    """Yield a text for each reading that has no source, is out of range or is out of order."""
    last = 0.0
    for number, reading in enumerate(now.readings or (), 1):
        by, value = _source_of(spec, reading), reading.value
        source = wear.sensor if by == "sensor" else spec.inspection
        if not isinstance(source, Sensor | Inspection):
            yield f"number {number}: the line file has no `{by}` here. Add it, or drop the reading"
        elif not -0.5 - 8 * source.noise <= value <= wear.levels - 0.5 + 8 * source.noise:
            yield f"number {number} reads {value:g}. Give it in levels, 0 to {wear.levels - 1}"
        if reading.at < last:
            yield f"number {number} is earlier than the one before it. List the oldest first"
        elif now.age is not None and reading.at > now.age * (1 + 1e-9):
            yield f"number {number} is later than its `age`. Count both from the last job"
        last = reading.at


def belief_after_last_job(
    parameters: ComponentParameters,
    rate: float,
    belief: Rows[float],
    room: Rows[float],
    worn: float,
) -> None:
    """Set the belief that the last job left, which came `worn` quanta after the last service.

    A service is taken to have left the component as new, and a later job to be its first repair.
    `room` is scratch space of the belief's size.
    """
    set_certain_level(parameters, belief, 0)
    if worn > 0 and parameters.repair_restores < 1:
        age_belief(parameters, rate, belief, room, min(worn, LONGEST_SPAN * parameters.life / rate))
        weigh_failure(parameters, rate, belief, parameters.random_rate)
        restore_belief(parameters, belief, parameters.repair_restores)


def set_belief(
    line: LineArrays, known: KnownState, c: int, spec: Component, now: StationNow
) -> None:
    """Set the chance of each hidden level, from the last job and the readings since.

    A stated `belief` overrides that. The component's level becomes that of its last reading, and
    its times since a reading and since an inspection are set too.
    """
    parameters, component = line.components[c], known.components[c]
    belief = known.beliefs[c]
    room = known.beliefs[len(known.components)]
    rate = aged_rate(parameters, component.services)

    def age_by(time: float) -> None:
        age_belief(parameters, rate, belief, room, min(time, LONGEST_SPAN * parameters.life / rate))

    worn = component.run_since_service - component.run_time
    belief_after_last_job(parameters, rate, belief, room, worn)
    last_reading = last_inspection = 0.0
    for reading in now.readings or ():
        at = round(reading.at / line.parameters.quantum)
        age_by(at - last_reading)
        is_inspection = _source_of(spec, reading) == "inspection"
        noise = parameters.inspection_noise if is_inspection else parameters.sensor_noise
        weigh_reading(parameters, belief, reading.value, noise)
        component.level = nearest_level(parameters, reading.value)
        last_reading = at
        if is_inspection:
            last_inspection = at
    age_by(component.run_time - last_reading)
    for level, chance in enumerate(now.belief or ()):
        belief[level] = chance / sum(now.belief or ())
    component.since_reading = max(0.0, component.run_time - last_reading)
    component.since_look = max(0.0, component.run_time - last_inspection)


def hidden_keys(line: LineArrays, known: KnownState, c: int, digits: int) -> dict[str, Any]:
    """Return the state keys of a component's hidden wear, with times in quanta but for a reading's.

    For people, who get fewer than `EXACT_DIGITS`, the last reading stands in for the belief.
    """
    parameters, component = line.components[:][c], known.components[c]
    if digits >= EXACT_DIGITS:
        return {
            "age": component.run_time,
            "level": component.level,
            "belief": list(known.beliefs[c][: parameters["levels"]]),
            "since_reading": component.since_reading,
            "run_since_inspection": component.since_look,
        }
    at = (component.run_time - component.since_reading) * line.parameters.quantum
    by = "inspection" if component.since_look == component.since_reading else "sensor"
    reading = {"at": float(f"{at:.{digits}g}"), "value": component.level, "by": by}
    return {"age": component.run_time, "readings": [reading] if at > 0 else []}
