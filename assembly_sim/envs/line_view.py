"""What a user's own function sees of a line: only what a plant knows, in the line file's units."""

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
"""Gives the worth and the price of each job in each replication, as `RulePolicy.quotes` does."""
_STATUSES, _PLANS = np.array(ACTIVITY_NAMES, object), np.array(VARIANT_NAMES, object)


class StationView(NamedTuple):
    """A station and the buffer after it.

    Of several machines it shows one that is up, if any; and of several components the most worn.
    """

    name: str
    status: str
    """working, starved, blocked, bypassed, changeover, waiting_for_crew (it has failed), service,
    repair, overhaul, stopped, closed, paused (a planned job has lost its crew), inspection,
    waiting_for_spare, setup or rework."""
    plan: str
    """How the plan treats it: normal, or the verb of a reassignment action such as cover."""
    level: int
    """0 when new; `failure_level` when failed."""
    age: float
    """Time on its wear clock since its last job."""
    services: int
    """Since it was last as new."""
    time_in_job: float
    buffer: int
    """Parts waiting after it."""
    buffer_places: int
    failure_level: int


class MachineView(NamedTuple):
    name: str
    station: str
    status: str
    time_in_job: float


class StatedParameters(NamedTuple):
    """What the line file says of a component. Times are means, without access.

    A parameter is None where the component does not wear, or has no such job.
    """

    mean_life: float | None
    shape: float | None
    """With `scale`, of a Weibull life."""
    scale: float | None
    service_time: float | None
    service_cost: float | None
    repair_time: float | None
    repair_cost: float | None
    spare: str | None


class ComponentView(NamedTuple):
    name: str
    """As in `weld 2/tips`, and in the actions."""
    machine: str
    level: int
    age: float
    services: int
    failure_level: int
    belief: tuple[float, ...]
    """Of hidden wear, the chance of each level; `level` is then that of its last reading."""
    station: str
    effective_age: float
    """The age that a Weibull life goes by: what its last job left, plus `age` as it has aged."""
    parts: int
    """Made since its last job, leaving out repairs that do not renew."""
    parameters: StatedParameters
    run_since_service: float
    """Time on its wear clock since its last service or overhaul, whatever was repaired."""
    since_service: float
    """Calendar time since its last service or overhaul began, or else since time 0."""


class CalendarView(NamedTuple):
    is_open: bool
    window_left: float
    """0 outside a window."""
    time_to_window: float
    """Until the next begins; infinite without windows."""


class JobQuote(NamedTuple):
    """A planned job that a crew could begin now."""

    action: str
    component: str
    worth: float
    """What doing it now saves against waiting."""
    price: float
    """What it would be charged now, plus the profit on the output that it would lose."""


@dataclass
class LineView:
    """A line at a decision. What is not a field is worked out when it is first read."""

    time: float
    free_crews: int
    plan: str
    """home or balance: the plan that covers and reliefs start from."""
    mix: dict[str, float]
    """Each model's share of the parts now launched."""
    stations: tuple[StationView, ...]
    legal: tuple[str, ...]
    """The actions that the function may return."""
    _moment: "_Moment" = field(init=False, repr=False, compare=False)
    _row: int = field(init=False, repr=False, compare=False)

    @property
    def line(self) -> Line:
        """The whole line file, with its defaults filled in."""
        return self._moment.viewer.spec

    @property
    def orders(self) -> int:
        """Those that wait, on a line with `release.every`."""
        return int(self._moment.known.floor["orders"][self._row])

    @property
    def spares(self) -> dict[str, int]:
        """The number of each that is on hand."""
        on_hand = self._moment.known.spares["on_hand"][self._row].tolist()
        return dict(zip(self.line.spares, on_hand, strict=False))

    @property
    def calendar(self) -> CalendarView:
        return self._moment.calendars[self._row]

    @cached_property
    def machines(self) -> tuple[MachineView, ...]:
        return _records(MachineView, self._moment.machines[self._row])

    @cached_property
    def components(self) -> tuple[ComponentView, ...]:
        return _records(ComponentView, self._moment.components[self._row])

    @cached_property
    def jobs(self) -> tuple[JobQuote, ...]:
        """Each service, overhaul and inspection that could begin now, the best bargain first."""
        worths, prices = (rows[self._row] for rows in self._moment.quotes)
        quotes = zip(self._moment.viewer.jobs, worths, prices, strict=True)
        found = (JobQuote(*job, worth, price) for job, worth, price in quotes if worth == worth)
        return tuple(sorted(found, key=lambda job: job.price - job.worth))


