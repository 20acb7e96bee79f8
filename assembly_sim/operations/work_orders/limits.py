"""When a rule or today's practice calls for a job, as limits of one kind for all of them."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.activities import INSPECTION, OVERHAUL, SERVICE
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.operations.work_orders.diary import Diary
from assembly_sim.operations.work_orders.standing import Standing
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.policy import component_rules, stretches_of
from assembly_sim.policies.rules.rule import OCCASIONS, OFF, Rule
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY

DATED_OCCASIONS = ("due", "in_window", "in_break")
"""Those that the calendar foretells."""


class Limit(NamedTuple):
    """From which a job is done at an occasion."""

    measure: str
    """`age` or `run` on the wear clock, `interval` since the last job, `every` on fixed dates, all
    in the line's time unit; or `parts`, `level` or `doubt`."""
    value: float
    occasion: str = "due"
    kind: int | None = None
    """By default a service or, after so many, an overhaul."""
    required: bool = False
    stretch: float = AS_TODAY
    """Of a job of the practice, `value` is so many times today's."""

    @property
    def binds(self) -> bool:
        """Whether the job may come no later, whatever it costs."""
        return self.required or self.stretch > AS_TODAY


def limits_of(line: LineArrays, rule: Rule) -> list[list[Limit]]:
    """Return each component's limits: the rule's own, and those of the practice that bind it."""
    records, found = component_rules(line, as_planner(rule)), []
    stretches = stretches_of(line, rule)
    for c, parameters in enumerate(line.components[:]):
        own = [] if stretches[c] == AS_TODAY else list(_ruled(line, parameters, records[c]))
        own += _practised(line, c, float(stretches[c]))
        offered = line.jobs["offered"][[parameters[job] for job in ("service", "overhaul")]].any()
        found.append(
            [
                _as_age(line, parameters, one)
                for one in own
                if one.value < (parameters["levels"] if one.measure == "level" else NEVER)
                and line.jobs["offered"][parameters["inspection"]] >= (one.kind == INSPECTION)
                and (offered or one.kind == INSPECTION)
            ]
        )
    return found


def _practised(line: LineArrays, c: int, most: float) -> Iterator[Limit]:
    """Yield the limits of the practice at `most` times today's, or as they are if required."""
    quantum = line.parameters.quantum
    for habit in line.practice[line.jobs["component"][line.practice["job"]] == c]:
        stretch = AS_TODAY if habit["required"] else most
        if stretch == NEVER:
            continue
        occasion = "in_window" if habit["in_window"] else "due"
        how = occasion, int(line.jobs["kind"][habit["job"]]), bool(habit["required"]), stretch
        yield Limit("every", habit["every"] * stretch * quantum, *how)
        yield Limit("run", habit["after"] * stretch * quantum, *how)
        yield Limit("parts", habit["parts"] * stretch, *how)
        yield Limit("level", int(habit["level"] * stretch), *how)


def _ruled(line: LineArrays, parameters: Any, own: Any) -> Iterator[Limit]:
    quantum = line.parameters.quantum
    yield Limit("level", own["level"])
    yield Limit("level", own["early_level"], "when_idle")
    yield Limit("level", own["group_level"], "in_stop")
    yield Limit("run", own["run_time"] * quantum)
    yield Limit("interval", own["interval"] * quantum)
    for occasion in OCCASIONS:
        if parameters["weibull"]:
            yield Limit("age", own[occasion] * quantum, occasion)
        else:
            yield Limit("level", own[occasion], occasion)
    yield Limit("run", own["inspect_every"] * quantum, kind=INSPECTION)
    yield Limit("doubt", own["inspect_doubt"], kind=INSPECTION)


def _as_age(line: LineArrays, parameters: Any, limit: Limit) -> Limit:
    """Under Weibull wear a level is an age."""
    if not (parameters["weibull"] and limit.measure == "level"):
        return limit
    share = (-math.log1p(-limit.value / parameters["levels"])) ** (1 / parameters["shape"])
    return limit._replace(
        measure="age", value=share * parameters["scale"] * line.parameters.quantum
    )


def job_of(diary: Diary, standing: Standing, limit: Limit, rule: Rule) -> int:
    """Its row in the table of jobs."""
    parameters, offered = diary.components[standing.c], diary.jobs["offered"]
    after = rule.overhaul_after[parameters["type"]] if rule.overhaul_after else OFF
    overhauls = standing.services >= after or not offered[parameters["service"]]
    kind = limit.kind or (OVERHAUL if overhauls and offered[parameters["overhaul"]] else SERVICE)
    return int(parameters[{SERVICE: "service", OVERHAUL: "overhaul"}.get(kind, "inspection")])


def wear_until(line: LineArrays, c: int, limit: Limit) -> float:
    """The time on the wear clock from new to a limit of age, run or parts; else NEVER."""
    load = line.stations["home_load"][line.components["station"][c]] * line.parameters.quantum
    return limit.value * {"age": 1, "run": 1, "parts": load}.get(limit.measure, 0) or NEVER


def due_at(diary: Diary, standing: Standing, limit: Limit, clock: Array, anchored: bool) -> float:
    """The minute, which may be past or NEVER. Unless the calendar is `anchored` by a start, a job
    on fixed dates falls due that long after the last.
    """
    unit, looks = diary.minute * diary.line.parameters.quantum, int(limit.kind == INSPECTION)
    if limit.measure in ("level", "doubt"):
        reached = limit.measure == "level" and standing.level >= limit.value
        return standing.minute if reached and (not looks or standing.run[1] > 0) else NEVER
    # A rule's count runs on through a repair that may leave wear; the practice's, if it does.
    parameters, is_ruled = diary.components[standing.c], limit.kind is None
    from_service = (
        parameters["counts_from_service"] if is_ruled else parameters["repair_restores"] < 1
    )
    if limit.measure == "interval":
        last = standing.last_begun(diary, SERVICE) if from_service else standing.renewed
        return last + limit.value / unit
    if limit.measure == "every":
        every, now = limit.value / unit, diary.now / diary.minute
        last = standing.begun[limit.kind or SERVICE]
        if last > -NEVER and not anchored:
            return last + every
        number = max(np.floor((now + last) / every + 1e-9) + 1, np.floor(now / every + 1e-9))
        return float(round(max(number, limit.occasion != "in_window") * every - now))
    whole = wear_until(diary.line, standing.c, limit)
    done = {
        "age": standing.counted_age(diary) if is_ruled else standing.age,
        "run": standing.run_since_service if from_service and not looks else standing.run[looks],
        "parts": standing.parts[looks],
    }
    left = whole * (1 - done[limit.measure] / limit.value)
    left /= standing.pace(diary) if limit.measure == "age" else 1
    if left <= 0:
        return standing.minute + left / unit
    minute = np.searchsorted(clock, clock[standing.minute] + left * (1 - 1e-9))
    return float(minute) if minute < len(clock) else NEVER


def allows(diary: Diary, occasion: str, places: Array, length: int) -> Array:
    """Whether each place is such an occasion for a job of this length."""
    table = diary.table
    if occasion == "in_window":
        ends = (places + length - 1).clip(max=len(table.duty) - 1)
        return table.in_window[table.duty[places]] & table.in_window[table.duty[ends]]
    if occasion == "in_break":
        minutes = table.duty[places]
        return ~table.open[minutes] & ~table.in_window[minutes] & np.isin(minutes, table.changes)
    return np.full(len(places), occasion == "due")
