"""What a list goes by, whatever the day: the policy's limits and conditions, and the prices."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from assembly_sim.model.activities import INSPECTION, OVERHAUL, SERVICE
from assembly_sim.model.equipment import first_of_types
from assembly_sim.model.hours import DAY
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion
from assembly_sim.operations.work_orders.diary import Diary
from assembly_sim.operations.work_orders.limits import Limit, limits_of, wear_until
from assembly_sim.operations.work_orders.outlook import Outlook
from assembly_sim.operations.work_orders.tariff import Tariff
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.rule import OCCASIONS, OFF, Rule

ROUTINE = DAY / 2
"""A job that comes more often has an interval in place of dates. So has all on a component whose
life is under twice as long."""
GLANCE = 15
"""Minutes between two looks at the list, if nothing happens."""


class Planning:
    """Dates are the cheapest if the list goes `by_prices`, and else those of the rule.

    The line is on its weekly pattern.
    """

    def __init__(self, spec: Line, line: LineArrays, rule: Rule, by_prices: bool) -> None:
        self.spec, self.rule, self.minute = spec, rule, conversion("min", spec.time_unit)
        self.tariff, limits = Tariff(line, rule, self.minute), limits_of(line, rule)
        self.line, self.by_prices = line, by_prices and self.tariff.is_priceable
        self.deadlines = [
            [limit for limit in own if self._is_deadline(c, limit)] for c, own in enumerate(limits)
        ]
        """For each component, the binding limits that get dates. `limits` has all the others."""
        self.limits = [
            [limit for limit in own if limit not in deadlines]
            for own, deadlines in zip(limits, self.deadlines, strict=True)
        ]
        self.routines = {
            k
            for k, c in enumerate(first_of_types(line))
            if self._minutes(c, line.components["life"][c] * line.parameters.quantum) < 2 * ROUTINE
            or any(self.interval(c, one) < ROUTINE for one in self._planned(c))
        }
        """The types of component that get no dates."""
        self._outlooks: dict[tuple[int, object], Outlook] = {}

    def _is_deadline(self, c: int, limit: Limit) -> bool:
        """Return whether a limit binds, and is neither a reading nor as short as a routine."""
        is_routine = limit.occasion == "due" and self.interval(c, limit) < ROUTINE
        return limit.binds and limit.measure != "level" and not is_routine

    def is_priced(self, c: int) -> bool:
        """Return whether a component's dates are the cheapest, and not those of a rule."""
        return self.by_prices and not self.rule.keeps_practice(self.line.components["type"][c])

    def requires(self, j: int) -> bool:
        """Return whether job j is required, or is an overhaul in place of a required service."""
        required = self.line.practice["job"][self.line.practice["required"]]
        service = self.line.components["service"][self.line.jobs["component"][j]]
        return bool(
            j in required or (self.line.jobs["kind"][j] == OVERHAUL and service in required)
        )

    def outlook(self, k: int, diary: Diary) -> Outlook:
        """Lists that begin at the same point of one calendar share it."""
        point = diary.now % diary.line.parameters.period if len(diary.line.segments) > 1 else 0
        key = k, (point, diary.length, diary.line.segments["length"].tobytes())
        if key not in self._outlooks:
            self._outlooks[key] = Outlook(self.tariff, diary, k)
        return self._outlooks[key]

    def _planned(self, c: int) -> list[Limit]:
        own = (one for one in self.limits[c] if one.occasion == "due")
        return [one for one in own if one.kind != INSPECTION or not self.is_priced(c)]

    def _minutes(self, c: int, wear: float) -> float:
        parameters, tariff = self.line.components[:][c], self.tariff
        share = tariff.running.wear_shares[parameters["type"]] * tariff.ring.open_share
        return float(wear / self.minute / (1 if parameters["calendar"] else share))

    def interval(self, c: int, limit: Limit) -> float:
        """The mean minutes from one job to the next, or NEVER if that goes by readings."""
        if limit.measure in ("interval", "every"):
            return limit.value / self.minute
        return self._minutes(c, wear_until(self.line, c, limit))

    def is_read(self, c: int) -> bool:
        """Whether the plant learns its level as it goes."""
        parameters = self.line.components[:][c]
        sensed = (
            parameters["sense_every"] < NEVER or self.line.jobs["offered"][parameters["inspection"]]
        )
        return not parameters["weibull"] and bool(sensed or not parameters["hidden"])

    def conditions(self, c: int, inspects: bool = False) -> tuple[Limit, ...]:
        """For each occasion the policy's lowest reading, if it is below that for any time."""
        lowest: dict[tuple[str, int | None], Limit] = {}
        limits, is_routine = self.limits[c], self.line.components["type"][c] in self.routines
        if inspects and self.is_priced(c) and not is_routine:
            limits = [limit for limit in limits if limit.binds]
        for one in sorted(limits, key=lambda one: one.value):
            if one.measure in ("level", "doubt") and (one.kind == INSPECTION) == inspects:
                lowest.setdefault((one.occasion, one.kind or SERVICE), one)
        at_once = min(
            (one.value for one in lowest.values() if one.occasion == "due"), default=NEVER
        )
        return tuple(one for one in lowest.values() if one.occasion == "due" or one.value < at_once)

    def at_once(self, c: int) -> float:
        """The reading from which a component's condition takes the place of any date."""
        own = (one.value for one in self.conditions(c) if one.occasion == "due")
        return min(own, default=NEVER) if self.is_read(c) else NEVER

    def undated(self, line: LineArrays) -> tuple[LineArrays, Rule]:
        """A line and a rule that do only the repairs, the conditions and the routines."""
        line, rule = deepcopy(line), as_planner(self.rule)
        line.parameters.review_interval = min(
            line.parameters.review_interval, round(GLANCE * self.minute / line.parameters.quantum)
        )
        dated = ~np.isin(line.components["type"], list(self.routines))
        habits, aged = line.practice[:], line.components["weibull"] & dated
        for habit in habits:
            c, kind = line.jobs["component"][habit["job"]], line.jobs["kind"][habit["job"]]
            binding = [limit for limit in self.limits[c] if limit.binds and limit.kind == kind]
            is_routine = not dated[c] or any(limit.measure != "level" for limit in binding)
            if not is_routine or any(limit.kind == kind for limit in self.deadlines[c]):
                habit["every"] = habit["after"] = habit["parts"] = NEVER
        habits["level"][aged[line.jobs["component"][habits["job"]]]] = OFF
        dated, aged = dated[first_of_types(line)], aged[first_of_types(line)]
        cleared = (
            (OCCASIONS, aged, None),
            (("levels", "early_levels", "group_levels", "queue_levels"), aged, OFF),
            (("ages", "intervals", "inspect_every"), dated, None),
            (("inspect_doubt",), dated & self.by_prices, None),
        )
        fields: Any = {
            name: tuple(off if mark else one for one, mark in zip(own, marks, strict=True))
            for names, marks, off in cleared
            for name in names
            if (own := getattr(rule, name))
        }
        return line, replace(rule, **fields)
