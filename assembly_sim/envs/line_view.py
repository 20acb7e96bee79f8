"""What a user's own function sees of a line: only what a plant knows, in the line file's units."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, repeat
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.activities import ACTIVITY_NAMES, is_down
from assembly_sim.model.members import Member, machine_names, members_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array, Batch
from assembly_sim.model.spec import Line
from assembly_sim.model.variants import BASES, VARIANT_NAMES
from assembly_sim.policies.features.naming import VERBS
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.support.errors import InputError

Quotes = Callable[[Engine], tuple[Array, Array]]
"""A function like `RulePolicy.quotes`: each job's worth and price in each replication."""
_STATUSES = np.array(ACTIVITY_NAMES, object)
_PLANS = np.array(VARIANT_NAMES, object)


class StationView(NamedTuple):
    """A StationView shows a station and the buffer after it.

    Of several machines it shows one that is up, if any; and of several components the most worn.
    """

    name: str
    status: str
    """One of working, starved, blocked, bypassed, changeover, waiting_for_crew (it has failed),
    service, repair, overhaul, stopped, closed, paused (a planned job has lost its crew),
    inspection, waiting_for_spare, setup and rework."""
    plan: str
    """How the plan treats the station: normal, or a reassignment action's verb such as cover."""
    level: int
    """The wear level: 0 when new, and `failure_level` when failed."""
    age: float
    """The time on the wear clock since the last job."""
    services: int
    """The number of services since the component was last as new."""
    time_in_job: float
    buffer: int
    """The number of parts waiting after the station."""
    buffer_places: int
    failure_level: int


class MachineView(NamedTuple):
    """A MachineView shows what one machine is doing. `status` is as in `StationView`."""

    name: str
    station: str
    status: str
    time_in_job: float


class StatedParameters(NamedTuple):
    """StatedParameters are what the line file says of a component. Times are means, without access.

    A parameter is None where the component does not wear, or has no such job.
    """

    mean_life: float | None
    shape: float | None
    """The shape of a Weibull life, whose scale is `scale`."""
    scale: float | None
    service_time: float | None
    service_cost: float | None
    repair_time: float | None
    repair_cost: float | None
    spare: str | None


class ComponentView(NamedTuple):
    """A ComponentView shows one component's wear, its history and its stated parameters."""

    name: str
    """The component's name as the actions give it, such as `weld 2/tips`."""
    machine: str
    level: int
    age: float
    services: int
    failure_level: int
    belief: tuple[float, ...]
    """The chance of each level if the wear is hidden; `level` is then that of the last reading."""
    station: str
    effective_age: float
    """The age that a Weibull life goes by: what its last job left, plus `age` as it has aged."""
    parts: int
    """The parts made since the last job, leaving out repairs that do not renew."""
    parameters: StatedParameters
    run_since_service: float
    """The time on the wear clock since the last service or overhaul, whatever was repaired."""
    since_service: float
    """The calendar time since the last service or overhaul began, or else since time 0."""


class CalendarView(NamedTuple):
    """A CalendarView shows whether the line is open, and how its maintenance windows lie."""

    is_open: bool
    window_left: float
    """The time until the current window ends, or 0 outside a window."""
    time_to_window: float
    """The time until the next window begins, which is infinite without windows."""


class JobQuote(NamedTuple):
    """A JobQuote gives the worth and the price of a planned job that a crew could begin now."""

    action: str
    component: str
    worth: float
    """What doing the job now saves against waiting."""
    price: float
    """What the job would be charged now, plus the profit on the output that it would lose."""


