"""What a list goes by, whatever the day: the policy's limits and conditions, and the prices.

A rule and today's practice say in many ways when a job is due. Here they all become `Limit`s, of
which some bind as deadlines, some can be foreseen and get dates, and some stay conditions.
"""

import math
from collections.abc import Iterator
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
from assembly_sim.operations.work_orders.costs import CostTable, ValueFunction
from assembly_sim.operations.work_orders.problem import ComponentState, Limit
from assembly_sim.operations.work_orders.resources import ResourceCalendar
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.policy import component_rules, stretches_of
from assembly_sim.policies.rules.rule import OCCASIONS, OFF, Rule
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY

FREQUENT = DAY / 2
"""A job that comes more often gets an interval in place of dates. So does every job on a component
whose life is under twice as long."""
GLANCE = 15
"""The minutes between two looks at the list, if nothing happens."""
LEAST_SHARE = 0.5
"""The prices date no job before this share of the lowest wear at which the rule would do it."""


class ListPolicy:
    """A list policy is a rule as the list follows it, on a line with its weekly pattern.

    If the list goes `by_prices`, its dates are the cheapest. Otherwise they are the rule's.
    """

    def __init__(self, spec: Line, line: LineArrays, rule: Rule, by_prices: bool) -> None:
        """Price the line's jobs, and sort the rule's limits into deadlines and others."""
        self.spec, self.line, self.rule = spec, line, rule
        self.components = line.components[:]
        self.minute = conversion("min", spec.time_unit)
        self.cost_table = CostTable(line, rule, self.minute)
        self.by_prices = by_prices and self.cost_table.is_priceable
        self.deadlines: list[list[Limit]] = []
        """Each component's binding limits that get dates."""
        self.limits: list[list[Limit]] = []
        """Each component's other limits."""
        for c, limits in enumerate(_limits_of(line, rule)):
            self.deadlines.append([limit for limit in limits if self._is_deadline(c, limit)])
            self.limits.append([limit for limit in limits if limit not in self.deadlines[c]])
        self.frequent_types = {k for k, c in enumerate(first_of_types(line)) if self._is_brief(c)}
        """The types of component whose jobs are too frequent for dates."""
        self._value_functions: dict[tuple[object, ...], ValueFunction] = {}

    def _is_deadline(self, c: int, limit: Limit) -> bool:
        """Return whether a limit binds, and is neither a reading nor too frequent for dates."""
        is_frequent = limit.occasion == "due" and self.interval(c, limit) < FREQUENT
        return limit.binds and limit.measure != "level" and not is_frequent

    def _is_brief(self, c: int) -> bool:
        """Return whether a component's life, or the time between its jobs, is too short to date."""
        life = self.components["life"][c] * self.line.parameters.quantum
        return self.minutes_to_wear(c, life) < 2 * FREQUENT or any(
            self.interval(c, limit) < FREQUENT
            for limit in self.limits[c]
            if limit.occasion == "due" and not (limit.kind == INSPECTION and self.is_priced(c))
        )

    def is_frequent(self, c: int) -> bool:
        """Return whether a component's jobs get an interval in place of dates."""
        return self.components["type"][c] in self.frequent_types

    def is_priced(self, c: int) -> bool:
        """Return whether a component's dates are the cheapest, and not those of a rule."""
        return self.by_prices and not self.rule.keeps_practice(self.components["type"][c])

    def is_read(self, c: int) -> bool:
        """Return whether the plant learns a component's level as it goes."""
        parameters = self.components[c]
        is_inspected = self.line.jobs["offered"][parameters["inspection"]]
        is_seen = is_inspected or parameters["sense_every"] < NEVER or not parameters["hidden"]
        return bool(is_seen and not parameters["weibull"])

    def requires(self, j: int) -> bool:
        """Return whether job j is required, or is an overhaul in place of a required service."""
        required = self.line.practice["job"][self.line.practice["required"]]
        service = self.components["service"][self.line.jobs["component"][j]]
        is_overhaul = self.line.jobs["kind"][j] == OVERHAUL
        return bool(j in required or (is_overhaul and service in required))

    def value_function(self, c: int, calendar: ResourceCalendar) -> ValueFunction | None:
        """Return the value function of a component's type, or None if its dates have no costs.

        Lists that begin at the same point of one calendar share it.
        """
        k, line = self.components["type"][c], calendar.line
        if not self.cost_table.is_priceable or self.is_frequent(c):
            return None
        if not self.cost_table.valuer(k).jobs:
            return None
        point = calendar.now % line.parameters.period if len(line.segments) > 1 else 0
        key = k, point, calendar.length, line.segments["length"].tobytes()
        if key not in self._value_functions:
            self._value_functions[key] = ValueFunction(self.cost_table, calendar, k)
        return self._value_functions[key]

    def job_for(self, state: ComponentState, limit: Limit) -> int:
        """Return the job that a limit calls for, on a component in this state."""
        parameters, offered = state.parameters, self.line.jobs["offered"]
        if limit.kind:
            names = {SERVICE: "service", OVERHAUL: "overhaul", INSPECTION: "inspection"}
            return int(parameters[names[limit.kind]])
        most = self.rule.overhaul_after[parameters["type"]] if self.rule.overhaul_after else OFF
        overhauls = state.services >= most or not offered[parameters["service"]]
        return int(
            parameters["overhaul" if overhauls and offered[parameters["overhaul"]] else "service"]
        )

    def wear_until(self, c: int, limit: Limit) -> float:
        """Return the time on the wear clock from new to a limit of age, run or parts, or NEVER."""
        per_unit = {"age": 1, "run": 1, "parts": self.time_per_part(c)}.get(limit.measure, 0)
        return limit.value * per_unit or NEVER

    def time_per_part(self, c: int) -> float:
        """Return the time for which a component works on one part."""
        load = self.line.stations["home_load"][self.components["station"][c]]
        return float(load * self.line.parameters.quantum)

    def least_wear(self, c: int) -> float:
        """Return the wear from new before which the prices may date no service or overhaul.

        The prices alone would repeat a job that costs next to nothing without end.
        """
        parameters = self.components[c]
        per_level = parameters["life"] * self.line.parameters.quantum / parameters["levels"]
        wears = [
            limit.value * per_level if limit.measure == "level" else self.wear_until(c, limit)
            for limit in self.limits[c]
            if limit.kind != INSPECTION
        ]
        return LEAST_SHARE * min((wear for wear in wears if wear < NEVER), default=0)

    def minutes_to_wear(self, c: int, wear: float) -> float:
        """Return the mean minutes in which so much time passes on a component's wear clock."""
        parameters, table = self.components[c], self.cost_table
        share = table.wear_shares[parameters["type"]] * table.ring.open_share
        return float(wear / self.minute / (1 if parameters["calendar"] else share))

    def interval(self, c: int, limit: Limit) -> float:
        """Return the mean minutes from one job to the next, or NEVER if that goes by readings."""
        if limit.measure in ("interval", "every"):
            return limit.value / self.minute
        return self.minutes_to_wear(c, self.wear_until(c, limit))

    def conditions(self, c: int, inspects: bool = False) -> tuple[Limit, ...]:
        """Return the lowest reading for each occasion, where that is below the one for any time."""
        limits = self.limits[c]
        if inspects and self.is_priced(c) and not self.is_frequent(c):
            limits = [limit for limit in limits if limit.binds]
        lowest: dict[tuple[str, int], Limit] = {}
        for limit in sorted(limits, key=lambda limit: limit.value):
            if limit.measure in ("level", "doubt") and (limit.kind == INSPECTION) == inspects:
                lowest.setdefault((limit.occasion, limit.kind or SERVICE), limit)
        at_once = _lowest_at_any_time(list(lowest.values()))
        return tuple(
            limit for limit in lowest.values() if limit.occasion == "due" or limit.value < at_once
        )

    def reading_for_job_at_once(self, c: int) -> float:
        """Return the reading from which a component's condition takes the place of any date."""
        return _lowest_at_any_time(list(self.conditions(c))) if self.is_read(c) else NEVER

    def without_dated_jobs(self, line: LineArrays) -> tuple[LineArrays, Rule]:
        """Return a line and a rule that do only the repairs, conditions and frequent jobs."""
        line, rule = deepcopy(line), as_planner(self.rule)
        glance = round(GLANCE * self.minute / line.parameters.quantum)
        line.parameters.review_interval = min(line.parameters.review_interval, glance)
        is_dated = ~np.isin(line.components["type"], list(self.frequent_types))
        is_aged = line.components["weibull"] & is_dated
        for entry in line.practice[:]:
            c, kind = line.jobs["component"][entry["job"]], line.jobs["kind"][entry["job"]]
            binding = [limit for limit in self.limits[c] if limit.binds and limit.kind == kind]
            is_frequent = not is_dated[c] or any(limit.measure != "level" for limit in binding)
            if not is_frequent or any(limit.kind == kind for limit in self.deadlines[c]):
                entry["every"] = entry["after"] = entry["parts"] = NEVER
            if is_aged[c]:
                entry["level"] = OFF

        dated_types, aged_types = is_dated[first_of_types(line)], is_aged[first_of_types(line)]
        switched_off = (
            (OCCASIONS, aged_types, None),
            (("levels", "early_levels", "group_levels", "queue_levels"), aged_types, OFF),
            (("ages", "intervals", "inspect_every"), dated_types, None),
            (("inspect_doubt",), dated_types & self.by_prices, None),
        )
        fields: dict[str, Any] = {}
        for names, types, off in switched_off:
            for name in names:
                if values := getattr(rule, name):
                    pairs = zip(values, types, strict=True)
                    fields[name] = tuple(off if is_off else value for value, is_off in pairs)
        return line, replace(rule, **fields)


