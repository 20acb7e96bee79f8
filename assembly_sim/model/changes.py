"""What-if changes to a line's parameters. None touches the tasks, so its plans still hold."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Discriminator, Field, Tag

from assembly_sim.model import limits
from assembly_sim.model.crews import stated_crews, trades_of
from assembly_sim.model.members import types_of
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Sensor
from assembly_sim.model.values import Amount, Name, Positive
from assembly_sim.support.errors import InputError, suggestion
from assembly_sim.support.settings import BY_MODEL, ONE, Settings, validated


def _one_or_by_station(kind: Any) -> Any:
    """Return the type of a setting that is one `kind` of value, or a mapping of names to such."""
    either = Discriminator(lambda value: BY_MODEL if isinstance(value, Mapping) else ONE)
    return Annotated[Annotated[kind, Tag(ONE)] | Annotated[dict[Name, kind], Tag(BY_MODEL)], either]


Places: Any = _one_or_by_station(Annotated[int, Field(ge=0, le=limits.BUFFER)])
Stretch: Any = _one_or_by_station(Positive)
Stocks: Any = _one_or_by_station(Annotated[int, Field(ge=0, le=limits.STOCK)])
Sensors: Any = _one_or_by_station(Literal["none", "exact"])
Factor: Any = _one_or_by_station(Amount)


class Changes(Settings):
    """Changes holds the keys of `conf/change.yaml`. None leaves a parameter as it is."""

    crews: Annotated[int, Field(ge=1, le=limits.STATIONS)] | None = None
    buffer: Places | None = None
    life_factor: Stretch | None = None
    repair_time_factor: Stretch | None = None
    service_time_factor: Stretch | None = None
    failure_cost_factor: Factor | None = None
    cost_factor: Amount | None = None
    stock: Stocks | None = None
    sensor: Sensors | None = None


class _ChangeSettings(Settings):
    """This wrapper makes errors name a key as it is typed: `change.crews`."""

    change: Changes


def changed_line(line: Line, changes: Mapping[str, Any]) -> Line:
    """Return the line with `changes`, keyed as in `Changes`. Raise InputError if they are unfit."""
    asked = validated(_ChangeSettings, {"change": changes}).change
    if asked == Changes():
        return line
    _check_names(asked, line)
    data = line.model_dump(exclude_none=True)
    by_shift = any("shifts" in location for location, _ in stated_crews(line))
    if asked.crews and (by_shift or trades_of(line)):
        raise InputError("change.crews: these crews go by trade or shift. Edit the line file")
    data["crews"] = asked.crews or line.crews
    data["reassignment"]["cost"] *= _value_for(asked.cost_factor, [], 1)
    for name, spare in data["spares"].items():
        spare["stock"] = _value_for(asked.stock, [name], spare["stock"])
    if isinstance(asked.sensor, str):
        sensors = dict.fromkeys(_sensor_targets(line), asked.sensor)
        asked = asked.model_copy(update={"sensor": sensors})
    for station in data["stations"]:
        _change_station(station, asked)
    try:
        return validated(Line, data)
    except InputError as error:
        raise InputError(f"change: goes too far, since then {error}") from None


def _sensor_targets(line: Line) -> list[str]:
    """Return the component types to which a `sensor` change applies if it names none.

    They are those with a noisy sensor or, if there is none, all that could have one.
    """
    wears = {member.type_name: member.spec.wear for member in types_of(line) if member.spec.wear}
    noisy = [name for name, wear in wears.items() if isinstance(wear.sensor, Sensor)]
    return noisy or [name for name, wear in wears.items() if wear.model == "markov"]


def _check_names(changes: Changes, line: Line) -> None:
    """Raise InputError if a change names a station, component or spare that the line lacks."""
    stations = [station.name for station in line.stations]
    types = [member.type_name for member in types_of(line)]
    stations_and_types = list(dict.fromkeys(stations + types))
    if changes.stock is not None and not line.spares:
        raise InputError(f"change.stock: {line.name} has no `spares`. Add them to the line file")
    for key, value in changes:
        if not isinstance(value, dict):
            continue
        names = {"buffer": stations, "stock": list(line.spares)}.get(key, stations_and_types)
        kind = "spare" if key == "stock" else "station"
        for name in value:
            if name not in names:
                remedy = suggestion(name, names)
                raise InputError(f"change.{key}: unknown {kind} {name!r}. {remedy}")


def _value_for(value: Any, names: Sequence[str], default: Any) -> Any:
    """Return a change's value for all, or for the first of `names` with one, or the default."""
    if isinstance(value, dict):
        value = next((value[name] for name in names if name in value), None)
    return default if value is None else value


def _change_station(station: dict[str, Any], changes: Changes) -> None:
    """Apply the changes, in place, to a dumped station and its components."""
    name = station["name"]
    station["buffer"] = _value_for(changes.buffer, [name], station["buffer"])
    if "access" in station:
        station["access"]["cost"] *= _value_for(changes.cost_factor, [], 1)
    _change_component(station, [name], changes)
    for component in station["components"]:
        _change_component(component, [f"{name}/{component['name']}", name], changes)


def _change_component(component: dict[str, Any], names: list[str], changes: Changes) -> None:
    """Apply the changes, in place, to a dumped component with `names`, most specific first.

    A change of life also drops `logged`, the counts from the plant's records.
    """
    life_factor = _value_for(changes.life_factor, names, 1)
    cost_factor = _value_for(changes.cost_factor, names, 1)
    if life_factor != 1:
        component.pop("logged", None)  # the records are of other lives
    if "wear" in component:
        wear = component["wear"]
        _stretch_life(wear, life_factor)
        wear["sensor"] = _value_for(changes.sensor, names, wear["sensor"])
    if "inspection" in component:
        component["inspection"]["cost"] *= cost_factor
    for kind in component.keys() & {"preventive", "corrective", "overhaul"}:
        job = component[kind]
        job["cost"] *= cost_factor
        if kind == "corrective":
            stretch_time(job["time"], _value_for(changes.repair_time_factor, names, 1))
            job["cost"] *= _value_for(changes.failure_cost_factor, names, 1)
        else:
            stretch_time(job["time"], _value_for(changes.service_time_factor, names, 1))


def _stretch_life(wear: dict[str, Any], factor: float) -> None:
    """Multiply a dumped `Wear`'s life in place. Sudden failures keep their share of failures."""
    key = "life" if "life" in wear else "scale"
    wear[key] = np.multiply(wear[key], factor).tolist()
    wear["shock"] /= factor
    if "random" in wear:
        wear["random"] *= factor
    if "age" in wear.get("uncertainty", ()):
        wear["uncertainty"]["age"] *= factor
    if "tick" in wear and factor < 1:
        # A tick may not be longer than the mean time at any level.
        stays = wear["life"] if isinstance(wear["life"], list) else [wear["life"] / wear["levels"]]
        wear["tick"] = min(wear["tick"], *stays)


def stretch_time(time: dict[str, Any], factor: float) -> None:
    """Multiply a dumped `Distribution` by a factor, in place.

    A time in whole numbers that no longer fits them becomes its continuous counterpart.
    """
    for key in time.keys() & {"mean", "low", "high", "mode"}:
        time[key] *= factor
    if time["dist"] == "integers" and (time["low"] % 1 or time["high"] % 1):
        time["dist"] = "uniform"
    if time["dist"] == "geometric" and time["mean"] < 1:
        time["dist"] = "exponential"