@dataclass
class LineView:
    """A LineView shows a line at a decision. Its properties are worked out when first read."""

    time: float
    free_crews: int
    plan: str
    """The plan that covers and reliefs start from: home or balance."""
    mix: dict[str, float]
    """Each model's share of the parts now launched."""
    stations: tuple[StationView, ...]
    legal: tuple[str, ...]
    """The actions that the function may return."""
    _batch: "_KnownBatch" = field(init=False, repr=False, compare=False)
    _row: int = field(init=False, repr=False, compare=False)

    @property
    def line(self) -> Line:
        """The whole line file, with its defaults filled in."""
        return self._batch.viewer.spec

    @property
    def orders(self) -> int:
        """The number of orders that wait, on a line with `release.every`."""
        return int(self._batch.known.floor["orders"][self._row])

    @property
    def spares(self) -> dict[str, int]:
        """The number of each spare that is on hand."""
        on_hand = self._batch.known.spares["on_hand"][self._row].tolist()
        return dict(zip(self.line.spares, on_hand, strict=False))

    @property
    def calendar(self) -> CalendarView:
        return self._batch.calendars[self._row]

    @cached_property
    def machines(self) -> tuple[MachineView, ...]:
        return _records(MachineView, self._batch.machines[self._row])

    @cached_property
    def components(self) -> tuple[ComponentView, ...]:
        return _records(ComponentView, self._batch.components[self._row])

    @cached_property
    def jobs(self) -> tuple[JobQuote, ...]:
        """Each service, overhaul and inspection that could begin now, the best bargain first."""
        worths, prices = (rows[self._row] for rows in self._batch.quotes)
        quotes = zip(self._batch.viewer.jobs, worths, prices, strict=True)
        # The worth of a job that cannot begin is NaN.
        possible = (
            JobQuote(*job, worth, price) for job, worth, price in quotes if not math.isnan(worth)
        )
        return tuple(sorted(possible, key=lambda job: job.price - job.worth))


class Viewer:
    """A Viewer makes the views of one line, and holds what is the same at every decision."""

    def __init__(self, spec: Line, line: LineArrays, quotes: Quotes) -> None:
        self.spec = spec
        self.line = line
        self.quotes = quotes
        self.quantum = float(line.parameters.quantum)
        self.members = members_of(spec)
        self.stations = [station.name for station in spec.stations]
        self.machines = machine_names(spec)
        self.machine_stations = [self.stations[s] for s in line.machines["station"]]
        self.names = {
            key: [getattr(member, key) for member in self.members]
            for key in ("name", "machine_name", "station_name")
        }
        self.parameters = list(map(_stated_parameters, self.members))
        self.mixes = [dict(zip(spec.models, mix, strict=True)) for mix in line.mixes.tolist()]
        owners = [self.names["name"][c] for c in line.jobs["component"]]
        jobs = zip(line.jobs["kind"], owners, strict=True)
        self.jobs = [(f"{VERBS.get(kind, 'maintain')} {name}", name) for kind, name in jobs]

    def views(
        self, engine: Engine, which: Array, actions: tuple[str, ...], legal: Array
    ) -> Iterator[LineView]:
        """Yield a view of each replication whose number is in `which`.

        `legal` is a mask of `actions`, shaped [replications, actions] for the whole batch.
        """
        batch = _KnownBatch(self, engine)
        floors = (batch.known.floor[key].tolist() for key in ("now", "free_crews", "base", "mix"))
        rows = list(zip(*floors, batch.stations(), legal.tolist(), strict=True))
        for i in which.tolist():
            now, free_crews, base, mix, stations, mask = rows[i]
            view = LineView(
                now * self.quantum,
                free_crews,
                BASES[base],
                self.mixes[mix].copy(),
                _records(StationView, stations),
                tuple(compress(actions, mask)),
            )
            view._batch, view._row = batch, i
            yield view


Columns = tuple[list[Any], ...]
"""The records of one replication, as a list of values for each field."""