def _lowest_at_any_time(limits: list[Limit]) -> float:
    """Return the lowest value among the limits that wait for no occasion, or NEVER."""
    return min((limit.value for limit in limits if limit.occasion == "due"), default=NEVER)


def _limits_of(line: LineArrays, rule: Rule) -> Iterator[list[Limit]]:
    """Yield each component's limits: the rule's own, and those of the practice that bind it."""
    records, stretches = component_rules(line, as_planner(rule)), stretches_of(line, rule)
    offered = line.jobs["offered"]
    for c, parameters in enumerate(line.components[:]):
        limits = [] if stretches[c] == AS_TODAY else list(_rules_limits(line, c, records[c]))
        limits += _practice_limits(line, c, float(stretches[c]))
        can_mend = offered[parameters["service"]] or offered[parameters["overhaul"]]
        yield [
            _level_as_age(line, parameters, limit)
            for limit in limits
            if limit.value < (parameters["levels"] if limit.measure == "level" else NEVER)
            and (offered[parameters["inspection"]] if limit.kind == INSPECTION else can_mend)
        ]


def _practice_limits(line: LineArrays, c: int, most: float) -> Iterator[Limit]:
    """Yield the limits of the practice at `most` times today's, or as they are if required."""
    quantum = line.parameters.quantum
    for entry in line.practice[line.jobs["component"][line.practice["job"]] == c]:
        stretch = AS_TODAY if entry["required"] else most
        if stretch == NEVER:
            continue
        occasion = "in_window" if entry["in_window"] else "due"
        terms = occasion, int(line.jobs["kind"][entry["job"]]), bool(entry["required"]), stretch
        yield Limit("every", entry["every"] * stretch * quantum, *terms)
        yield Limit("run", entry["after"] * stretch * quantum, *terms)
        yield Limit("parts", entry["parts"] * stretch, *terms)
        yield Limit("level", int(entry["level"] * stretch), *terms)


