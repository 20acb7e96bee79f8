"""The remedies that are tried on any line. Each is a changed line."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from assembly_sim.evaluation.remedies.equipping import equippings_of
from assembly_sim.evaluation.remedies.losses import WHOLE_LINE
from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.model.changes import changed_line, stretch_time
from assembly_sim.model.crews import shift_crews, trades_of
from assembly_sim.model.hours import DAY, Hours, read_hours
from assembly_sim.model.members import Member, types_of
from assembly_sim.model.plant_spec import Crews, headcount
from assembly_sim.model.segments import segments_of, weeks_between
from assembly_sim.model.spec import Line
from assembly_sim.model.topology import MAIN, tree_of
from assembly_sim.support.errors import InputError

Kind = Literal[
    "crew",
    "window",
    "buffer",
    "machine",
    "equip",
    "stops",
    "setup",
    "life",
    "repair",
    "stock",
    "sensor",
    "faults",
    "random",
    "renewal",
]
USER_KIND = "own"
"""The kind of the remedies that come from the user's file."""
BRIEF_KINDS = ("buffer", "machine", "equip", "stops", "setup", USER_KIND)
"""The kinds of remedy that may act within a few parts, which the coarse line cannot show."""
QUARTER = 0.25
WINDOW_LENGTHENING = 1.5
FEWEST_ADDED_PLACES = 2
NEW_WINDOWS = ("Sat 06:00-14:00", "Sun 06:00-14:00", "Wed 22:00-02:00")
"""The hours for a new window. The first that are free are tried."""
JOB_NAMES = {
    "preventive": "services",
    "overhaul": "overhauls",
    "corrective": "repairs",
    "inspection": "inspections",
}
Data = dict[str, Any]


class Remedy(NamedTuple):
    """A Remedy is a changed line, with what was changed and where."""

    kind: str
    place: str
    text: str
    line: Line
    units: float = 1
    """The crews, places or spares that the remedy adds, for which the user may state a cost."""


class _Proposal(NamedTuple):
    """A _Proposal is a remedy whose line is yet to be made."""

    kind: Kind
    place: str
    text: str
    edit: Callable[[Data], object] | Data
    """Either a function that edits the line's data in place, or `change` keys."""
    units: float = 1


def remedies_of(spec: Line, busiest: str | None = None) -> Iterator[Remedy]:
    """Yield the standard remedies for a line.

    A remedy that would break a limit, or leave a job with no window, is left out. On a line with
    trades, any crew that is added is of the `busiest` one, or else of the first.
    """
    busiest = busiest or next(iter(trades_of(spec)), None)
    proposals = (
        *_crew_proposals(spec, busiest),
        *_window_proposals(spec, busiest),
        *_station_proposals(spec),
        *_equipping_proposals(spec),
        *_component_proposals(spec),
        *_stock_proposals(spec),
    )
    for kind, place, text, edit, units in proposals:
        with suppress(InputError):
            data = without_records(spec).model_dump(mode="json", exclude_none=True)
            if callable(edit):
                edit(data)
            line = changed_line(parse_line(data, spec.name), {} if callable(edit) else edit)
            yield Remedy(kind, place, text, line, units)


def without_records(spec: Line) -> Line:
    """Return the line without what was logged and measured, which a change would make untrue."""

    def unlogged(component: Any) -> Any:
        return component.model_copy(update={"logged": None})

    stations = []
    for station in spec.stations:
        components = tuple(map(unlogged, station.components))
        stations.append(unlogged(station).model_copy(update={"components": components}))
    return spec.model_copy(update={"stations": tuple(stations), "measured": None})


def _setting(*path: Any, to: Any) -> Callable[[Data], None]:
    """Return an edit that sets the value at a path of keys in the line's data."""

    def edit(data: Any) -> None:
        for key in path[:-1]:
            data = data[key]
        data[path[-1]] = to

    return edit


