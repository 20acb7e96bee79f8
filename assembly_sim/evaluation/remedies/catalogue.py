"""The remedies that are tried on any line. Each is a changed line."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from assembly_sim.evaluation.remedies.losses import WHOLE_LINE
from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.model.changes import changed_line, stretch_time
from assembly_sim.model.hours import DAY, Hours, read_hours
from assembly_sim.model.members import Member, types_of
from assembly_sim.model.segments import segments_of, weeks_between
from assembly_sim.model.spec import Line
from assembly_sim.model.topology import MAIN, tree_of
from assembly_sim.support.errors import InputError

Kind = Literal[
    "crew",
    "window",
    "buffer",
    "machine",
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
OWN = "own"
BRIEF = ("buffer", "machine", "stops", "setup", OWN)
"""These may act within a few parts, which the coarse line cannot show."""
QUARTER, LONGER_WINDOW, LEAST_PLACES = 0.25, 1.5, 2
NEW_WINDOWS = ("Sat 06:00-14:00", "Sun 06:00-14:00", "Wed 22:00-02:00")
JOB_NAMES = {
    "preventive": "services",
    "overhaul": "overhauls",
    "corrective": "repairs",
    "inspection": "inspections",
}
Data = dict[str, Any]


class Remedy(NamedTuple):
    kind: str
    place: str
    text: str
    line: Line
    units: float = 1
    """The crews, places or spares that it adds, for which the user may state a cost."""


Edit = tuple[Kind, str, str, Callable[[Data], object] | Data, float]
"""A remedy whose line is yet to be made: by editing the line's data, or by `change` keys."""


def remedies_of(spec: Line) -> Iterator[Remedy]:
    """One that would break a limit, or leave a job with no window, is left out."""
    edits = (*_of_crews(spec), *_of_windows(spec), *_of_stations(spec), *_of_components(spec))
    for kind, place, text, edit, units in edits:
        with suppress(InputError):
            data = without_records(spec).model_dump(mode="json", exclude_none=True)
            if callable(edit):
                edit(data)
            line = changed_line(parse_line(data, spec.name), {} if callable(edit) else edit)
            yield Remedy(kind, place, text, line, units)


def without_records(spec: Line) -> Line:
    """What was logged and measured is of the line as it was."""

    def forgotten(one: Any) -> Any:
        return one.model_copy(update={"logged": None})

    stations = tuple(
        forgotten(one).model_copy(update={"components": tuple(map(forgotten, one.components))})
        for one in spec.stations
    )
    return spec.model_copy(update={"stations": stations, "measured": None})


def _setting(*path: Any, to: Any) -> Callable[[Data], None]:
    def edit(data: Any) -> None:
        for key in path[:-1]:
            data = data[key]
        data[path[-1]] = to

    return edit


def _of_crews(spec: Line) -> Iterator[Edit]:
    wearing = sum(one.machines for one in spec.stations if any(c.wear for c in one.fitted))
    if spec.crews < wearing:
        yield "crew", WHOLE_LINE, "One crew more", _setting("crews", to=spec.crews + 1), 1
    if spec.crews > 1:
        yield "crew", WHOLE_LINE, "One crew less", _setting("crews", to=spec.crews - 1), -1


def _of_windows(spec: Line) -> Iterator[Edit]:
    if not (spec.calendar and any(one.spec.wear for one in types_of(spec))):
        return
    windows = spec.calendar.windows
    for number, window in enumerate(windows):
        if window.only_on:  # it comes once, so it earns nothing year after year
            continue
        own, hours, name = ("calendar", "windows", number), read_hours(window.when), window.when
        longer = str(hours._replace(minutes=min(DAY, round(LONGER_WINDOW * hours.minutes))))
        if longer != name:
            yield (
                "window",
                name,
                f"Lengthen the window to {longer}",
                _setting(*own, "when", to=longer),
                1,
            )
        if weeks_between(window, spec.time_unit) > 1:
            yield (
                "window",
                name,
                f"Hold the window {name} every week",
                _setting(*own, "every", to=None),
                1,
            )
        more = _setting(*own, "crews", to=window.crews + 1)
        yield "window", name, f"One crew more in the window {name}", more, 1
    for when in [when for when in NEW_WINDOWS if _is_unused(spec, read_hours(when))][:1]:
        new = {"when": when, "cost_factor": max((one.cost_factor for one in windows), default=1)}
        added = _setting(
            "calendar", "windows", to=[*(one.model_dump(mode="json") for one in windows), new]
        )
        yield "window", when, f"Add a weekly window on {when}", added, 1