def _rules_limits(line: LineArrays, c: int, record: Any) -> Iterator[Limit]:
    """Yield a limit for each field of the rule's record for component c, even if it is off."""
    quantum = line.parameters.quantum
    yield Limit("level", record["level"])
    yield Limit("level", record["early_level"], "when_idle")
    yield Limit("level", record["group_level"], "in_stop")
    yield Limit("run", record["run_time"] * quantum)
    yield Limit("interval", record["interval"] * quantum)
    for occasion in OCCASIONS:
        if line.components["weibull"][c]:
            yield Limit("age", record[occasion] * quantum, occasion)
        else:
            yield Limit("level", record[occasion], occasion)
    yield Limit("run", record["inspect_every"] * quantum, kind=INSPECTION)
    yield Limit("doubt", record["inspect_doubt"], kind=INSPECTION)


def _level_as_age(line: LineArrays, parameters: Any, limit: Limit) -> Limit:
    """Return a limit as it is, or as the age that its level stands for under Weibull wear."""
    if not (parameters["weibull"] and limit.measure == "level"):
        return limit
    share = (-math.log1p(-limit.value / parameters["levels"])) ** (1 / parameters["shape"])
    age = share * parameters["scale"] * line.parameters.quantum
    return limit._replace(measure="age", value=age)
