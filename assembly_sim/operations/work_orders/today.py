"""Today's state becomes the list's initial state, from a state file or a maintenance export."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from assembly_sim.calibration.lives.on_line import LineLog
from assembly_sim.calibration.logs.history import History, Meaning, Row
from assembly_sim.io.states.spec import LineNow
from assembly_sim.io.states.state_file import StateFile
from assembly_sim.io.tables.questions import Answer, Question, Unanswered
from assembly_sim.model import limits
from assembly_sim.model.dates import SOME_MONDAY, monday_of, regions_to_choose_from
from assembly_sim.model.members import members_of
from assembly_sim.model.real_calendar import closed_days
from assembly_sim.model.segments import weeks_of
from assembly_sim.model.spec import Line
from assembly_sim.model.units import KNOWN_UNITS, conversion, unit_of
from assembly_sim.operations.advice.from_file import assumptions, engine_at
from assembly_sim.operations.advice.moments import needs_start
from assembly_sim.operations.work_orders.other_work import Workload
from assembly_sim.operations.work_orders.problem import InitialState
from assembly_sim.support.errors import InputError
from assembly_sim.training.trained import Trained

A_WEEK = timedelta(weeks=1)
BUSY_LOG = 20
"""A log with jobs on so many days shows how long the plant can go without one."""
LEAST_SILENCE, LEAST_SILENCE_OF_SHORT_LOG = 14, 56
"""An export is never stale if it ends fewer open days than this before the list."""


class Beginning(NamedTuple):
    """A list begins at a date on the plant's clock, which is a time on the line's own."""

    date: datetime
    time: float
    is_anchored: bool
    """Whether time 0 is a true date, and not just this week's Monday."""
    notes: list[str]


class Events(NamedTuple):
    """These are the dates on which planned jobs were done and components failed, by their names.

    A state file knows only each component's last job, of either kind, and has no `failures`.
    """

    jobs: Mapping[str, Sequence[datetime]]
    failures: Mapping[str, Sequence[datetime]] | None


class Today(NamedTuple):
    """Today holds the initial state, and all else that the list says about the present."""

    date: datetime
    initial: InitialState
    workload: Workload
    events: Events
    dated: set[int]
    """The components whose last job has a known time."""
    notes: list[str]


def beginning(spec: Line, stated: datetime | float | None, asked: str | None) -> Beginning:
    """Return when a list begins: on the date `asked` for, or else at a state's `stated` time.

    Raise InputError if the date is unreadable, or the line cannot be put on dates.
    """
    _check_has_dates(spec)
    calendar, unit = spec.calendar, timedelta(seconds=conversion(spec.time_unit, "s"))
    origin = _midnight(calendar.start) if calendar and calendar.start else None
    elapsed = stated if isinstance(stated, float | int) else None
    of_state = stated if isinstance(stated, datetime) else None
    if origin and elapsed is not None:
        of_state = origin + elapsed * unit
    zone = ZoneInfo(calendar.time_zone) if calendar and calendar.time_zone else None
    first = read_moment("from", asked) if asked else of_state or _midnight(datetime.now(zone))
    notes = []
    if of_state and first == _midnight(of_state):
        first = of_state
    elif of_state and of_state != first:
        notes.append(
            f"The state of {of_state:%Y-%m-%d %H:%M} is taken to hold on {first:%Y-%m-%d}."
        )
    elif not (asked or of_state):
        notes.append("No date is given, so the list begins this week. Set one with from=DATE.")

    is_anchored = bool(origin) or elapsed is not None
    if calendar and not origin:
        origin = _midnight(monday_of(first.date()))
        if elapsed is not None:
            origin -= elapsed * unit // A_WEEK * A_WEEK
            first = first if asked else origin + elapsed * unit
        elif any(window.from_ for window in calendar.windows):
            origin -= (origin.date() - SOME_MONDAY) % (weeks_of(spec) * A_WEEK)
        if elapsed is None and needs_start(spec):
            notes.append("The calendar has no `start`, so this is taken for its first week.")
    first = first.replace(second=0, microsecond=0)
    if not origin:
        return Beginning(first, elapsed or 0.0, is_anchored, notes)
    since = first - origin
    if since < timedelta():  # the pattern also runs backwards from its start
        since %= _weeks_to_repeat(spec) * A_WEEK
    return Beginning(first, since / unit, is_anchored, notes)


def _check_has_dates(spec: Line) -> None:
    """Raise InputError if the line's time unit is unknown, or its holidays need a region."""
    if not unit_of(spec.time_unit):
        raise InputError(
            f"{spec.name}: dates need a known time_unit, not {spec.time_unit!r:.40}. "
            f"Choose from: {KNOWN_UNITS}"
        )
    place = spec.calendar and spec.calendar.holidays
    if place and (regions := regions_to_choose_from(place)):
        raise InputError(
            f"{spec.name}: calendar.holidays: {place} has only the nationwide days. Write your "
            f"region in a copy of the line file, and give that as line_file=: {', '.join(regions)}"
        )


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time())


