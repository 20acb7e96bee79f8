"""A plant that has only the printed list and its task cards."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, REPAIR, is_down
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Array, blank
from assembly_sim.operations.work_orders.diary import Diary
from assembly_sim.operations.work_orders.entries import Entry
from assembly_sim.operations.work_orders.planning import GLANCE, Planning
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.sim.engines.worn_start import WearLimits


class Dated:
    """A job on a replication's list. Times are in quanta."""

    job: int
    opens: float
    closes: float
    stale: float
    """It is struck off if its component has had another job since then. A repair counts only if
    it surely renews."""
    begun: float


class Following(Policy):
    """Repairs first, then dated jobs in their order, then conditions. Tasks move by the cards.

    It is for an engine on its own `line`, which is looked at often enough to keep to the dates.
    """

    def __init__(self, planning: Planning, line: LineArrays, count: int) -> None:
        self.line, rule = planning.undated(line)
        self.conditions = RulePolicy(self.line, rule)
        self.cards = RulePolicy(self.line, replace(planning.rule, greedy_gain=None))
        self.dated = blank(Dated, count, 0)
        self.vetoed = np.zeros(len(line.jobs))
        """Until when each job may not begin."""

    def issue(self, which: int | slice, diary: Diary, entries: Sequence[Entry]) -> None:
        """Replaces the list of these replications. Its rows are in the order of `planned`."""
        rows, table = [], diary.table
        for one in planned(self.line, entries):
            assert one.start is not None and one.end and one.standing
            change = table.changes[np.searchsorted(table.changes, one.start, "right") - 1]
            window = table.window_at(one.start)
            in_closed_window = window and one.end <= window[1] and not table.open[one.start]
            in_closed_window = in_closed_window and not one.is_required
            closes = window[1] - one.duration + GLANCE if window and in_closed_window else NEVER
            limits = (one.deadline.limit,) if one.deadline and one.is_bound else one.limits
            stands = one.pin or one.is_required or any(limit.measure == "every" for limit in limits)
            halfway = max(one.standing.minute, (one.standing.renewed + one.start) / 2)
            minutes = max(change, one.start - GLANCE + 1), closes, NEVER if stands else halfway
            times = (np.floor(diary.now + minute * diary.minute) for minute in minutes)
            rows.append((one.job, *times, NEVER))
        more = blank(Dated, len(self.dated), max(0, len(rows) - self.dated.shape[1]))
        self.dated = np.concatenate([self.dated, more], axis=1).astype(more.dtype)
        self.dated["job"][which] = WAIT
        self.dated[which, : len(rows)] = np.array(rows, more.dtype)

    def jobs(self, engine: Engine) -> Array:
        line, dated, jobs = self.line, self.dated, self.conditions.jobs(engine)
        assert isinstance(engine, FastEngine)
        seen = engine.knowns  # which the rule has brought up to date
        now = seen.floor["now"][:, None]
        jobs = np.where(now[:, 0] < self.vetoed[jobs], WAIT, jobs)
        free = (seen.floor["free_crews"] > 0) & engine.at_decision()
        free &= (jobs == WAIT) | (line.jobs["kind"][jobs] != REPAIR)
        due = (dated["job"] != WAIT) & (dated["opens"] <= now) & (dated["begun"] == NEVER)
        i, n = np.nonzero(due & (now <= dated["closes"]) & free[:, None])
        job = line.jobs[dated["job"][i, n]]
        machine, spare = (
            seen.machines[i, job["machine"]],
            line.components["spare"][job["component"]],
        )
        last_job = np.where(
            line.components["counts_from_service"][job["component"]],
            seen.components["serviced"][i, job["component"]],
            seen.reached[i, job["component"], 0],
        )
        is_stale = last_job > dated["stale"][i, n]
        dated["closes"][i[is_stale], n[is_stale]] = -NEVER
        stocked = seen.spares["on_hand"][i, spare] > seen.spares["wanted"][i, spare]
        can = ~is_down(machine["activity"]) & (machine["job"] == WAIT) & ~is_stale
        can &= stocked | (spare == NONE) | (job["kind"] == INSPECTION)
        i, firsts = np.unique(i[can], return_index=True)
        n = n[can][firsts]
        jobs[i], dated["begun"][i, n] = dated["job"][i, n], now[i, 0]
        return jobs

    def plans(self, engine: Engine) -> Array:
        return self.cards.plans(engine)

    def wear_limits(self, line: LineArrays) -> WearLimits:
        return self.cards.wear_limits(line)


def planned(line: LineArrays, entries: Sequence[Entry]) -> list[Entry]:
    """The dated ones, but for repairs."""
    return [
        one for one in entries if one.start is not None and line.jobs["kind"][one.job] != REPAIR
    ]
