"""What the advice changes, job by job, and what each change is worth. It is also `changes.csv`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from assembly_sim.evaluation.log_check import failing_types
from assembly_sim.io.runs.results import (
    LEARNED,
    PRACTICE_RULE,
    Scores,
    best_rule_of,
    recommended_of,
)
from assembly_sim.io.tables.writing import write_csv
from assembly_sim.model.members import Member
from assembly_sim.model.practice import PRACTICE_JOB_KEYS, practised
from assembly_sim.model.real_calendar import working_year
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion, unit_of
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.pages.attribution import Ledger, Worth, charged_to_sharing, shared_gain
from assembly_sim.reports.pages.job_timing import JobTiming, timing_of
from assembly_sim.reports.pages.maintenance_plan import Row, planned_jobs

Mark = Literal["kept", "retimed", "shortened", "stretched", "added", "dropped"]
PLAN_WORDS = {"service": "service", "overhaul": "overhaul", "inspection": "inspect"}
"""Each planned job, and its name in the practice and in the maintenance plan."""
SAME_INTERVAL = 0.05
"""Two intervals that differ by less than this share count as the same."""
AS_GOOD_AS_NEVER = 20
"""A job whose interval grows by this factor counts as dropped."""
MOVED_TASKS, REST_OF_LINE = "moved tasks", "the rest of the line"


@dataclass(frozen=True)
class Change:
    """A Change compares one kind of job on one component, today and under the advice."""

    member: Member
    job: str
    today: JobTiming
    advised: JobTiming
    is_required: bool
    is_unlike_log: bool
    """Whether the simulation is unlike the component's log, so that it keeps today's practice."""
    is_as_today: bool
    """Whether the advice follows today's practice to the letter, or neither plans the job."""
    worth: Worth | None = None

    @property
    def mark(self) -> Mark:
        """The kind of change. A `retimed` job has about the same interval, but other terms."""
        today, advised = self.today, self.advised
        if today.is_done != advised.is_done:
            return "dropped" if today.is_done else "added"
        ratio = advised.interval / today.interval if today.interval and advised.interval else 1
        if ratio >= AS_GOOD_AS_NEVER:
            return "dropped"
        if abs(ratio - 1) >= SAME_INTERVAL:
            return "stretched" if ratio > 1 else "shortened"
        return "kept" if advised.words == today.words or self.is_required else "retimed"


class ChangeList(NamedTuple):
    """A ChangeList holds the jobs and other sources of the gain, valued for a `working_year`."""

    jobs: list[Change]
    others: dict[str, Worth]
    gain: Worth | None
    """The whole gain, or None where none is promised or today's practice was not tested."""

    @property
    def changed(self) -> list[Change]:
        """The jobs that the advice does not keep as they are."""
        return [change for change in self.jobs if change.mark != "kept"]


def changes_of(spec: Line, results: Scores) -> ChangeList:
    """Compare the recommended policy with today's practice, or else with running to failure.

    `results` are as stored. The changes have no worths if the test lacks that comparison, or
    promises no gain.
    """
    advice = recommended_of(results)
    rule = Rule.from_dict(results["rules"][best_rule_of(results)])
    baseline = PRACTICE_RULE if spec.practice else Rule().name
    policies = results["policies"]
    today = Ledger(policies.get(baseline, policies[advice]))
    advised = Ledger(policies[advice])
    planned = rule
    if advice == LEARNED:  # they have no plan, but the best rule's limits bind them too
        planned = Rule(stretch=rule.stretch)
    types_unlike_log = failing_types(spec, results.get("log_check", []))
    jobs = list(_job_changes(spec, planned, today, advised, types_unlike_log))
    if baseline not in policies or (spec.practice and "gain_over_practice" not in results):
        return ChangeList(jobs, {}, None)
    is_measured = "moves_output" in results or not rule.moves_tasks
    moves_output = results.get("moves_output", 0.0) if is_measured else None
    sharing = None
    agents_drop_cards = "training" in results and results["training"].get("drops_cards")
    uses_cards = advice != PRACTICE_RULE and not (advice == LEARNED and agents_drop_cards)
    if rule.shared_tasks and uses_cards and rule.without_sharing().name in policies:
        names = rule.without_sharing().name, best_rule_of(results)
        sharing = Ledger(policies[names[0]]), Ledger(policies[names[1]])
    return _with_worths(spec, jobs, today, advised, moves_output, sharing)