class Viewer:
    """Makes the views of one line. It holds what is the same at every decision."""

    def __init__(self, spec: Line, line: LineArrays, quotes: Quotes) -> None:
        self.spec, self.line, self.quotes = spec, line, quotes
        self.quantum, self.members = float(line.parameters.quantum), members_of(spec)
        self.stations, self.machines = [one.name for one in spec.stations], machine_names(spec)
        self.machine_stations = [self.stations[s] for s in line.machines["station"]]
        self.names = {
            key: [getattr(one, key) for one in self.members]
            for key in ("name", "machine_name", "station_name")
        }
        self.parameters = list(map(_parameters, self.members))
        self.mixes = [dict(zip(spec.models, mix, strict=True)) for mix in line.mixes.tolist()]
        owners = [self.names["name"][c] for c in line.jobs["component"]]
        jobs = zip(line.jobs["kind"], owners, strict=True)
        self.jobs = [(f"{VERBS.get(kind, 'maintain')} {name}", name) for kind, name in jobs]

    def views(
        self, engine: Engine, which: Array, actions: tuple[str, ...], legal: Array
    ) -> Iterator[LineView]:
        """The views of the replications `which`. `legal` masks `actions`, for the whole batch."""
        moment = _Moment(self, engine)
        floors = (moment.known.floor[key].tolist() for key in ("now", "free_crews", "base", "mix"))
        rows = list(zip(*floors, moment.stations(), legal.tolist(), strict=True))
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
            view._moment, view._row = moment, i
            yield view


Columns = tuple[list[Any], ...]
"""Of one replication, a list for each field of a record."""


class _Moment:
    """What is known of a whole batch at one decision. Each part is converted once, on demand."""

    def __init__(self, viewer: Viewer, engine: Engine) -> None:
        self.viewer, self.engine, self.line = viewer, engine, viewer.line
        self.known: Batch = engine.known()

    def stations(self) -> list[Columns]:
        known, line, quantum = self.known, self.line, self.viewer.quantum
        machines, components, levels = known.machines, known.components, line.components["levels"]
        m = _highest(~is_down(machines["activity"]), line, "machine")
        c = _highest(components["level"] / levels, line, "component")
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
        viewer, known = self.viewer, self.known.machines
        return _by_replication(
            viewer.machines,
            viewer.machine_stations,
            _STATUSES[known["activity"]],
            known["time_in_job"] * viewer.quantum,
        )

    @cached_property
    def components(self) -> list[Columns]:
        viewer, known, figures = self.viewer, self.known.components, self.line.components
        beliefs = np.empty(known.shape, object)
        beliefs.fill(())
        for c in np.flatnonzero(figures["hidden"]):
            rows = self.known.beliefs[:, c, : figures["levels"][c]].tolist()
            beliefs[:, c] = np.fromiter(map(tuple, rows), object)
        serviced = np.where(np.isfinite(known["serviced"]), known["serviced"], 0)
        return _by_replication(
            viewer.names["name"],
            viewer.names["machine_name"],
            known["level"],
            known["run_time"] * viewer.quantum,
            known["services"],
            figures["levels"].tolist(),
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
        segments, left = (
            self.line.segments[self.known.floor["segment"]],
            self.known.floor["segment_left"],
        )
        in_window = np.where(segments["window"], left + segments["window_goes_on"], 0)
        times = np.array([in_window, left + segments["to_window"]]) * self.viewer.quantum
        return list(map(CalendarView, segments["open"].tolist(), *times.tolist()))

    @cached_property
    def quotes(self) -> tuple[list[list[float]], ...]:
        if not np.array_equal(self.engine.arrays().floor["now"], self.known.floor["now"]):
            raise InputError("view.jobs: the line has moved on. Read it when you get the view")
        return tuple(table.tolist() for table in self.viewer.quotes(self.engine))


def _parameters(member: Member) -> StatedParameters:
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
    """An array has a row for each replication, and a list is the same in all of them."""
    rows = (repeat(one) if isinstance(one, list) else one.tolist() for one in columns)
    return list(zip(*rows, strict=False))


def _records(kind: Any, columns: Columns) -> tuple[Any, ...]:
    return tuple(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))


def _highest(scores: Array, line: LineArrays, unit: str) -> tuple[Array, Array]:
    """An index that picks the machine or component with each station's first highest score.

    The scores are between 0 and 1.
    """
    order = np.argsort(2 * getattr(line, f"{unit}s")["station"] - scores, axis=1, kind="stable")
    return np.arange(len(scores))[:, None], order[:, line.stations[f"first_{unit}"]]
