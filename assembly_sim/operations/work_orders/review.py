"""A list follows on from the last one: it reviews that one's jobs, and hands on their ids.

Each job in the log counts for the planned job that is nearest in time. A job that is still to do
keeps its id, and one that is no longer wanted is cancelled.
"""

import hashlib
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any, cast

import numpy as np
from pydantic import BaseModel, NaiveDatetime, ValidationError
from scipy.special import pdtr, pdtrc

from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.operations.work_orders.orders import (
    Dropped,
    Failures,
    Order,
    Review,
    Reviewed,
    Schedule,
    name_of,
    title_of,
)
from assembly_sim.operations.work_orders.today import Today
from assembly_sim.support.errors import InputError

SURPRISE = 0.01
"""A count of failures that is so unlikely, on either side, calls for a new fit."""
DONE, MISSED, FAILED, UNKNOWN, AHEAD = "done", "missed", "failed first", "not known", "ahead"
Series = tuple[str, str, str, str]
"""A series names the jobs that stand in for each other: their machine, component, kind and text."""


class _Job(BaseModel):
    """This is what is read of a job on an earlier list."""

    id: str = ""
    machine: str
    component: str
    job: str
    text: str = ""
    order: str = ""
    start: NaiveDatetime | None
    end: NaiveDatetime | None

    def as_order(self) -> Order:
        """Return the job with the keys that name an order."""
        return cast(Order, self.model_dump(mode="json"))


class _Routine(BaseModel):
    machine: str
    text: str
    last_done: NaiveDatetime | None


class _Review(BaseModel, extra="allow"):
    all_failures: Failures | None = None


class Previous(BaseModel):
    """This is what is read of an earlier list, of any release."""

    line: str
    start: NaiveDatetime
    end: NaiveDatetime
    jobs: list[_Job]
    left_alone: list[_Job] = []
    cancelled: list[Dropped] = []
    routines: list[_Routine] = []
    sequence: int = 0
    expected_failures: list[float] | None = None
    review: _Review | None = None
    reviewed_list: "Previous | None" = None

    @property
    def all_jobs(self) -> list[_Job]:
        """Its own jobs, and those of a longer list before it that lie past its end."""
        return self.jobs + self.left_alone

    def last_routines(self, now: datetime) -> dict[tuple[str, str], datetime]:
        """Return the last date before `now` of each machine's routine, as done or as planned."""
        dates = {(row.machine, row.text): row.last_done for row in self.routines if row.last_done}
        for job in self.all_jobs:
            if job.job == "routine" and job.start and job.start < now:
                dates[job.machine, job.text] = job.start
        return dates


def read_previous(path: Path, line: str, first: datetime) -> Previous:
    """Return the list in a folder. Raise InputError unless it is an earlier one for this line."""
    folder = RunFolder(path.parent if path.is_file() else path)
    try:
        last = Previous.model_validate(folder.read_results())
    except ValidationError:
        raise InputError(f"previous: {folder} holds no list. Give a folder of schedule") from None
    if last.line != line:
        raise InputError(
            f"previous: {folder} is a list for {last.line!r:.60}, not {line!r:.60}. Correct it"
        )
    if last.start.date() > first.date():
        raise InputError(
            f"previous: {folder} begins on {last.start:%Y-%m-%d}, after this list. Check from="
        )
    return last


def follow_on(
    schedule: Schedule, is_condition: Sequence[bool], last: Previous | None, today: Today
) -> None:
    """Give a schedule's jobs their ids and, if there is a `last` list, add its review.

    A second list for the same day is a new edition. It reviews the list that the first reviewed.
    """
    jobs = last.all_jobs if last else []
    outcomes = _outcomes(last, schedule, today) if last else []
    _give_ids(schedule, is_condition, jobs, outcomes)
    if not last:
        return
    _drop_the_rest(schedule, last, outcomes)
    reviewed = last
    if last.start.date() == today.date.date():
        if last.reviewed_list:
            reviewed = last.reviewed_list
        elif last.review:  # an earlier release did not keep the list that it reviewed
            schedule["review"] = cast(Review, last.review.model_dump())
            return
    schedule["review"] = review = _review(reviewed, _outcomes(reviewed, schedule, today), today)
    schedule["reviewed_list"] = reviewed.model_dump(mode="json", exclude={"reviewed_list"})
    schedule["notes"] += _about_failures(review)


def _series_of(order: Order) -> Series:
    """Return the series of a job. An overhaul stands in for a service."""
    kind = "service" if order["job"] == "overhaul" else order["job"]
    text = {"routine": order["text"], "backlog": order["order"] or order["text"]}.get(kind, "")
    return order["machine"], order["component"], kind, text


