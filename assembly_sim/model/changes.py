"""What-if changes to a line's figures. None touches the tasks, so the line's plans still hold."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Discriminator, Field, Tag

from assembly_sim.model import limits
from assembly_sim.model.members import types_of
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Sensor
from assembly_sim.model.values import Amount, Name, Positive
from assembly_sim.support.errors import InputError, suggestion
from assembly_sim.support.settings import BY_MODEL, ONE, Settings, validated


def _one_or_by_station(kind: Any) -> Any:
    either = Discriminator(lambda value: BY_MODEL if isinstance(value, Mapping) else ONE)
    return Annotated[Annotated[kind, Tag(ONE)] | Annotated[dict[Name, kind], Tag(BY_MODEL)], either]


Places: Any = _one_or_by_station(Annotated[int, Field(ge=0, le=limits.BUFFER)])
Stretch: Any = _one_or_by_station(Positive)
Stocks: Any = _one_or_by_station(Annotated[int, Field(ge=0, le=limits.STOCK)])
Sensors: Any = _one_or_by_station(Literal["none", "exact"])
Factor: Any = _one_or_by_station(Amount)


class Changes(Settings):
    """`conf/change.yaml` says what each key does. None leaves a figure as it is."""

    crews: Annotated[int, Field(ge=1, le=limits.STATIONS)] | None = None
    buffer: Places | None = None
    life_factor: Stretch | None = None
    repair_time_factor: Stretch | None = None
    service_time_factor: Stretch | None = None
    failure_cost_factor: Factor | None = None
    cost_factor: Amount | None = None
    stock: Stocks | None = None
    sensor: Sensors | None = None


class _Asked(Settings):
    """Makes errors name a key as it is typed: `change.crews`."""

    change: Changes


def changed_line(line: Line, changes: Mapping[str, Any]) -> Line:
    """The line with `changes`, which has the keys of `Changes`. Raises InputError if unfit."""
    asked = validated(_Asked, {"change": changes}).change
    if asked == Changes():
        return line
    _check_names(asked, line)
    data = line.model_dump(exclude_none=True)
    data["crews"] = asked.crews or line.crews
    data["reassignment"]["cost"] *= _at(asked.cost_factor, [], 1)
    for name, spare in data["spares"].items():
        spare["stock"] = _at(asked.stock, [name], spare["stock"])
    if isinstance(asked.sensor, str):
        asked = asked.model_copy(update={"sensor": dict.fromkeys(_sensed(line), asked.sensor)})
    for station in data["stations"]:
        _change_station(station, asked)
    try:
        return validated(Line, data)
    except InputError as error:
        raise InputError(f"change: goes too far, since then {error}") from None


def _sensed(line: Line) -> list[str]:
    """The components with a noisy sensor or, if there is none, all that could have one."""
    wears = {one.type_name: one.spec.wear for one in types_of(line) if one.spec.wear}
    noisy = [name for name, wear in wears.items() if isinstance(wear.sensor, Sensor)]
    return noisy or [name for name, wear in wears.items() if wear.model == "markov"]


def _check_names(changes: Changes, line: Line) -> None:
    stations = [station.name for station in line.stations]
    either = list(dict.fromkeys(stations + [one.type_name for one in types_of(line)]))
    if changes.stock is not None and not line.spares:
        raise InputError(f"change.stock: {line.name} has no `spares`. Add them to the line file")
    for key, value in changes:
        names = {"buffer": stations, "stock": list(line.spares)}.get(key, either)
        for name in value if isinstance(value, dict) else ():
            if name not in names:
                remedy, kind = suggestion(name, names), "spare" if key == "stock" else "station"
                raise InputError(f"change.{key}: unknown {kind} {name!r}. {remedy}")


def _at(value: Any, names: Sequence[str], otherwise: Any) -> Any:
    """The value for all, or that for the first of the names that has one."""
    if isinstance(value, dict):
        value = next((value[name] for name in names if name in value), None)
    return otherwise if value is None else value


def _change_station(station: dict[str, Any], changes: Changes) -> None:
    name = station["name"]
    station["buffer"] = _at(changes.buffer, [name], station["buffer"])
    if "access" in station:
        station["access"]["cost"] *= _at(changes.cost_factor, [], 1)
    _change_component(station, [name], changes)
    for component in station["components"]:
        _change_component(component, [f"{name}/{component['name']}", name], changes)


def _change_component(component: dict[str, Any], names: list[str], changes: Changes) -> None:
    if _at(changes.life_factor, names, 1) != 1:
        component.pop("logged", None)  # the records are of other lives
    if "wear" in component:
        _stretch_life(component["wear"], _at(changes.life_factor, names, 1))
        component["wear"]["sensor"] = _at(changes.sensor, names, component["wear"]["sensor"])
    if "inspection" in component:
        component["inspection"]["cost"] *= _at(changes.cost_factor, names, 1)
    for kind in component.keys() & {"preventive", "corrective", "overhaul"}:
        job, repair = component[kind], kind == "corrective"
        stretch = changes.repair_time_factor if repair else changes.service_time_factor
        stretch_time(job["time"], _at(stretch, names, 1))
        job["cost"] *= _at(changes.cost_factor, names, 1)
        job["cost"] *= _at(changes.failure_cost_factor, names, 1) if repair else 1


def _stretch_life(wear: dict[str, Any], factor: float) -> None:
    """Sudden failures keep their share of all failures."""
    key = "life" if "life" in wear else "scale"
    wear[key] = np.multiply(wear[key], factor).tolist()
    wear["shock"] /= factor
    if "random" in wear:
        wear["random"] *= factor
    if "age" in wear.get("uncertainty", ()):
        wear["uncertainty"]["age"] *= factor
    if "tick" in wear and factor < 1:
        wear["tick"] = min(
            wear["tick"],
            *(wear["life"] if isinstance(wear["life"], list) else [wear["life"] / wear["levels"]]),
        )


def stretch_time(time: dict[str, Any], factor: float) -> None:
    """A time in whole numbers that no longer fits them becomes its continuous counterpart."""
    for key in time.keys() & {"mean", "low", "high", "mode"}:
        time[key] *= factor
    if time["dist"] == "integers" and (time["low"] % 1 or time["high"] % 1):
        time["dist"] = "uniform"
    if time["dist"] == "geometric" and time["mean"] < 1:
        time["dist"] = "exponential"
