"""Checks of a line's trades and routines against its crews and its machines."""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from assembly_sim.model import limits
from assembly_sim.model.crews import machines_by_name, stated_crews, trades_of
from assembly_sim.model.plant_spec import Routine, headcount
from assembly_sim.model.practice import ALL
from assembly_sim.model.segments import most_on_duty
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Job
from assembly_sim.model.units import conversion
from assembly_sim.support.errors import suggestion
from assembly_sim.support.settings import MOST_SHOWN, Location, Problem

ALIKE = 0.85
"""How alike an unused trade's name must be to a used one's to count as a misspelling of it."""


def trade_problems(line: Line) -> list[Problem]:
    """Return what is wrong with the line's trades, or else with the jobs that need them."""
    problems = list(_crew_problems(line))
    return problems or list(islice(_demand_problems(line), MOST_SHOWN))


def _crew_problems(line: Line) -> Iterator[Problem]:
    """Yield a problem for too many trades or crews, a misspelt trade, and crews of no trade."""
    trades = trades_of(line)
    if len(trades) > limits.TRADES:
        yield Problem(("crews",), f"has {len(trades)} trades, and the limit is {limits.TRADES}")
    spellings: dict[str, str] = {}
    needed = set(trades) & {job.trade for _, job in _jobs_of(line)}
    for location, crews in dict(stated_crews(line)).items():
        if headcount(crews) > limits.STATIONS:
            yield Problem(location, f"must be at most {limits.STATIONS} in all")
        if trades and crews and isinstance(crews, int):
            example = f"crews: {{{trades[0]}: {crews}}}"
            yield Problem(location, f"the line has trades, so say which these are: {example}")
        for trade in crews if isinstance(crews, dict) else ():
            if (first := spellings.setdefault(trade.casefold(), trade)) != trade:
                yield Problem(location, f"{trade!r} is also written {first!r}. Use one spelling")
            elif trade not in needed and (alike := get_close_matches(trade, needed, 1, ALIKE)):
                yield Problem(location, f"no job needs {trade!r}. Did you mean {alike[0]!r}?")


def _demand_problems(line: Line) -> Iterator[Problem]:
    """Yield a problem for each job of an unknown trade, or with more people than ever work."""
    trades = trades_of(line)
    most: dict[str | None, int] = {}
    for location, job in _jobs_of(line):
        trade = job.trade if trades else None
        if trade and trade not in trades:
            text = f"unknown trade {trade!r}. Add it under `crews`, or correct it"
            yield Problem((*location, "trade"), f"{text}. {suggestion(trade, trades)}")
        elif trade or job.people:
            if trade not in most:
                most[trade] = most_on_duty(line, trade)
            if (job.people or 1) > most[trade]:
                who = f"of the trade {trade!r}" if trade else "crews"
                text = f"needs {job.people or 1} {who}, and at most {most[trade]} are ever on duty"
                key = "people" if job.people else "trade"
                yield Problem((*location, key), f"{text}. Give a shift or a window more `crews`")


def _jobs_of(line: Line) -> Iterator[tuple[Location, Job | Routine]]:
    """Yield every job of a component, and every routine, with its place in the line file."""
    for s, station in enumerate(line.stations):
        for k, component in enumerate(station.fitted):
            within: Location = ("components", k) if station.components else ()
            for key, job in component:
                if isinstance(job, Job):
                    yield ("stations", s, *within, key), job
    for number, routine in enumerate(line.routines):
        yield ("routines", number), routine


def routine_problems(line: Line) -> Iterator[Problem]:
    """Yield the problems of routines: unknown machines, repeats, and times that cannot be kept."""
    named = machines_by_name(line)
    earlier: set[tuple[str, int | None]] = set()
    for number, routine in enumerate(line.routines):
        machines: set[int | None] = set() if routine.machine else {None}
        unknown = [name for name in routine.machine if name not in named]
        unknown = [name for name in unknown if name.casefold() != ALL]
        for name in unknown[:3]:
            text = f"unknown machine {name!r}. {suggestion(name, named)}"
            yield Problem(("routines", number, "machine"), text)
        for name in set(routine.machine).difference(unknown):
            machines |= {member.machine for member in named.get(name) or named[ALL]}
        jobs = {(routine.name.casefold(), machine) for machine in machines}
        if jobs & earlier:
            text = f"{routine.name!r} is listed twice for one machine. Rename or remove one"
            yield Problem(("routines", number, "name"), text)
        earlier |= jobs
        for key, text in _time_problems(routine, conversion("h", line.time_unit)):
            yield Problem(("routines", number, key), text)


def _time_problems(routine: Routine, hour: float) -> Iterator[tuple[str, str]]:
    """Yield the key and the message for each of a routine's times that does not fit the others."""
    if routine.every < hour:
        yield "every", "must be at least 1 h. Give it a unit, as in `2 weeks`"
    elif routine.time >= routine.every:
        yield "time", "must be shorter than `every`. Give both a unit, as in `15 min`"
    elif (routine.within or 0) > routine.every:
        yield "within", "must be no longer than `every`. Give both a unit, as in `2 d`"