def _crew_proposals(spec: Line, busiest: str | None) -> Iterator[_Proposal]:
    """Propose one crew more in each shift, and one less of each trade of which a shift has two."""
    wearing_machines = sum(
        station.machines
        for station in spec.stations
        if any(component.wear for component in station.fitted)
    )
    shifts = shift_crews(spec)
    if any(headcount(crews) < wearing_machines for crews in shifts):
        text = f"One {busiest or 'crew'} more"
        yield _Proposal("crew", busiest or WHOLE_LINE, text, _changing_shifts(busiest, 1))
    for trade in trades_of(spec) or (None,):
        if any(headcount(crews, trade) > 1 for crews in shifts):
            text = f"One {trade or 'crew'} less"
            yield _Proposal("crew", trade or WHOLE_LINE, text, _changing_shifts(trade, -1), -1)


def _changing_shifts(trade: str | None, change: int) -> Callable[[Data], None]:
    """Return an edit that changes the crews of the line, and of each shift that has its own."""

    def edit(data: Data) -> None:
        for owner in (data, *data.get("calendar", {}).get("shifts", ())):
            if isinstance(owner, dict) and "crews" in owner:
                owner["crews"] = _changed_crews(owner["crews"], trade, change)

    return edit


def _changed_crews(crews: Crews, trade: str | None, change: int) -> Crews:
    """Return the crews with one more or one less of a trade. The last of them always stays."""
    count = headcount(crews, trade)
    count = max(count + change, min(count, 1))
    if trade is None:
        return count
    return (crews if isinstance(crews, dict) else {}) | {trade: count}


def _window_proposals(spec: Line, busiest: str | None) -> Iterator[_Proposal]:
    """Propose to make each window longer, weekly or better staffed, and to add a new one."""
    if not (spec.calendar and any(member.spec.wear for member in types_of(spec))):
        return
    windows = spec.calendar.windows
    for number, window in enumerate(windows):
        if window.dates:  # it comes once, so it earns nothing year after year
            continue
        path = ("calendar", "windows", number)
        name = window.when
        hours = read_hours(window.when)
        longer = str(hours._replace(minutes=min(DAY, round(WINDOW_LENGTHENING * hours.minutes))))
        if longer != name:
            edit = _setting(*path, "when", to=longer)
            yield _Proposal("window", name, f"Lengthen the window to {longer}", edit)
        if weeks_between(window, spec.time_unit) > 1:
            edit = _setting(*path, "every", to=None)
            yield _Proposal("window", name, f"Hold the window {name} every week", edit)
        edit = _setting(*path, "crews", to=_changed_crews(window.crews, busiest, 1))
        yield _Proposal("window", name, f"One {busiest or 'crew'} more in the window {name}", edit)

    if free_hours := [when for when in NEW_WINDOWS if _is_free(spec, read_hours(when))]:
        when = free_hours[0]
        cost_factor = max((window.cost_factor for window in windows), default=1)
        existing = [window.model_dump(mode="json") for window in windows]
        added = {"when": when, "cost_factor": cost_factor, "crews": _changed_crews(0, busiest, 1)}
        edit = _setting("calendar", "windows", to=[*existing, added])
        yield _Proposal("window", when, f"Add a weekly window on {when}", edit)


def _is_free(spec: Line, hours: Hours) -> bool:
    """Return whether no shift or window overlaps these hours, on the first day that they come."""
    start, end = hours.stretches()[0]
    segments = segments_of(spec)
    segment_ends = segments["length"].cumsum()
    overlaps = (segment_ends > start) & (segment_ends - segments["length"] < end)
    return not (segments["shift"] | segments["window"])[overlaps].any()


def _station_proposals(spec: Line) -> Iterator[_Proposal]:
    """Propose for each station more buffer, another machine, and less time in stops and set-ups."""
    for s, station in enumerate(spec.stations):
        name = station.name
        if station is not spec.stations[-1]:
            added = max(FEWEST_ADDED_PLACES, station.buffer)
            text = f"{added} more buffer places after {name}"
            yield _Proposal("buffer", name, text, {"buffer": {name: station.buffer + added}}, added)
        yield _Proposal("machine", name, f"Another machine at {name}", _adding_machine(s))
        if station.stops:
            edit = _scaling_stops(s, "mtbf", 1 / (1 - QUARTER))
            yield _Proposal("stops", name, f"A quarter fewer short stops at {name}", edit)
            text = f"Clear the short stops at {name} a quarter sooner"
            yield _Proposal("stops", name, text, _scaling_stops(s, "mttr", 1 - QUARTER))
        if station.setup and tree_of(spec).branch[s] == MAIN and len(spec.models) > 1:
            quicker = {
                old: {new: (1 - QUARTER) * station.setup_time(old, new) for new in spec.models}
                for old in spec.models
            }
            edit = _setting("stations", s, "setup", to=quicker)
            yield _Proposal("setup", name, f"Set-ups a quarter shorter at {name}", edit)


