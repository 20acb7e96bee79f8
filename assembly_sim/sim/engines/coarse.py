"""The coarse line, on which rules are tuned and agents trained where lives are very long.

A lot of many parts goes as one, in a steady time that takes in short stops, pallets and the
scatter of times, and makes as much as the real line. Wear, jobs and the calendar are the real
line's. What happens within a few lots is not, so nothing that is found here may look at buffers.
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

COARSE_FROM = 12_000
"""Cycles in the longest life."""
LIFE_A_SQUARED_LOT = 300
"""In cycles. Lots grow with the root of the life, so that both their error and the work do."""
CALIBRATION_OPERATIONS = 1e6
SIMULATOR = ("model/*.py", "sim/**/*.py")
"""The source files on which a simulated result depends."""


def is_coarse(line: LineArrays) -> bool:
    """Return whether this is a coarse line, on which a lot of parts moves as one."""
    return bool(line.parameters.lot > 1)


def has_coarse_form(line: LineArrays) -> bool:
    """Return whether tuning and training run on a coarse line, which may be this very one."""
    return is_coarse(line) or lot_for(line) > 1


def lot_for(line: LineArrays) -> int:
    """Return the parts in a lot that suits the line's lives. It is 1 unless they are very long."""
    life = life_in_cycles(line)
    return round(math.sqrt(life / LIFE_A_SQUARED_LOT)) if life > COARSE_FROM else 1


def coarse(line: LineArrays, lot: int | None = None) -> LineArrays:
    """By default in lots that suit the line, which for most is the line itself."""
    lot = lot or lot_for(line)
    if lot == 1 or is_coarse(line):
        return line
    rough = _in_lots(line, lot)
    stretch = 1 + stopped_shares(line)
    rough.stations["task_time"]["scale"] = stretch
    _stretch(rough, stretch * _output(rough) / _output(line))
    return rough


def _in_lots(line: LineArrays, lot: int) -> Any:
    rough: Any = deepcopy(line)._replace(stops=line.stops[:0].copy())
    parameters = rough.parameters
    for records, names in (
        (parameters, ("cycle", "pace", "best_cycle", "work", "value")),
        (rough.tasks, ("time", "away_time")),
        (rough.stations, ("home_load",)),
        (rough.models, ("value",)),
    ):
        set_fields(records, **{name: records[name] * lot for name in names})
    rough.work_by[:] *= lot
    rough.buffers["places"] = np.rint(rough.buffers["places"] / lot)
    rough.practice["parts"] /= lot
    lots = max(1, round(parameters["batch"] / lot))
    rough.setups[:] = np.rint(rough.setups * lots * lot / parameters["batch"])  # as long for a part
    set_fields(parameters, batch=lots)
    gap = parameters["order_gap"]["mean"] * lot
    set_fields(parameters["order_gap"], kind=CONSTANT, mean=gap, scale=gap)
    set_fields(parameters, lot=lot, backlog=-(-parameters["backlog"] // lot), pallets=NO_LIMIT)
    set_fields(parameters, scrap_interrupted=False)
    set_fields(rough.stations["task_time"], kind=CONSTANT)
    set_fields(rough.machines, first_stop=0, end_stop=0, stops_while_idle=False)
    set_fields(rough.components, **dict.fromkeys(REMINDERS, NEVER))
    return rough


def _stretch(rough: Any, stretch: Array) -> None:
    """Operations take so much longer, and so does wear that runs during them."""
    rough.stations["task_time"]["scale"] = stretch
    components = rough.components
    own = np.where(components["calendar"], 1, stretch[components["station"]])
    components["stretch"] = own
    for life in (components, components["actual"]):
        set_fields(life, life=life["life"] * own, scale=life["scale"] * own)
        set_fields(life, shock=life["shock"] / own, stays=life["stays"] * own[:, None])
        set_fields(life, random_rate=life["random_rate"] / own)
    for fault in (rough.jobs["fault"], rough.jobs["actual_fault"]):
        fault["life"] *= own[rough.jobs["component"]]
    set_fields(
        components, **{name: np.rint(components[name] * own) for name in ("tick", "sense_every")}
    )
    rough.practice["after"] *= own[rough.jobs["component"][rough.practice["job"]]]


def _output(line: LineArrays) -> float:
    """The real parts a quantum when nothing wears, and the line is open and has orders."""
    free: Any = deepcopy(line)._replace(
        segments=line.segments[:1].copy(), practice=line.practice[:0].copy()
    )
    set_fields(
        free.components, wears=False, weibull=False, hidden=False, **dict.fromkeys(ALARMS, NEVER)
    )
    for unused in (free.components["actual"], free.jobs, free.spares, free.segments):
        unused[...] = 0  # so that lines which differ only in these share one entry in the cache
    set_fields(free.components, life=0, scale=0, shock=0, sensor_noise=0, stays=0, spare=NONE)
    set_fields(free.components, random_rate=0, repair_restores=1)
    set_fields(free.components, counts_from_service=False, is_fitted=False)
    set_fields(free.components["actual"], levels=1)
    set_fields(free.machines, long_setup=NEVER)
    set_fields(free.segments, open=True, length=NEVER)
    set_fields(free.parameters, period=NEVER, pace=0, crews=0, has_hidden=False)
    set_fields(free.parameters, review_interval=LONGEST)
    free.parameters["order_gap"]["mean"] = 0
    return cached("output", [digest_of(free), source_digest(*SIMULATOR)], lambda: _rate_of(free))


def _rate_of(free: LineArrays) -> float:
    engine = FastEngine(free, 1)
    engine.reset(keys_for(0, Use.TUNING, range(1)))
    span = CALIBRATION_OPERATIONS / len(free.stations) / free.parameters.lot * free.parameters.cycle
    made = []
    for time in (span / 5, span * 1.2):
        engine.stop_at(time * free.parameters.quantum)
        while engine.at_decision().any():
            engine.advance(np.array([KEEP]))
        ledger = engine.batch.floor["ledger"][0]
        made.append(int(ledger["good"] + ledger["spoiled"]))
    return float(max(1, made[1] - made[0]) * free.parameters.lot / span)
