"""The solver's policy for the engines."""

import math

import numpy as np

from assembly_sim.model.actions import KEEP, WAIT
from assembly_sim.model.activities import OVERHAUL, REPAIR, SERVICE, WAITING
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Station
from assembly_sim.policies.exact import chain
from assembly_sim.policies.exact.iteration import Solution
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.sim.engines.worn_start import WearLimits

LOOKS_A_CYCLE = 8
"""The solver may act after every event. So many decisions come close to that."""
MODES = {
    WAITING: chain.FAILED,
    SERVICE: chain.SERVICE,
    REPAIR: chain.REPAIR,
    OVERHAUL: chain.OVERHAUL,
}
JOBS = {chain.SERVICE: "service", chain.REPAIR: "repair", chain.OVERHAUL: "overhaul"}


class OptimalPolicy(Policy):
    """It takes each part for sound, since that is hidden, and for begun at the present level."""

    def __init__(self, spec: Line, line: LineArrays, solution: Solution, like: Policy) -> None:
        """`like` tells how worn a start should be."""
        self.model, self.solution, self.like = chain.LineChain(spec), solution, like
        self.repairing = RulePolicy(line, Rule())
        self.found: dict[bytes, int] = {}

    def wear_limits(self, line: LineArrays) -> WearLimits:
        return self.like.wear_limits(line)

    def plans(self, engine: Engine) -> Array:
        return np.full(engine.count, KEEP)

    def jobs(self, engine: Engine) -> Array:
        known = engine.known()
        fields = known.machines["activity"], known.components["level"], known.machines["content"]
        rows = np.stack([*fields, known.buffers["parts"]], axis=2).astype(np.int16)
        jobs = self.repairing.jobs(engine)
        for i in np.flatnonzero(known.floor["free_crews"]).tolist():
            if (key := rows[i].tobytes()) not in self.found:
                self.found[key] = self._job(engine.line, rows[i].tolist())
            jobs[i] = self.found[key] or jobs[i]
        return jobs

    def _job(self, line: LineArrays, rows: list[list[int]]) -> int:
        cells = self.model.moved(tuple(map(self._cell, self.model.stations, rows)))
        pairs = enumerate(zip(cells, self.solution.policy.get(cells, cells), strict=True))
        begun = (
            line.components[JOBS[new.mode]][s] for s, (old, new) in pairs if old.mode != new.mode
        )
        return int(next(begun, WAIT))

    @staticmethod
    def _cell(station: Station, row: list[int]) -> chain.Cell:
        """The solver gives a station that is down the level that its job will leave."""
        activity, level, part, waiting = row
        mode = MODES.get(activity, chain.UP)
        slowed_by = level if part == chain.BUSY and chain.remembers_level(station) else 0
        if mode != chain.UP:
            kept = (
                1 - station.preventive.restores
                if mode == chain.SERVICE and station.preventive
                else 0
            )
            slowed_by = min(slowed_by, station.wear.levels - 1 if station.wear else 0)
            level = math.floor(level * kept + 1e-9)
        return chain.Cell(mode, level, part, False, slowed_by, (False,) * waiting)
