"""The risks of a list come from scenarios, in each of which a simulated plant follows it.

That plant has only the printed list and its task cards. It pools its crews, and does neither
routines nor open orders that renew nothing.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, REPAIR, is_down
from assembly_sim.model.hours import DAY
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Array, Batch, blank
from assembly_sim.operations.work_orders.policy import GLANCE, ListPolicy
from assembly_sim.operations.work_orders.problem import InitialState, ScheduledJob
from assembly_sim.operations.work_orders.resources import ResourceCalendar
from assembly_sim.operations.work_orders.scheduler import Solution
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.sim.core.dynamics.start import WORN_START_STREAM
from assembly_sim.sim.core.dynamics.state import state_bytes
from assembly_sim.sim.engines.budget import expected_workload
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import BATCH_BYTES, Policy
from assembly_sim.sim.engines.seeds import Use, keys_for, uniforms
from assembly_sim.sim.engines.worn_start import WearLimits
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import SILENT, Progress

FEWEST_SCENARIOS, MOST_SCENARIOS = 30, 400
"""The bounds on the default number of scenarios."""
EFFORT, MOST_EFFORT = 2e7, 2e9
"""The default effort and the limit, in operations. Each component in a decision counts as one."""
DECISION_OVERHEAD = 4000
"""The effort of a decision, however few the scenarios."""
EVENT = np.dtype([("scenario", int), ("job", int), ("time", float)])
"""An event is a planned job that began or, under the row of its repair, a failure."""


class DatedJob:
    """This record is a job on a replication's list. Its times are in quanta."""

    job: int
    opens: float
    closes: float
    stale: float
    """The job is struck off if its component has had another since this time. A repair counts only
    if it surely renews."""
    begun: float


class ListFollower(Policy):
    """This policy does the repairs, then the dated jobs in their order, and then the conditions.

    It is for an engine on its own `line`, which is looked at often enough to keep to the dates.
    """

    def __init__(self, policy: ListPolicy, line: LineArrays, count: int) -> None:
        """Begin with an empty list in each of `count` replications."""
        self.line, rule = policy.without_dated_jobs(line)
        self.conditions = RulePolicy(self.line, rule)
        self.cards = RulePolicy(self.line, replace(policy.rule, greedy_gain=None))
        self.dated = blank(DatedJob, count, 0)
        self.vetoed_until = np.zeros(len(line.jobs))

    def issue(self, which: int | slice, solution: Solution) -> None:
        """Replace the list of these replications by the solution's `planned_jobs`."""
        calendar = solution.calendar
        rows = [_dated_job(calendar, solution.jobs[number]) for number in planned_jobs(solution)]
        more = blank(DatedJob, len(self.dated), max(0, len(rows) - self.dated.shape[1]))
        self.dated = np.concatenate([self.dated, more], axis=1).astype(more.dtype)
        self.dated["job"][which] = WAIT
        self.dated[which, : len(rows)] = np.array(rows, more.dtype)

    def jobs(self, engine: Engine) -> Array:
        """Return the job that each replication starts now, and note it on that one's list."""
        line, dated, jobs = self.line, self.dated, self.conditions.jobs(engine)
        assert isinstance(engine, FastEngine)
        known = engine.knowns  # which the rule has just brought up to date
        now = known.floor["now"][:, None]
        jobs = np.where(now[:, 0] < self.vetoed_until[jobs], WAIT, jobs)
        has_crew = (known.floor["free_crews"] > 0) & engine.at_decision()
        has_crew &= (jobs == WAIT) | (line.jobs["kind"][jobs] != REPAIR)
        is_due = (dated["job"] != WAIT) & (dated["opens"] <= now) & (dated["begun"] == NEVER)
        lists, rows = np.nonzero(is_due & (now <= dated["closes"]) & has_crew[:, None])

        due = line.jobs[dated["job"][lists, rows]]
        components = due["component"]
        last_job = np.where(
            line.components["counts_from_service"][components],
            known.components["serviced"][lists, components],
            known.reached[lists, components, 0],
        )
        is_stale = last_job > dated["stale"][lists, rows]
        dated["closes"][lists[is_stale], rows[is_stale]] = -NEVER
        machines, spares = (
            known.machines[lists, due["machine"]],
            line.components["spare"][components],
        )
        in_stock = known.spares["on_hand"][lists, spares] > known.spares["wanted"][lists, spares]
        can_start = ~is_down(machines["activity"]) & (machines["job"] == WAIT) & ~is_stale
        can_start &= in_stock | (spares == NONE) | (due["kind"] == INSPECTION)

        lists, firsts = np.unique(lists[can_start], return_index=True)
        rows = rows[can_start][firsts]
        jobs[lists] = dated["job"][lists, rows]
        dated["begun"][lists, rows] = now[lists, 0]
        return jobs

    def plans(self, engine: Engine) -> Array:
        """Return the plans that the task cards call for."""
        return self.cards.plans(engine)

    def wear_limits(self, line: LineArrays) -> WearLimits:
        return self.cards.wear_limits(line)


