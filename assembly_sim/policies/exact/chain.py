"""A small all-exponential line as a Markov decision process.

It is written from the model's description and shares no rule with the engines, so that each checks
the other.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from assembly_sim.balancing.balancer import home_of
from assembly_sim.model.graph import for_model, graph_of
from assembly_sim.model.plant_spec import headcount
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Station
from assembly_sim.model.topology import tree_of
from assembly_sim.support.errors import InputError

MOST_STATES = 500_000
"""The largest line that the solver takes, by the count of `_estimated_states`."""
ACCEPTED = (
    "The solver takes one model, one machine and one component a station, Markov wear and "
    "exponential times, with buffers, crews, costs, slowdown, scrap, shocks and overhauls"
)
EMPTY, BUSY, DONE = range(3)
"""What a station holds: no part, an unfinished one, or a finished one that is blocked."""
UP, FAILED, SERVICE, REPAIR, OVERHAUL = range(5)
"""The modes of a station. In those after FAILED, a crew is at work."""


class Cell(NamedTuple):
    """A Cell is the state of a station, and of the buffer after it."""

    mode: int = UP
    level: int = 0
    part: int = EMPTY
    spoiled: bool = False
    slowed_by: int = 0
    """The level at which the operation began."""
    buffer: tuple[bool, ...] = ()
    """Whether each part in the buffer is spoiled, oldest first."""

    def emptied(self) -> "Cell":
        """Return this cell without the part in its station."""
        return self._replace(part=EMPTY, spoiled=False, slowed_by=0)


Cells = tuple[Cell, ...]


class LineChain:
    """A LineChain lists the events and the choices in each state of a line.

    Making one raises InputError, with the reasons, if the line is not Markov or is too large.
    """

    def __init__(self, line: Line) -> None:
        if reasons := list(_obstacles(line)):
            listed = "\n  ".join(reasons[:12])
            raise InputError(
                f"{line.name} cannot be solved exactly. Use `train` on it.\n  {listed}\n{ACCEPTED}"
            )
        self.line = line
        self.stations: tuple[Any, ...] = line.stations
        (model,) = line.models
        graph = graph_of(line, model)
        homes = home_of(graph)
        self.times = [
            sum(time for time, home in zip(graph.times, homes, strict=True) if home == s)
            for s in range(len(line.stations))
        ]
        if not all(self.times):
            raise InputError(f"{line.name} cannot be solved exactly: a station has no work")
        self.part_value = for_model(line.part_value, model)
        self.start: Cells = (Cell(),) * len(line.stations)

    def events(self, cells: Cells) -> Iterator[tuple[float, float, Cells]]:
        """Yield each event's rate, its profit, and the line once parts have moved after it."""
        for s, cell in enumerate(cells):
            for rate, profit, after in self._station_events(s, cell):
                if rate:
                    yield rate, profit, self.move_parts((*cells[:s], after, *cells[s + 1 :]))

    def _station_events(self, s: int, cell: Cell) -> Iterator[tuple[float, float, Cell]]:
        """Yield the rate, the profit and the station's next state for each event at station s."""
        station = self.stations[s]
        wear = station.wear
        if cell.mode > FAILED:
            job = (station.preventive, station.corrective, station.overhaul)[cell.mode - SERVICE]
            yield 1 / job.time.expected, 0, cell._replace(mode=UP)
        if cell.mode != UP:
            return
        if cell.part == BUSY:
            slowdown = scrap_chance = 0
            if wear:
                square = (cell.slowed_by / wear.levels) ** 2
                slowdown, scrap_chance = wear.slowdown * square, wear.scrap * square
            rate = 1 / (self.times[s] * (1 + slowdown))
            yield rate * (1 - scrap_chance), *self._finish_part(s, cell, cell.spoiled)
            yield rate * scrap_chance, *self._finish_part(s, cell, True)
        if wear and (cell.part == BUSY or wear.clock == "calendar"):
            failure = -station.corrective.cost, self._stopped(cell, FAILED, 0)
            step = (0, cell._replace(level=cell.level + 1))
            yield wear.levels / wear.life, *(step if cell.level + 1 < wear.levels else failure)
            yield wear.shock * (cell.level / wear.levels) ** 2, *failure

    def _finish_part(self, s: int, cell: Cell, spoiled: bool) -> tuple[float, Cell]:
        """Return the profit and the cell once station s has finished its part."""
        if s == len(self.stations) - 1:
            return 0 if spoiled else self.part_value, cell.emptied()
        if len(cell.buffer) < self.stations[s].buffer:
            return 0, cell.emptied()._replace(buffer=(*cell.buffer, spoiled))
        return 0, cell._replace(part=DONE, spoiled=spoiled, slowed_by=0)

    def _stopped(self, cell: Cell, mode: int, level_after: int) -> Cell:
        """Return the cell once it is down in this mode, at the level that its job will leave."""
        cell = cell.emptied() if self.line.interrupted_part == "scrap" else cell
        return cell._replace(mode=mode, level=level_after)

    def choices(self, cells: Cells, first: int = 0) -> Iterator[tuple[float, Cells]]:
        """Yield the profit and the result of each legal set of jobs from station `first` on.

        Earlier stations come first. A free crew may not wait while a station has failed.
        """
        has_free_crew = sum(cell.mode > FAILED for cell in cells) < headcount(self.line.crews)
        if not (has_free_crew and any(cell.mode == FAILED for cell in cells)):
            yield 0, cells
        if not has_free_crew:
            return
        for s in range(first, len(cells)):
            for cost, cell in self._jobs(self.stations[s], cells[s]):
                for profit, after in self.choices((*cells[:s], cell, *cells[s + 1 :]), s + 1):
                    yield profit - cost, after

    @staticmethod
    def is_planned(before: Cells, after: Cells) -> bool:
        """Return whether a choice takes a station down that had not failed."""
        return any(old.mode == UP != new.mode for old, new in zip(before, after, strict=True))

    def _jobs(self, station: Any, cell: Cell) -> Iterator[tuple[float, Cell]]:
        """Yield the cost of each job that could start at a station, and its cell once it has."""
        if cell.mode == FAILED:
            yield 0, cell._replace(mode=REPAIR)  # a repair is paid for at the failure
        elif cell.mode == UP and cell.level:
            if service := station.preventive:
                level_after = math.floor(cell.level * (1 - service.restores) + 1e-9)
                yield service.cost, self._stopped(cell, SERVICE, level_after)
            if station.overhaul:
                yield station.overhaul.cost, self._stopped(cell, OVERHAUL, 0)

    def move_parts(self, cells: Cells) -> Cells:
        """Return the line once blocked stations have unloaded and empty ones have loaded."""
        line = list(cells)
        for s in reversed(range(len(line))):
            cell = line[s]
            if cell.part == DONE and len(cell.buffer) < self.stations[s].buffer:
                cell = cell.emptied()._replace(buffer=(*cell.buffer, cell.spoiled))
            line[s] = self._load(line, s, cell) if (cell.mode, cell.part) == (UP, EMPTY) else cell
        return tuple(line)

    def _load(self, line: list[Cell], s: int, cell: Cell) -> Cell:
        """Return station s's cell with the next part, if any, and take that part out of `line`."""
        spoiled = False
        if s:
            before = line[s - 1]
            if before.buffer:
                spoiled = before.buffer[0]
                line[s - 1] = before._replace(buffer=before.buffer[1:])
            elif before.part == DONE:
                spoiled = before.spoiled
                line[s - 1] = before.emptied()
            else:
                return cell
        slowed_by = cell.level if remembers_level(self.stations[s]) else 0
        return cell._replace(part=BUSY, spoiled=spoiled, slowed_by=slowed_by)