def _equipping_proposals(spec: Line) -> Iterator[_Proposal]:
    """Propose to equip a neighbour for each task that is tied. The place is the task's station."""
    for task, home, helper, eligible in equippings_of(spec):
        text = f"Equip {helper} for {spec.tasks[task].name}"
        yield _Proposal("equip", home, text, _setting("tasks", task, "eligible", to=eligible))


def _adding_machine(s: int) -> Callable[[Data], None]:
    """Return an edit that adds a machine to station s, with an asset id where each has its own."""

    def edit(data: Data) -> None:
        station = data["stations"][s]
        station["machines"] += 1
        for owner in (station, *station["components"]):
            if len(owner.get("asset", ())) > 1:
                owner["asset"] = (*owner["asset"], "new")

    return edit


def _scaling_stops(s: int, key: str, factor: float) -> Callable[[Data], None]:
    """Return an edit that multiplies the `mtbf` or `mttr` of every short stop at station s."""

    def edit(data: Data) -> None:
        for stop in data["stations"][s]["stops"]:
            stretch_time(stop[key], factor)

    return edit


def _component_proposals(spec: Line) -> Iterator[_Proposal]:
    """Propose for each type that wears a longer life, quicker repairs, a sensor, fewer failures."""
    for member in types_of(spec):
        name = member.type_name
        wear = member.spec.wear
        repair = member.spec.corrective
        if not (wear and repair):
            continue
        longer = {"life_factor": {name: 1 + QUARTER}}
        yield _Proposal("life", name, f"A quarter longer life for {name}", longer)
        if repair.time.expected:
            quicker = {"repair_time_factor": {name: 1 - QUARTER}}
            yield _Proposal("repair", name, f"Repair {name} in a quarter less time", quicker)
        if wear.is_hidden:
            sensor = {"sensor": {name: "exact"}}
            yield _Proposal("sensor", name, f"An exact sensor on {name}", sensor)
        yield from _failure_pattern_proposals(spec, member)


def _stock_proposals(spec: Line) -> Iterator[_Proposal]:
    """Propose to stock one more of each spare, and one less."""
    for name, spare in spec.spares.items():
        for units, word in ((1, "more"), (-1, "less")):
            stock = {"stock": {name: spare.stock + units}}
            yield _Proposal("stock", name, f"One {name} {word} in stock", stock, units)


def _failure_pattern_proposals(spec: Line, member: Member) -> Iterator[_Proposal]:
    """Propose remedies for the failures that no interval between services can prevent."""
    station = spec.stations[member.station]
    component = member.spec
    name = member.type_name
    wear = component.wear
    repair = component.corrective
    assert wear and repair
    is_ageless = wear.shape == 1
    path: tuple[str | int, ...] = ("stations", member.station)
    if station.components:
        path += ("components", station.components.index(component))

    for key, jobs in JOB_NAMES.items():
        if (job := getattr(component, key)) and job.infant and job.infant.chance:
            edit = _setting(*path, key, "infant", "chance", to=job.infant.chance / 2)
            yield _Proposal("faults", name, f"Halve the faults that {jobs} plant on {name}", edit)
    if wear.random or is_ageless:
        rarer = wear.model_dump(mode="json", exclude_none=True)
        for key in ("random", "scale") if is_ageless else ("random",):
            rarer[key] = rarer.get(key) and 2 * rarer[key]
        edit = _setting(*path, "wear", to=rarer)
        yield _Proposal("random", name, f"Halve the random failures of {name}", edit)
    if repair.restores < 1 and not is_ageless:
        renewing: Data = repair.model_dump(mode="json", exclude_none=True) | {"restores": 1}
        renewing.get("uncertainty", {}).pop("restores", None)
        edit = _setting(*path, "corrective", to=renewing)
        yield _Proposal("renewal", name, f"Make repairs renew {name}", edit)
