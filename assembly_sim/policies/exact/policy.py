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

DECISIONS_A_CYCLE = 8
"""The decisions in each cycle that come close to the solver's, which follow every event."""
MODES = {
    WAITING: chain.FAILED,
    SERVICE: chain.SERVICE,
    REPAIR: chain.REPAIR,
    OVERHAUL: chain.OVERHAUL,
}
"""The solver's mode for each activity of a machine that is down."""
JOBS = {chain.SERVICE: "service", chain.REPAIR: "repair", chain.OVERHAUL: "overhaul"}


class OptimalPolicy(Policy):
    """An OptimalPolicy follows the solver's policy in an engine.

    It takes each part for sound, since that is hidden, and for begun at the present level. A worn
    start is as worn as it would be under the policy `like`.
    """

    def __init__(self, spec: Line, line: LineArrays, solution: Solution, like: Policy) -> None:
        self.line_chain = chain.LineChain(spec)
        self.solution = solution
        self.like = like
        self.run_to_failure = RulePolicy(line, Rule())
        self._cached_jobs: dict[bytes, int] = {}

    def wear_limits(self, line: LineArrays) -> WearLimits:
        return self.like.wear_limits(line)

    def plans(self, engine: Engine) -> Array:
        return np.full(engine.count, KEEP)

    def jobs(self, engine: Engine) -> Array:
        known = engine.known()
        fields = known.machines["activity"], known.components["level"], known.machines["content"]
        rows = np.stack([*fields, known.buffers["parts"]], axis=2).astype(np.int16)
        jobs = self.run_to_failure.jobs(engine)  # the solution lists only planned choices
        for i in np.flatnonzero(known.floor["free_crews"]).tolist():
            if (key := rows[i].tobytes()) not in self._cached_jobs:
                self._cached_jobs[key] = self._first_job(engine.line, rows[i].tolist())
            jobs[i] = self._cached_jobs[key] or jobs[i]
        return jobs

    def _first_job(self, line: LineArrays, rows: list[list[int]]) -> int:
        """Return the first job that the solution starts, given a row for each station; or WAIT."""
        cells = self.line_chain.move_parts(tuple(map(self._cell, self.line_chain.stations, rows)))
        chosen = self.solution.policy.get(cells, cells)
        for s, (old, new) in enumerate(zip(cells, chosen, strict=True)):
            if old.mode != new.mode:
                return int(line.components[JOBS[new.mode]][s])
        return WAIT

    @staticmethod
    def _cell(station: Station, row: list[int]) -> chain.Cell:
        """Return the solver's cell for a station's activity, level, part and buffered parts."""
        activity, level, part, buffered = row
        mode = MODES.get(activity, chain.UP)
        slowed_by = level if part == chain.BUSY and chain.remembers_level(station) else 0
        if mode != chain.UP:
            slowed_by = min(slowed_by, station.wear.levels - 1 if station.wear else 0)
            # The solver gives a station that is down the level that its job will leave.
            service = station.preventive if mode == chain.SERVICE else None
            level = math.floor(level * (1 - service.restores) + 1e-9) if service else 0
        return chain.Cell(mode, level, part, False, slowed_by, (False,) * buffered)