def remembers_level(station: Station) -> bool:
    """Return whether the state must hold the level at which a station's operation began."""
    return bool(station.wear and (station.wear.slowdown or station.wear.scrap))


def _obstacles(line: Line) -> Iterator[str]:
    """Yield each reason why the solver cannot take the line."""
    if len(line.models) > 1:
        yield "it has several models; the solver takes one"
    if keys := _keys_beyond_the_solver(line):
        yield f"it has {', '.join(keys)}, which the solver does not take"
    for station in line.stations:
        yield from (f"not Markov: {station.name}: {why}" for why in _why_not_markov(station))
    if (states := _estimated_states(line)) > MOST_STATES:
        yield (
            f"too large: about 10^{math.log10(states):.1f} states, and the limit is "
            f"{MOST_STATES:,}. Use fewer stations, levels or buffer places"
        )


def _keys_beyond_the_solver(line: Line) -> list[str]:
    """Return the keys of the line file that the line uses and the solver does not take."""
    components = [component for station in line.stations for component in station.fitted]
    wears = [component.wear for component in components if component.wear]
    repairs = [component.corrective for component in components if component.corrective]
    planned = [job for each in components for job in (each.preventive, each.overhaul) if job]
    used = {
        "sensor": any(wear.is_hidden for wear in wears),
        "a list of lives": any(isinstance(wear.life, tuple) for wear in wears),
        "inspection": any(component.inspection for component in components if component.wear),
        "wear.random": any(wear.random for wear in wears),
        "corrective.restores": any(job.restores < 1 for job in repairs),
        "infant": any(job.infant for job in (*repairs, *planned)),
        "a required job": any(entry.required for entry in line.practice),
    }
    for key in ("machines", "components", "access", "stops", "yield_", "rework"):
        field = Station.model_fields[key]
        used[field.alias or key] = any(getattr(s, key) != field.default for s in line.stations)
    used |= {key: bool(getattr(line, key)) for key in ("release", "calendar", "spares")}
    used["feeds"] = tree_of(line).has_joins
    return [key for key in used if used[key]]


def _why_not_markov(station: Station) -> Iterator[str]:
    if station.task_time.dist != "exponential":
        yield f"task_time is {station.task_time.dist}, not exponential"
    if not station.wear:
        return
    if station.wear.model != "markov" or station.wear.tick:
        yield "its wear is Weibull or comes in ticks"
    for name in ("preventive", "corrective", "overhaul"):
        job = getattr(station, name)
        if job and (job.time.dist != "exponential" or not job.time.expected):
            yield f"its {name} time is not exponential"
    if station.preventive and station.preventive.aging != 1:
        yield "with aging, the wear rate depends on its whole history"


def _estimated_states(line: Line) -> int:
    """Return about how many states the line has, as a product over its stations and buffers."""
    states = 1
    may_be_spoiled = False
    for s, station in enumerate(line.stations):
        if wear := station.wear:
            states *= (wear.levels + 3) * (wear.levels if remembers_level(station) else 1)
            may_be_spoiled |= wear.scrap > 0
        if s < len(line.stations) - 1:
            states *= 2 ** (station.buffer + 3) if may_be_spoiled else station.buffer + 3
    return states