def _is_unused(spec: Line, hours: Hours) -> bool:
    segments = segments_of(spec)
    ends = segments["length"].cumsum()
    during = (ends > hours.stretches()[0][0]) & (
        ends - segments["length"] < hours.stretches()[0][1]
    )
    return not (segments["shift"] | segments["window"])[during].any()


def _of_stations(spec: Line) -> Iterator[Edit]:
    for s, station in enumerate(spec.stations):
        name = station.name
        if station is not spec.stations[-1]:
            more = max(LEAST_PLACES, station.buffer)
            text = f"{more} more buffer places after {name}"
            yield "buffer", name, text, {"buffer": {name: station.buffer + more}}, more
        yield "machine", name, f"Another machine at {name}", _adding_machine(s), 1
        if station.stops:
            fewer, shorter = (
                _stretching(s, "mtbf", 1 / (1 - QUARTER)),
                _stretching(s, "mttr", 1 - QUARTER),
            )
            yield "stops", name, f"A quarter fewer short stops at {name}", fewer, 1
            yield "stops", name, f"Clear the short stops at {name} a quarter sooner", shorter, 1
        if station.setup and tree_of(spec).branch[s] == MAIN and len(spec.models) > 1:
            quicker = {
                one: {
                    other: (1 - QUARTER) * station.setup_time(one, other) for other in spec.models
                }
                for one in spec.models
            }
            edit = _setting("stations", s, "setup", to=quicker)
            yield "setup", name, f"Set-ups a quarter shorter at {name}", edit, 1


def _adding_machine(s: int) -> Callable[[Data], None]:
    def edit(data: Data) -> None:
        station = data["stations"][s]
        station["machines"] += 1
        for owner in (station, *station["components"]):
            if len(owner.get("asset", ())) > 1:
                owner["asset"] = (*owner["asset"], "new")

    return edit


def _stretching(s: int, key: str, factor: float) -> Callable[[Data], None]:
    def edit(data: Data) -> None:
        for stop in data["stations"][s]["stops"]:
            stretch_time(stop[key], factor)

    return edit


def _of_components(spec: Line) -> Iterator[Edit]:
    for one in types_of(spec):
        name, wear, repair = one.type_name, one.spec.wear, one.spec.corrective
        if not (wear and repair):
            continue
        yield (
            "life",
            name,
            f"A quarter longer life for {name}",
            {"life_factor": {name: 1 + QUARTER}},
            1,
        )
        if repair.time.expected:
            quicker = {"repair_time_factor": {name: 1 - QUARTER}}
            yield "repair", name, f"Repair {name} in a quarter less time", quicker, 1
        if wear.is_hidden:
            yield "sensor", name, f"An exact sensor on {name}", {"sensor": {name: "exact"}}, 1
        yield from _of_failure_patterns(spec, one)
    for name, spare in spec.spares.items():
        for units, word in ((1, "more"), (-1, "less")):
            stock = {"stock": {name: spare.stock + units}}
            yield "stock", name, f"One {name} {word} in stock", stock, units


def _of_failure_patterns(spec: Line, member: Member) -> Iterator[Edit]:
    """Yield the remedies for failures that no interval between services can prevent."""
    station, component, name = spec.stations[member.station], member.spec, member.type_name
    wear, repair = component.wear, component.corrective
    assert wear and repair
    path: tuple[str | int, ...] = ("stations", member.station)
    if station.components:
        path += ("components", station.components.index(component))
    for key, jobs in JOB_NAMES.items():
        if (job := getattr(component, key)) and job.infant and job.infant.chance:
            edit = _setting(*path, key, "infant", "chance", to=job.infant.chance / 2)
            yield "faults", name, f"Halve the faults that {jobs} plant on {name}", edit, 1
    if wear.random or wear.shape == 1:
        rarer = wear.model_dump(mode="json", exclude_none=True)
        for key in ("random", "scale") if wear.shape == 1 else ("random",):
            rarer[key] = rarer.get(key) and 2 * rarer[key]
        edit = _setting(*path, "wear", to=rarer)
        yield "random", name, f"Halve the random failures of {name}", edit, 1
    if repair.restores < 1 and wear.shape != 1:
        renewing: Data = repair.model_dump(mode="json", exclude_none=True) | {"restores": 1}
        renewing.get("uncertainty", {}).pop("restores", None)
        edit = _setting(*path, "corrective", to=renewing)
        yield "renewal", name, f"Make repairs renew {name}", edit, 1