def read_moment(key: str, text: str) -> datetime:
    """Return the date, with any hour, that was typed for a key. Raise InputError if it is none."""
    moment = None
    with suppress(ValueError):
        moment = LineNow.model_validate({"time": text, "stations": {}}).time
    if not isinstance(moment, datetime) or not 1900 < moment.year < 2200:
        raise InputError(f"{key}: cannot read {text!r:.40}. Write 2027-01-06 or 2027-01-06T14:30")
    return moment


def _weeks_to_repeat(spec: Line) -> int:
    """Return after how many weeks the windows and the practice's dates repeat."""
    to_weeks = conversion(spec.time_unit, "week")
    intervals = (max(1, round(entry.every * to_weeks)) for entry in spec.practice if entry.every)
    return min(5000, math.lcm(weeks_of(spec), *intervals))


def check_is_current(spec: Line, history: History, first: datetime, until: datetime | None) -> None:
    """Raise `Unanswered` if an export ends so long before a list that it must lack jobs.

    That is half as long again as the log's longest silence, in days on which the plant is not
    shut. `until` is the user's word on the export's last day.
    """
    rows = history.done + [row for row in history.open_orders if row.is_down]
    days = sorted({history.date(row.finish).date() for row in rows if not math.isnan(row.start)})
    if not days:
        return
    closed = closed_days(spec.calendar, days[0], first.date()) if spec.calendar else set()

    def open_days(earlier: date, later: date) -> int:
        span = (later - earlier).days
        return span - sum(earlier + timedelta(number) in closed for number in range(span))

    longest = max((open_days(*pair) for pair in pairwise(days)), default=0)
    least = LEAST_SILENCE if len(days) >= BUSY_LOG else LEAST_SILENCE_OF_SHORT_LOG
    last = max(days[-1], until.date()) if until else days[-1]
    if open_days(last, first.date()) > max(least, 1.5 * longest):
        text = (
            f"{rows[0].source}: the export ends on {last}, {(first.date() - last).days} days "
            "before the list, so its jobs would seem overdue. Give a newer export, or"
        )
        choices = (
            Answer({"from": str(last + timedelta(1))}, "begin the list where it ends"),
            Answer({"until": str(first.date())}, "nothing has failed or been done since"),
        )
        raise Unanswered([Question(text, choices)])


def today_of(
    trained: Trained,
    file: StateFile,
    begins: Beginning,
    last_planned: Mapping[tuple[str, str], datetime],
    history: History | None = None,
    level_chances: Mapping[int, Sequence[float]] | None = None,
) -> Today:
    """Return today from a state, and from the history that gave that state, if one did.

    `last_planned` is for `Workload`. Raise InputError if the state is impossible.
    """
    file = file._replace(now=file.now.model_copy(update={"time": begins.time}))
    spec, first, members = trained.spec, begins.date, members_of(trained.spec)
    engine = engine_at(replace(trained, spec=_with_surplus(spec, file)), file, first)
    workload = Workload(spec, engine.line, first, history, last_planned)
    initial = InitialState(
        line=engine.line,
        known=engine.known(),
        date=first,
        level_chances=level_chances or {},
        is_anchored=begins.is_anchored,
        other_work=workload.other_work,
        ordered_for=workload.ordered_for,
        trades=workload.trades,
    )
    minute = conversion("min", spec.time_unit)
    last_jobs = {}
    for member in members:
        since = file.now.of(member.name).since_job
        if since is not None and since < 1e8 * minute:
            last_jobs[member.name] = [first - timedelta(minutes=round(since / minute))]
    events = Events(last_jobs, None)
    dated = {c for c, member in enumerate(members) if member.name in last_jobs}
    if history:
        log = LineLog(history, spec)
        events = _events_in(log, history)
        dated = {c for c in dated if any(map(_is_finished_job, log.jobs[c]))}
    notes = [*file.notes, *begins.notes, *assumptions(engine.line, spec, file.now), *workload.notes]
    return Today(first, initial, workload, events, dated, notes)


def _is_finished_job(row: Row) -> bool:
    return row.is_service or (row.meaning is Meaning.FAILURE and not row.is_down)


def _with_surplus(spec: Line, file: StateFile) -> Line:
    """Return the line with its stocks raised to any surplus in the state, so that it is used."""
    spares = dict(spec.spares)
    for name, given in (file.now.spares or {}).items():
        if name in spares and (given.on_hand or 0) > spares[name].stock:
            stock = (given.on_hand or 0) + max(given.on_order or 0, len(given.ordered))
            spares[name] = spares[name].model_copy(update={"stock": min(stock, limits.STOCK)})
    return spec.model_copy(update={"spares": spares})


def _events_in(log: LineLog, history: History) -> Events:
    """Return the starts of the services and the failures in a history."""
    services, failures = defaultdict(list), defaultdict(list)
    for c, rows in log.jobs.items():
        for row in rows:
            if row.is_service:
                services[log.members[c].name].append(history.date(row.start))
            elif row.meaning is Meaning.FAILURE:
                failures[log.members[c].name].append(history.date(row.start))
    return Events(dict(services), dict(failures))
