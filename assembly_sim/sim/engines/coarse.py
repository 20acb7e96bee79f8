"""The coarse line, on which rules are tuned and agents trained where lives are very long.

Many parts move as one lot. Its operations take a constant time, which is stretched to allow for
short stops, pallets and the scatter of times, so that the coarse line makes as much as the real
one. Wear, jobs and the calendar are the real line's. What happens within a few lots is not, so no
policy that is found here may look at buffers. Shared tasks only change each station's pace.
"""

import math
from copy import deepcopy
from typing import Any

import numpy as np

from assembly_sim.model.actions import KEEP
from assembly_sim.model.arrays import NO_LIMIT, digest_of
from assembly_sim.model.equipment import ALARMS
from assembly_sim.model.loads import stopped_shares
from assembly_sim.model.parameters import CONSTANT, NEVER, NONE, LineArrays
from assembly_sim.model.practice import REMINDERS
from assembly_sim.model.records import Array, set_fields
from assembly_sim.model.timescales import life_in_cycles
from assembly_sim.sim.core.dynamics.draws import LONGEST
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.cache import cached, source_digest

MIN_COARSE_LIFE = 12_000
"""The length of the longest life, in cycles, beyond which a line has a coarse form."""
LIFE_PER_SQUARED_LOT = 300
"""The longest life in cycles, divided by the square of the lot.

Lots grow with the root of the life, so that both their error and the work do.
"""
CALIBRATION_OPERATIONS = 1e6
"""About how many operations are simulated to measure a line's output."""
SIMULATOR_SOURCES = ("model/*.py", "sim/**/*.py")
"""The source files on which a simulated result depends."""


def is_coarse(line: LineArrays) -> bool:
    """Return whether this is a coarse line, on which a lot of parts moves as one."""
    return bool(line.parameters.lot > 1)


def has_coarse_form(line: LineArrays) -> bool:
    """Return whether the line is coarse already, or will be made so for tuning and training."""
    return is_coarse(line) or lot_for(line) > 1


def lot_for(line: LineArrays) -> int:
    """Return the parts in a lot that suits the line's lives. It is 1 unless they are very long."""
    life = life_in_cycles(line)
    return round(math.sqrt(life / LIFE_PER_SQUARED_LOT)) if life > MIN_COARSE_LIFE else 1


def coarse(line: LineArrays, lot: int | None = None) -> LineArrays:
    """Return the coarse form of a line, with `lot` parts in a lot or else as many as suit it.

    A line is returned unchanged if it is coarse already, or if its lot is 1, as most lines' is.
    Otherwise both lines are simulated to match their output, which is cached on disk.
    """
    lot = lot or lot_for(line)
    if lot == 1 or is_coarse(line):
        return line
    coarse_line = _in_lots(line, lot)
    # Allow for short stops first, and then for any difference in output that remains.
    stretch = 1 + stopped_shares(line)
    coarse_line.stations["task_time"]["scale"] = stretch
    stretch = stretch * _output_without_wear(coarse_line) / _output_without_wear(line)
    _stretch_times(coarse_line, stretch)
    return coarse_line