class _KnownBatch:
    """A _KnownBatch holds the known state of all replications at one decision.

    Each part is converted to Python values once, on demand. It comes as a list with an entry for
    each replication, in the order of the fields of its view.
    """

    def __init__(self, viewer: Viewer, engine: Engine) -> None:
        self.viewer = viewer
        self.engine = engine
        self.line = viewer.line
        self.known: Batch = engine.known()

    def stations(self) -> list[Columns]:
        """Return the fields of `StationView`. Unlike the other parts, they are not cached."""
        known, line, quantum = self.known, self.line, self.viewer.quantum
        machines, components = known.machines, known.components
        levels = line.components["levels"]
        m = _highest_in_station(~is_down(machines["activity"]), line, "machine")
        c = _highest_in_station(components["level"] / levels, line, "component")
        return _by_replication(
            self.viewer.stations,
            _STATUSES[machines["activity"][m]],
            _PLANS[known.stations["variant"]],
            components["level"][c],
            components["run_time"][c] * quantum,
            components["services"][c],
            machines["time_in_job"][m] * quantum,
            known.buffers["parts"],
            line.buffers["places"].tolist(),
            levels[c[1]],
        )

    @cached_property
    def machines(self) -> list[Columns]:
        viewer = self.viewer
        known = self.known.machines
        return _by_replication(
            viewer.machines,
            viewer.machine_stations,
            _STATUSES[known["activity"]],
            known["time_in_job"] * viewer.quantum,
        )

    @cached_property
    def components(self) -> list[Columns]:
        viewer = self.viewer
        known = self.known.components
        parameters = self.line.components
        beliefs = np.empty(known.shape, object)
        beliefs.fill(())
        for c in np.flatnonzero(parameters["hidden"]):
            rows = self.known.beliefs[:, c, : parameters["levels"][c]].tolist()
            beliefs[:, c] = np.fromiter(map(tuple, rows), object)
        serviced = np.where(np.isfinite(known["serviced"]), known["serviced"], 0)
        return _by_replication(
            viewer.names["name"],
            viewer.names["machine_name"],
            known["level"],
            known["run_time"] * viewer.quantum,
            known["services"],
            parameters["levels"].tolist(),
            beliefs,
            viewer.names["station_name"],
            known["effective_age"] * viewer.quantum,
            known["parts"],
            viewer.parameters,
            known["run_since_service"] * viewer.quantum,
            (self.known.floor["now"][:, None] - serviced) * viewer.quantum,
        )

    @cached_property
    def calendars(self) -> list[CalendarView]:
        segments = self.line.segments[self.known.floor["segment"]]
        left = self.known.floor["segment_left"]
        in_window = np.where(segments["window"], left + segments["window_goes_on"], 0)
        times = np.array([in_window, left + segments["to_window"]]) * self.viewer.quantum
        return list(map(CalendarView, segments["open"].tolist(), *times.tolist()))

    @cached_property
    def quotes(self) -> tuple[list[list[float]], ...]:
        """The jobs' worths and prices, each [replications, jobs].

        Reading them raises InputError if the line has moved on since the view was made.
        """
        if not np.array_equal(self.engine.arrays().floor["now"], self.known.floor["now"]):
            raise InputError("view.jobs: the line has moved on. Read it when you get the view")
        return tuple(table.tolist() for table in self.viewer.quotes(self.engine))


def _stated_parameters(member: Member) -> StatedParameters:
    wear, service, repair = member.spec.wear, member.spec.preventive, member.spec.corrective
    return StatedParameters(
        mean_life=wear.mean_life if wear else None,
        shape=wear.shape if wear else None,
        scale=wear.scale if wear else None,
        service_time=service.time.expected if service else None,
        service_cost=service.cost if service else None,
        repair_time=repair.time.expected if repair else None,
        repair_cost=repair.cost if repair else None,
        spare=member.spec.spare,
    )


def _by_replication(*columns: Array | list[Any]) -> list[Columns]:
    """Regroup columns into a tuple of lists for each replication.

    An array has a row for each replication, and a list is the same in all of them.
    """
    rows = (repeat(column) if isinstance(column, list) else column.tolist() for column in columns)
    return list(zip(*rows, strict=False))


def _records(kind: Any, columns: Columns) -> tuple[Any, ...]:
    """Turn columns into named tuples of the class `kind`, bypassing its slower constructor."""
    return tuple(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))


def _highest_in_station(scores: Array, line: LineArrays, unit: str) -> tuple[Array, Array]:
    """Return an index that picks each station's first machine or component of highest score.

    `scores` is [replications, machines or components], with values between 0 and 1.
    """
    # Stations are 2 apart in the sort key, so a score only orders the units within its station.
    order = np.argsort(2 * getattr(line, f"{unit}s")["station"] - scores, axis=1, kind="stable")
    return np.arange(len(scores))[:, None], order[:, line.stations[f"first_{unit}"]]