def write_changes(path: Path, spec: Line, changes: ChangeList) -> None:
    """Write a row for each job, and for each other source of gain.

    Where the time unit is not a known one, the titles say `time` and `per_1000`.
    """
    hour = conversion(spec.time_unit, "h")
    hours, a_year = ("hours", "a_year") if unit_of(spec.time_unit) else ("time", "per_1000")
    times = [f"{policy}_{hours}" for policy in ("today", "advised")]
    sums = [f"{name}_{a_year}" for name in ("worth", "cash_saved", "extra_output", "moved_tasks")]

    def money_cells(worth: Worth | None) -> Row:
        values = (worth.total, worth.cash, worth.output, worth.moves) if worth else ()
        return {title: float(f"{value:z.8g}") for title, value in zip(sums, values, strict=False)}

    def row_of(change: Change) -> Row:
        member = change.member
        row: Row = {
            "asset": member.asset,
            "machine": member.machine_name,
            "component": member.spec.name if member.name != member.machine_name else None,
            "job": change.job,
            "change": change.mark,
            "today": change.today.words,
            "advised": change.advised.words,
            "required": "yes" if change.is_required else "no",
            "unlike_log": "yes" if change.is_unlike_log else "no",
        }
        for title, timing in zip(times, (change.today, change.advised), strict=True):
            row[title] = timing.interval and float(f"{timing.interval * hour:.4g}")
        return row | money_cells(change.worth)

    others = [{"job": name} | money_cells(worth) for name, worth in changes.others.items()]
    header = ["asset", "machine", "component", "job", "change", *times, *sums]
    header += ["today", "advised", "required", "unlike_log"]
    write_csv(path, [*map(row_of, changes.jobs), *others], header=header)


def _job_changes(
    spec: Line, rule: Rule, today: Ledger, advised: Ledger, types_unlike_log: list[int]
) -> Iterator[Change]:
    """Yield each job that either policy plans, and one row for a component that gets none."""
    plans = zip(planned_jobs(spec, Rule(practice=True)), planned_jobs(spec, rule), strict=True)
    for (member, today_rows), (_, advised_rows) in plans:
        is_unlike_log = member.type in types_unlike_log
        changes = []
        keeps_practice = is_unlike_log or rule.keeps_practice(member.type)
        for job, word in PLAN_WORDS.items():
            rows = [row for row in today_rows if row["job"] == word]
            # Only a practice that goes by the level needs its interval measured.
            rate = today.rate(member, job) if any(row.get("level") for row in rows) else 0
            before = after = timing_of(spec, member, rows, rate, today)
            if not keeps_practice:
                rows = [row for row in advised_rows if row["job"] == word]
                after = timing_of(spec, member, rows, advised.rate(member, job), advised)
            is_required = _is_required(spec, member, word)
            is_as_today = keeps_practice or not (before.is_done or after.is_done)
            changes.append(
                Change(member, job, before, after, is_required, is_unlike_log, is_as_today)
            )
        planned = [change for change in changes if change.today.is_done or change.advised.is_done]
        yield from planned or changes[:1]


def _is_required(spec: Line, member: Member, word: str) -> bool:
    """Return whether a required practice entry gives the component the job named `word`."""
    entries = (entry for entry in spec.practice if entry.required)
    return any(
        practised([member], getattr(entry, word), PRACTICE_JOB_KEYS[word]) for entry in entries
    )


def _with_worths(
    spec: Line,
    jobs: list[Change],
    today: Ledger,
    advised: Ledger,
    moves_output: float | None,
    sharing: tuple[Ledger, Ledger] | None,
) -> ChangeList:
    """Give each job its worth.

    A component's failures and output go to its first job, and its others have only their own cost.
    `sharing` has the ledgers of the rule without and with its shared tasks.
    """
    today = today._replace(in_window={(j.member.name, j.job) for j in jobs if j.today.in_window})
    advised = advised._replace(
        in_window={(j.member.name, j.job) for j in jobs if j.advised.in_window}
    )
    altered = [n for n, change in enumerate(jobs) if not change.is_as_today]
    first_jobs = {jobs[n].member.name: n for n in reversed(altered)}
    shares = shared_gain(spec, today, advised, first_jobs.keys(), moves_output)
    if sharing:
        shares = charged_to_sharing(spec, shares, *sharing)
    unassigned = dict(shares.components)
    worths = {}
    for n in altered:
        member, job = jobs[n].member, jobs[n].job
        if n != first_jobs[member.name]:
            worths[n] = Worth(cash=today.spent(member, job) - advised.spent(member, job))
            unassigned[member.name] += worths[n].times(-1)
    worths |= {n: unassigned[name] for name, n in first_jobs.items()}
    year = working_year(spec)
    valued = [replace(job, worth=worths.get(n, Worth()).times(year)) for n, job in enumerate(jobs)]
    sources = {MOVED_TASKS: shares.moves, REST_OF_LINE: shares.rest}
    others = {name: worth.times(year) for name, worth in sources.items() if worth != Worth()}
    gain = sum([*(worth.times(year) for worth in worths.values()), *others.values()], Worth())
    return ChangeList(valued, others, gain)