def _outcomes(last: Previous, schedule: Schedule, today: Today) -> list[str]:
    """Return what became of each job of a list. One that is still to do is ahead or missed."""
    jobs, still_listed = last.all_jobs, set(map(_series_of, schedule["jobs"]))
    still_open = {order["order"] for order in schedule["open_orders"]} - {""}
    by_series = defaultdict[Series, list[int]](list)
    for number, job in enumerate(jobs):
        by_series[_series_of(job.as_order())].append(number)
    outcomes = [MISSED if job.start and job.start < today.date else AHEAD for job in jobs]
    events, failures = today.events, _new_failures(last, today)
    for series, numbers in by_series.items():
        machine, _, kind, text = series
        name = name_of(jobs[numbers[0]].as_order())
        dated = [(start, n) for n in numbers if (start := jobs[n].start)]
        if kind == "backlog" and events.failures is None:
            found = dict.fromkeys(numbers, UNKNOWN)
        elif kind in ("repair", "backlog"):
            is_open = series in still_listed or (kind == "backlog" and text in still_open)
            found = {} if is_open else dict.fromkeys(numbers, DONE)
        elif kind == "routine" and (machine, text) in today.workload.routines_done:
            starts = today.workload.routines_done[machine, text]
            found = dict.fromkeys(_nearest(dated, starts, last.start, today.date), DONE)
        elif kind == "service" and (name in events.jobs or events.failures is not None):
            done = _nearest(dated, events.jobs.get(name, ()), last.start, today.date)
            found = dict.fromkeys(done, DONE)
            if events.failures is None:  # a state shows the last job alone
                found |= {n: UNKNOWN for _, n in dated if n < max(done, default=0)}
            else:
                found |= dict.fromkeys(_failed_first(dated, done, failures.get(name, ())), FAILED)
        else:
            found = {n: UNKNOWN for n in numbers if outcomes[n] == MISSED}
        for number, outcome in found.items():
            outcomes[number] = outcome
    return outcomes


def _new_failures(last: Previous, today: Today) -> dict[str, list[datetime]]:
    """Return each component's logged failures since a list began.

    A breakdown that was already on that list is not new, although its order may have been closed
    with the start of the repair in place of the time of the failure.
    """
    history = today.workload.history
    repairs = {job.order: job for job in last.jobs if job.job == "repair" and job.order}
    known = {
        (name_of(repairs[row.order].as_order()), history.date(row.start))
        for row in history.done
        if row.order in repairs
    }
    return {
        name: [time for time in times if time > last.start and (name, time) not in known]
        for name, times in (today.events.failures or {}).items()
    }


def _nearest(
    planned: Sequence[tuple[datetime, int]],
    logged: Sequence[datetime],
    since: datetime,
    now: datetime,
) -> dict[int, datetime]:
    """Pair logged jobs with planned ones, the nearest pairs first, and return the logged starts.

    A logged job whose nearest planned one is taken may count for another, but only for a past one.
    """
    pairs = []
    starts = [start for start, _ in planned]
    for entry, time in enumerate(time for time in logged if time >= since):
        position = bisect(starts, time)
        near = sorted(
            planned[max(0, position - 2) : position + 2], key=lambda job: abs(job[0] - time)
        )
        for rank, (start, number) in enumerate(near):
            if rank == 0 or start < now:
                pairs.append((abs(start - time), number, entry, time))
    done: dict[int, datetime] = {}
    used = set()
    for _, number, entry, time in sorted(pairs):
        if number not in done and entry not in used:
            done[number] = time
            used.add(entry)
    return done


def _failed_first(
    planned: Sequence[tuple[datetime, int]], done: dict[int, datetime], failures: Sequence[datetime]
) -> Iterator[int]:
    """Yield each planned job that was not done, and whose component failed since its last job."""
    since = datetime.min
    for start, number in planned:
        if number not in done and any(since <= time < start for time in failures):
            yield number
        since = done.get(number, start)