def planned_jobs(solution: Solution) -> list[int]:
    """Return the positions in a solution of the components' dated jobs, but for repairs."""
    return [
        number
        for number, row in enumerate(solution.jobs)
        if row.state and row.start is not None and solution.calendar.jobs[row.job].kind != REPAIR
    ]


def _dated_job(calendar: ResourceCalendar, row: ScheduledJob) -> tuple[float, ...]:
    """Return the fields of a `DatedJob` for a row of the list.

    A job in a window of a closed line lapses with that window, unless it is required.
    """
    assert row.start is not None and row.end and row.state
    timeline = calendar.timeline
    last_change = timeline.changes[np.searchsorted(timeline.changes, row.start, "right") - 1]
    opens = max(last_change, row.start - GLANCE + 1)
    closes = NEVER
    window = timeline.window_at(row.start)
    if window and row.end <= window[1] and not (timeline.open[row.start] or row.is_required):
        closes = window[1] - row.duration + GLANCE
    limits = (row.deadline.limit,) if row.deadline and row.is_bound else row.limits
    stands = row.pin or row.is_required or any(limit.measure == "every" for limit in limits)
    stale = NEVER if stands else max(row.state.minute, (row.state.last_end + row.start) / 2)
    times = (np.floor(calendar.time_at(minute)) for minute in (opens, closes, stale))
    return row.job, *times, NEVER


class Scenarios(NamedTuple):
    """Scenarios hold what happened in so many futures. Times are in quanta."""

    size: int
    events: Array

    def first(self, *jobs: int, after: float = -NEVER) -> Array:
        """Return the time of the first of these jobs in each scenario, or NEVER."""
        events = self.events[np.isin(self.events["job"], jobs) & (self.events["time"] > after)]
        times = np.full(self.size, NEVER)
        np.minimum.at(times, events["scenario"], events["time"])
        return times


class Risks(NamedTuple):
    """The risks are what the scenarios show of a list."""

    jobs: list[ScheduledJob]
    """The solution's jobs, each with its `done_share` and its `failure_chance`."""
    scenarios: Scenarios
    failing_first: Array
    """The share of the scenarios in which each component fails before it has had a planned job."""
    failures: Array
    """The mean number of failures on each day."""


