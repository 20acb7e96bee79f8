"""Which column of a plant's records holds what, and which of its words mean a failure."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from assembly_sim.errors import InputError, suggestion
from assembly_sim.files.tables.cells import CLOCK, looks_like_dates
from assembly_sim.files.tables.reading import Column, Table, listed, title_key, words
from assembly_sim.settings import Settings

METERS = listed(
    "running hours, running, run, run hours, operating, operating hours, meter, hour meter, "
    "meter reading, counter, cumulative, cumulative time, odometer, betriebsstunden"
)
LIVES = listed("lifetime, life time, life, age, time to failure, ttf, tbf, time between failures")
DATES = listed("date, date time, datetime, timestamp, start, start date, start time, when, datum")
EITHER = listed("time, hours, minutes, days, years, cycles, miles, km")
EVENTS = listed(
    "event, failed, failure, event type, type, job type, maintenance type, work type, order type, "
    "kind, job, action, status, observed, censored, suspended"
)
ENTRIES = listed("entry, entry age, entry time, age at entry")
STATIONS = listed("station, workstation, machine, equipment, asset, system, unit, maschine")
STATIONS += tuple(f"{title} {suffix}" for title in STATIONS for suffix in ("name", "id", "no"))
DURATIONS = listed("duration, downtime, down time, repair time, job time, ttr, dauer")
WANTED = "a column of times or dates, such as `time` (or name yours with columns.time=TITLE)"


class Event(Enum):
    """How a life ended."""

    FAILURE = "failure"
    SERVICE = "preventive job"
    RUNNING = "still running"


_MEANINGS = {
    word: event
    for event, spellings in {
        Event.FAILURE: "1, true, yes, y, f, failure, failed, fail, fault, breakdown, corrective, "
        "cm, repair, unplanned, ausfall, störung",
        Event.SERVICE: "preventive, preventative, pm, service, serviced, planned, scheduled, "
        "overhaul, wartung",
        Event.RUNNING: "0, false, no, n, c, s, censored, right censored, suspended, suspension, "
        "running, end",
    }.items()
    for word in listed(spellings)
}
_SIGNED = {"-1": Event.FAILURE, "1": Event.SERVICE, "0": Event.RUNNING}


class Titles(Settings):
    """Column titles that the user names."""

    model_config = Settings.model_config | {"coerce_numbers_to_str": True}

    time: str | None = None
    failed: str | None = None
    entry: str | None = None
    station: str | None = None
    duration: str | None = None

    def score(self, row: Sequence[str]) -> int:
        """How many known titles a row has, if one of them can be the time."""
        keys = set(map(title_key, row)) - {""}
        named = {title_key(title) for _, title in self if title}
        times = {*METERS, *LIVES, *DATES, *EITHER, *DURATIONS} | named
        known = keys & {*times, *EVENTS, *ENTRIES, *STATIONS}
        return len(known) if keys & times or len(known) > 1 else 0


@dataclass
class LifeColumns:
    """The columns by role."""

    time: Column
    failed: Column | None
    entry: Column | None
    station: Column | None
    duration: Column | None
    dated: bool


def life_columns(table: Table, titles: Titles) -> LifeColumns:
    """The named columns, and for each other role the free column whose title fits it best."""
    chosen = {role: _titled(table, role, title) for role, title in titles if title}
    for role, known in (
        ("time", METERS + LIVES + DATES + EITHER + DURATIONS),
        ("failed", EVENTS),
        ("entry", ENTRIES),
        ("station", STATIONS),
        ("duration", DURATIONS),
    ):
        free = [one for one in table.named(known) if all(one is not c for c in chosen.values())]
        if free and role not in chosen:
            chosen[role] = _likeliest(table, role, free)
    if "time" not in chosen:
        raise InputError(
            f"{table.source}: among {table.titles()}, name the time: columns.time=TITLE"
        )
    time = chosen["time"]
    dated = title_key(time.title) in DATES or looks_like_dates(time)
    time = _with_time_of_day(table, time) if dated else time
    failed, entry, station, duration = map(chosen.get, ("failed", "entry", "station", "duration"))
    return LifeColumns(time, failed, entry, station, duration, dated)


def read_events(table: Table, column: Column | None, failure: Sequence[str]) -> list[Event]:
    """Each row's event. With `failure` given, any other code is a service or still running."""
    if column is None:
        return [Event.FAILURE] * len(table.rows)
    codes = [_code(cell) for cell in column.cells]
    if failure:
        meanings = {code: Event.SERVICE for code in codes if code}
        meanings |= dict.fromkeys(("running", "end"), Event.RUNNING)
        meanings |= {_code(code): Event.FAILURE for code in failure}
    elif "-1" in codes:
        meanings = _SIGNED
    elif title_key(column.title) in ("censored", "suspended"):
        meanings = _MEANINGS | dict.fromkeys(listed("1, true, yes, y"), Event.RUNNING)
        meanings |= dict.fromkeys(listed("0, false, no, n"), Event.FAILURE)
    else:
        meanings = _MEANINGS
    unknown = {code: index for index, code in reversed([*enumerate(codes)]) if code not in meanings}
    for index in sorted(unknown.values()):
        remedy = "Write failure or preventive, 1 or 0, or name your code: failure=CODE"
        table.complain(index, column, remedy)
    return [meanings.get(code, Event.RUNNING) for code in codes]


def _code(cell: str) -> str:
    try:
        return f"{float(cell.replace(',', '.')):.15g}"
    except ValueError:
        return words(cell).removesuffix(" maintenance")


def _titled(table: Table, role: str, title: str) -> Column:
    for same in (str.strip, words, title_key):
        if found := [column for column in table.columns if same(column.title) == same(title)]:
            return found[0]
    remedy = suggestion(title, [column.title for column in table.columns])
    raise InputError(f"{table.source}: columns.{role}: there is no column {title!r}. {remedy}")


def _likeliest(table: Table, role: str, columns: list[Column]) -> Column:
    if len(columns) > 1 and title_key(columns[0].title) == title_key(columns[1].title):
        raise InputError(
            f"{table.source}: the columns {columns[0].title!r} and {columns[1].title!r} both fit "
            f"one role. Remove one, or pick it with columns.{role}=TITLE"
        )
    if role == "failed":  # a `type` column may hold the type of machine
        understood = {*_MEANINGS, *_SIGNED}
        return max(columns, key=lambda one: {_code(cell) for cell in one.cells} <= understood)
    return columns[0]


def _with_time_of_day(table: Table, dates: Column) -> Column:
    """Joins a column of dates to a column of clock times, where the table has them apart."""
    for other in table.named(("time", "start time", "time of day")):
        if other is not dates and CLOCK.match(other.cells[0]):
            days = (cell.removesuffix(" 00:00:00") for cell in dates.cells)
            cells = [f"{day} {clock}" for day, clock in zip(days, other.cells, strict=True)]
            return Column(f"{dates.title} and {other.title}", cells)
    return dates
