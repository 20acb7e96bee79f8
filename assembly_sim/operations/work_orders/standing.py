"""Where a component stands today, and after each job that the list gives it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from assembly_sim.model.activities import INSPECTION, OVERHAUL, REPAIR, SERVICE
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import MAX_AGED_RATE
from assembly_sim.operations.work_orders.diary import Diary
from assembly_sim.policies.prices.beliefs import nearest_cells
from assembly_sim.policies.prices.chains import WearChain
from assembly_sim.sim.core.decisions.known import KnownState

SURE = 0.8
"""A job that waits on a reading gets a date if it is so likely to be wanted then."""


@dataclass(frozen=True)
class Standing:
    """At a `minute`, if it has not failed. Times on the wear clock are in the line's time unit."""

    c: int
    minute: int
    age: float
    services: int
    level: float
    """The one that it has surely reached or, if its wear is hidden, the expected one."""
    chances: Array | None
    """Of each state of its chain, if it has levels and a chain."""
    run: tuple[float, float]
    """Since its last job, and since that or its last inspection; and likewise:"""
    parts: tuple[float, float]
    renewed: float
    """The minute at which its last job ended."""
    begun: dict[int, float]
    """By kind, the minute at which its last planned job began."""
    run_since_service: float
    last_job: int
    """The row of its last job or inspection, which may have planted a fault."""

    @classmethod
    def today(
        cls,
        diary: Diary,
        known: KnownState,
        c: int,
        chain: WearChain | None,
        doubt: Sequence[float] | None,
    ) -> Self:
        """`doubt` has the chance of each level, where that could be read but is not known."""
        own, parameters, quantum = (
            known.components[c],
            diary.components[c],
            diary.line.parameters.quantum,
        )
        level = own.expected if parameters["hidden"] else own.level
        if doubt:
            level = int((np.cumsum(doubt)[:-1] <= 1 - SURE).sum())
        chances = None
        if chain and not parameters["weibull"]:
            count, chances = len(chain.readings), np.zeros(len(chain.cells))
            across = own.doubt if parameters["hidden"] else own.services
            column = min(chain.columns - 1, round(across / chain.column_step))
            if doubt:
                chances[column * count :][:count] = doubt
            else:
                worn = own.level_at_failure if own.level == parameters["levels"] else level
                cell = column * count + abs(chain.readings - worn).argmin()
                chances[nearest_cells(chain.cells, chain.columns, count)[cell]] = 1
        begun = {SERVICE: own.serviced, OVERHAUL: own.overhauled, INSPECTION: own.inspected}
        return cls(
            c=c,
            minute=0,
            age=own.effective_age * quantum,
            services=own.services,
            level=level,
            chances=chances,
            run=(own.run_time * quantum, own.since_look * quantum),
            parts=(own.parts, own.parts_since_look),
            renewed=(known.reached[c][0] - diary.now) / diary.minute,
            begun={kind: (time - diary.now) / diary.minute for kind, time in begun.items()},
            run_since_service=max(own.run_since_service, own.run_time) * quantum,
            last_job=own.last_job,
        )

    def counted_age(self, diary: Diary) -> float:
        """Return the age by which a rule times its jobs, which only a sure renewal puts back."""
        counts_from_service = diary.components["counts_from_service"][self.c]
        return max(self.age, self.run_since_service) if counts_from_service else self.age

    def last_begun(self, diary: Diary, kind: int | None) -> float:
        """Return the minute at which its last job of this kind began, or else that of time 0."""
        begun = self.begun[kind or SERVICE]
        return begun if begun > -NEVER else -diary.now / diary.minute

    def pace(self, diary: Diary) -> float:
        """How much faster it ages than when new."""
        return float(
            min(MAX_AGED_RATE, diary.components["aging"][self.c] ** min(self.services, 200))
        )

    def after(
        self, diary: Diary, j: int, span: tuple[int, int], wear: float, chances: Array | None
    ) -> Self:
        """Job j in these minutes, once it has worn for so long. `chances` are those it leaves."""
        kind, parameters = diary.jobs["kind"][j], diary.components[self.c]
        age, begun = self.age + wear * self.pace(diary), self.begun | {kind: span[0]}
        load = (
            diary.line.stations["home_load"][parameters["station"]] * diary.line.parameters.quantum
        )
        parts = self.parts[0] + wear / (load or np.inf)
        moved = replace(self, minute=span[1], chances=chances, begun=begun, level=0, last_job=j)
        moved = replace(moved, run_since_service=self.run_since_service + wear)
        if kind == INSPECTION:
            return replace(moved, age=age, run=(self.run[0] + wear, 0), parts=(parts, 0))
        mended = replace(moved, age=0.0, services=0, run=(0, 0), parts=(0, 0), renewed=span[1])
        if kind == REPAIR and parameters["repair_restores"] < 1:
            age *= 1 - parameters["repair_restores"]
            return replace(mended, age=age, services=self.services, parts=(parts, 0))
        if kind == REPAIR:
            return mended
        if kind == SERVICE:
            age *= 1 - parameters["restores"]
            mended = replace(mended, age=age, services=self.services + 1)
        return replace(mended, run_since_service=0.0, begun=begun | {SERVICE: span[0]})