def scenario_count(line: LineArrays, minute: float, days: float, asked: int | None) -> int:
    """Return how many scenarios to simulate. Raise InputError if they would take long.

    A `minute` is in the line's time unit.
    """
    span = days * DAY * minute
    decisions = max(span * expected_workload(line).decisions, days * DAY / GLANCE)
    operations = span / line.parameters.quantum / line.parameters.pace * len(line.stations)
    effort_of_one = operations + decisions * len(line.components)
    count = asked or int(np.clip(EFFORT // effort_of_one, FEWEST_SCENARIOS, MOST_SCENARIOS))
    if (effort := count * effort_of_one + decisions * DECISION_OVERHEAD) > MOST_EFFORT:
        most = days * MOST_EFFORT / effort
        raise InputError(f"days: at most {most:.2g} on this line with {count} futures. Lower one")
    return min(count, max(2, int(BATCH_BYTES // state_bytes(line))))


def risks_of(
    policy: ListPolicy, solution: Solution, count: int, seed: int, progress: Progress = SILENT
) -> Risks:
    """Simulate `count` scenarios in which the plant follows the list, and return its risks."""
    calendar = solution.calendar
    plant = ListFollower(policy, calendar.line, count)
    plant.issue(slice(None), solution)
    for row in solution.jobs:
        if row.pin and not row.pin.end and calendar.jobs[row.job].kind != REPAIR:
            plant.vetoed_until[row.job] = calendar.time_at(row.pin.first)
    scenarios = _simulate(plant, calendar, count, seed, progress)
    begun = dict(zip(planned_jobs(solution), plant.dated["begun"].T, strict=True))
    jobs = [
        _with_risks(row, calendar, scenarios, begun.get(number))
        for number, row in enumerate(solution.jobs)
    ]
    failing_first = [
        np.mean(
            scenarios.first(rows["repair"]) < scenarios.first(rows["service"], rows["overhaul"])
        )
        for rows in calendar.components
    ]
    events = scenarios.events
    times = events["time"][calendar.line.jobs["kind"][events["job"]] == REPAIR]
    days = ((times - calendar.now) / calendar.quanta // DAY).astype(int)
    length = -(-calendar.length // DAY)
    failures = np.bincount(days, minlength=length)[:length]
    return Risks(jobs, scenarios, np.array(failing_first), failures / count)


def _initial_batch(initial: InitialState, keys: Array) -> Batch:
    """Return what is known once for each key, with the levels that were not read drawn."""
    batch = initial.known._make(np.repeat(array, len(keys), axis=0) for array in initial.known)
    shares = uniforms(keys, WORN_START_STREAM, len(initial.line.components))
    for c, chances in initial.level_chances.items():
        batch.components["level"][:, c] = np.searchsorted(np.cumsum(chances)[:-1], shares[:, c])
        batch.reached[:, c, 1:] = initial.known.floor["now"][0]
    return batch


def _simulate(
    plant: ListFollower, calendar: ResourceCalendar, count: int, seed: int, progress: Progress
) -> Scenarios:
    """Run the plant to the list's end, with all that is hidden drawn afresh in each scenario."""
    line, keys = plant.line, keys_for(seed, Use.SCENARIOS, range(count))
    engine = FastEngine(line, count)
    engine.sample_state(_initial_batch(calendar.initial, keys), keys)
    engine.stop_at(calendar.time_at(calendar.length) * line.parameters.quantum)
    events = [np.zeros(0, EVENT)]
    failures = np.zeros((count, len(line.components)), int)

    def record(scenarios: Array, jobs: Array) -> None:
        if len(scenarios):
            times = engine.batch.floor["now"][scenarios]
            events.append(np.rec.fromarrays((scenarios, jobs, times), dtype=EVENT))

    progress.begin("Simulating the futures", calendar.length * calendar.quanta)
    while (at_decision := engine.at_decision()).any():
        jobs = plant.jobs(engine) * at_decision
        starting = np.flatnonzero((jobs != WAIT) & (line.jobs["kind"][jobs] != REPAIR))
        record(starting, jobs[starting])
        engine.maintain(jobs)
        engine.advance(plant.plans(engine))
        counts = engine.batch.components["ledger"]["failures"]
        scenarios, failed = np.nonzero(counts > failures)
        record(scenarios, line.components["repair"][failed])
        failures[:] = counts
        progress.reach(engine.batch.floor["now"].min() - calendar.now)
    return Scenarios(count, np.concatenate(events))


def _with_risks(
    row: ScheduledJob, calendar: ResourceCalendar, scenarios: Scenarios, begun: Array | None
) -> ScheduledJob:
    """Return a row with its shares. `begun` has the start of a dated job in each scenario."""
    kind = calendar.jobs[row.job].kind
    if kind == REPAIR or not row.state:
        return replace(row, done_share=float(row.start is not None))
    parameters = row.state.parameters
    since = calendar.time_at(row.state.minute)
    until = done_by = calendar.time_at(calendar.length)
    if begun is not None:
        assert row.start is not None and row.end is not None
        window = calendar.timeline.window_at(row.start)
        until = calendar.time_at(row.start)
        done_by = calendar.time_at(window[1] if window else row.end)
    elif row.waits_for:
        begun = np.full(scenarios.size, NEVER)
    elif kind == INSPECTION:
        begun = scenarios.first(row.job)
    else:
        begun = scenarios.first(parameters["service"], parameters["overhaul"])
    chance = row.failure_chance
    if chance is None:
        failed = scenarios.first(parameters["repair"], after=since)
        chance = float((failed < np.minimum(begun, until)).mean())
    return replace(row, done_share=float((begun < done_by).mean()), failure_chance=chance)