def _review(last: Previous, outcomes: Sequence[str], today: Today) -> Review:
    """Return a list's jobs that are no longer ahead, and its failures beside those expected."""
    jobs = [
        Reviewed(
            id=job.id,
            machine=job.machine,
            component=job.component,
            job=job.job,
            text=job.text,
            start=job.start.isoformat(),
            outcome=outcome,
        )
        for job, outcome in zip(last.all_jobs, outcomes, strict=True)
        if job.start and outcome != AHEAD and (outcome != UNKNOWN or job.start < today.date)
    ]
    recent, overall = None, last.review.all_failures if last.review else None
    if today.events.failures is not None and last.expected_failures:
        end = min(today.date, last.end)
        totals = np.append(0, np.cumsum(last.expected_failures))
        expected = float(np.interp((end - last.start) / timedelta(1), range(len(totals)), totals))
        logged = sum(time <= end for times in _new_failures(last, today).values() for time in times)
        recent = Failures(since=last.start.isoformat(), logged=logged, expected=round(expected, 2))
        before = overall or Failures(since=recent["since"], logged=0, expected=0)
        overall = Failures(
            since=before["since"],
            logged=before["logged"] + logged,
            expected=round(before["expected"] + expected, 2),
        )
    return Review(
        start=last.start.isoformat(),
        jobs=jobs,
        failures=recent,
        all_failures=overall,
        fit_again=any(_is_surprising(failures) for failures in (recent, overall) if failures),
    )


def _is_surprising(failures: Failures) -> bool:
    """Return whether a Poisson count lies far out in either tail."""
    logged, expected = failures["logged"], max(0.05, failures["expected"])
    return bool(
        min(pdtr(logged, expected), pdtrc(logged - 1, expected) if logged else 1) < SURPRISE
    )


def _about_failures(review: Review) -> Iterator[str]:
    """Yield a warning if the failures are so unlike those expected that a new fit is due."""
    if review["fit_again"] and review["failures"] and review["all_failures"]:
        counts = dict.fromkeys(
            f"{span['logged']} since {span['since'][:10]}, against {span['expected']:.1f} expected"
            for span in (review["failures"], review["all_failures"])
        )
        yield (
            f"Warning: it is time to fit again. The log's failures are {'; and '.join(counts)}. "
            "Run fit with line_file=, and evaluate on the line that it writes."
        )


def _give_ids(
    schedule: Schedule,
    is_condition: Sequence[bool],
    earlier: Sequence[_Job],
    outcomes: Sequence[str],
) -> None:
    """Give each job its id, where `outcomes` says what became of the `earlier` list's jobs.

    An id follows from the job's series, its last date and its number since then, so it stays when
    the job moves. A job that was left to do keeps the id that it had, unless a later one of its
    series has been done. A condition has one id for good.
    """

    def digest(*parts: object) -> str:
        return hashlib.sha256(repr((schedule["line"], *parts)).encode()).hexdigest()[:7].upper()

    pending = defaultdict[Series, list[str]](list)
    for job, outcome in zip(earlier, outcomes, strict=True):
        series = _series_of(job.as_order())
        if outcome in (DONE, FAILED):
            pending[series].clear()
        elif outcome != UNKNOWN and job.id.startswith("J"):
            pending[series].append(job.id)
    taken, numbers = {job.id for job in earlier}, Counter[Series]()
    for order, stands in zip(schedule["jobs"], is_condition, strict=True):
        series = _series_of(order)
        if stands:
            order["id"] = f"C{digest(name_of(order), order['job'])}"
            continue
        subject = name_of(order), *filter(None, series[2:])
        last_done = (order["last_done"] or "")[:10]
        fresh = (f"J{digest(subject, last_done, number)}" for number in count(numbers[series]))
        if pending[series]:
            order["id"] = pending[series].pop(0)
        else:
            order["id"] = next(id_ for id_ in fresh if id_ not in taken)
        numbers[series] += 1
        taken.add(order["id"])


def _drop_the_rest(schedule: Schedule, last: Previous, outcomes: Sequence[str]) -> None:
    """Cancel the last list's jobs that are neither done nor listed, but for those past this list.

    The last list's own cancellations are repeated for as long as a calendar may still need them.
    """
    listed = {order["id"] for order in schedule["jobs"]}
    is_edition = last.start.isoformat()[:10] == schedule["start"][:10]
    schedule["cancelled"] += [
        dropped
        for dropped in last.cancelled
        if dropped["id"] not in listed and (is_edition or dropped["end"] > schedule["start"])
    ]
    for job, outcome in zip(last.all_jobs, outcomes, strict=True):
        if not job.id or job.id in listed or outcome in (DONE, UNKNOWN):
            continue
        start, end = (job.start or last.start).isoformat(), (job.end or last.end).isoformat()
        if outcome == AHEAD and start >= schedule["end"]:
            schedule["left_alone"].append(cast(dict[str, Any], job.as_order()))
        else:
            title = title_of(job.as_order())
            schedule["cancelled"].append(Dropped(id=job.id, title=title, start=start, end=end))