def _in_lots(line: LineArrays, lot: int) -> Any:
    """Return a copy of the line that counts in lots, with constant times and no short stops."""
    copy: Any = deepcopy(line)._replace(stops=line.stops[:0].copy())
    parameters = copy.parameters
    for records, names in (
        (parameters, ("cycle", "pace", "best_cycle", "work", "value")),
        (copy.tasks, ("time", "away_time")),
        (copy.stations, ("home_load",)),
        (copy.models, ("value",)),
    ):
        set_fields(records, **{name: records[name] * lot for name in names})
    copy.work_by[:] *= lot
    copy.buffers["places"] = np.rint(copy.buffers["places"] / lot)
    copy.practice["parts"] /= lot

    # The batch is rounded to whole lots, so set-ups are scaled to take as long for each part.
    lots_per_batch = max(1, round(parameters["batch"] / lot))
    copy.setups[:] = np.rint(copy.setups * lots_per_batch * lot / parameters["batch"])
    set_fields(parameters, batch=lots_per_batch)

    order_gap = parameters["order_gap"]["mean"] * lot
    set_fields(parameters["order_gap"], kind=CONSTANT, mean=order_gap, scale=order_gap)
    backlog = -(-parameters["backlog"] // lot)  # rounded up
    set_fields(parameters, lot=lot, backlog=backlog, pallets=NO_LIMIT, scrap_interrupted=False)
    set_fields(copy.stations["task_time"], kind=CONSTANT)
    set_fields(copy.machines, first_stop=0, end_stop=0, stops_while_idle=False)
    set_fields(copy.components, **dict.fromkeys(REMINDERS, NEVER))
    return copy


def _stretch_times(line: Any, station_stretch: Array) -> None:
    """Lengthen each station's operations by its factor, in place.

    Every time on a wear clock that runs during operations is lengthened alike, so that a part
    causes as much wear as before.
    """
    line.stations["task_time"]["scale"] = station_stretch
    components = line.components
    stretch = np.where(components["calendar"], 1, station_stretch[components["station"]])
    components["stretch"] = stretch
    for wear in (components, components["actual"]):
        set_fields(wear, life=wear["life"] * stretch, scale=wear["scale"] * stretch)
        set_fields(wear, shock=wear["shock"] / stretch, stays=wear["stays"] * stretch[:, None])
        set_fields(wear, random_rate=wear["random_rate"] / stretch)
    for name in ("tick", "sense_every"):
        components[name] = np.rint(components[name] * stretch)
    job_stretch = stretch[line.jobs["component"]]
    for fault in (line.jobs["fault"], line.jobs["actual_fault"]):
        fault["life"] *= job_stretch
    line.practice["after"] *= job_stretch[line.practice["job"]]


def _output_without_wear(line: LineArrays) -> float:
    """Return the real parts made in a quantum with no wear, no closed hours and ample orders.

    The result is simulated once, and then cached on disk.
    """
    ideal: Any = deepcopy(line)._replace(
        segments=line.segments[:1].copy(), practice=line.practice[:0].copy()
    )
    components = ideal.components
    set_fields(components, wears=False, weibull=False, hidden=False, **dict.fromkeys(ALARMS, NEVER))
    for unused in (components["actual"], ideal.jobs, ideal.spares, ideal.segments):
        unused[...] = 0  # so that lines which differ only in these share one entry in the cache
    set_fields(components, life=0, scale=0, shock=0, sensor_noise=0, stays=0, spare=NONE)
    set_fields(components, random_rate=0, repair_restores=1)
    set_fields(components, counts_from_service=False, is_fitted=False)
    set_fields(components["actual"], levels=1)
    set_fields(ideal.machines, long_setup=NEVER)
    set_fields(ideal.segments, open=True, length=NEVER)
    set_fields(ideal.parameters, period=NEVER, pace=0, crews=0, has_hidden=False)
    set_fields(ideal.parameters, review_interval=LONGEST)
    ideal.parameters["order_gap"]["mean"] = 0
    cache_key = [digest_of(ideal), source_digest(*SIMULATOR_SOURCES)]
    return cached("output", cache_key, lambda: _simulated_output(ideal))


def _simulated_output(line: LineArrays) -> float:
    """Return the real parts, good or spoiled, that one replication makes in a quantum once warm."""
    parameters = line.parameters
    engine = FastEngine(line, 1)
    engine.reset(keys_for(0, Use.TUNING, range(1)))
    horizon = CALIBRATION_OPERATIONS / len(line.stations) / parameters.lot * parameters.cycle

    def made_by(time: float) -> int:
        engine.stop_at(time * parameters.quantum)
        while engine.at_decision().any():
            engine.advance(np.array([KEEP]))
        ledger = engine.batch.floor["ledger"][0]
        return int(ledger["good"] + ledger["spoiled"])

    made_in_warmup = made_by(horizon / 5)
    made_in_horizon = made_by(horizon * 1.2) - made_in_warmup
    return float(max(1, made_in_horizon) * parameters.lot / horizon)
