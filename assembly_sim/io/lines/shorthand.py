"""Expand what a line file may abbreviate: a count of stations, defaults, station numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

from assembly_sim.model import limits
from assembly_sim.model.station_spec import COMPONENT_KEYS, WEAR_PARAMETERS
from assembly_sim.model.values import PARAMETERS
from assembly_sim.support.settings import Problem

# The key that picks a kind of mapping, the kind it has by default, and each kind's own keys.
_KINDS = (("dist", "constant", PARAMETERS), ("model", "markov", WEAR_PARAMETERS))


def expand_stations(stations: Any, defaults: Any) -> tuple[list[Any], list[Problem]]:
    """Return the stations as named mappings over their defaults, and any problems.

    `stations` may be a count, and a number under `feeds` becomes a name. No stations are returned
    if they are malformed, or if they or the defaults are past a limit.
    """
    problems = []
    if not isinstance(defaults, Mapping | None):
        problems.append(Problem(("station_defaults",), "must be a mapping of station keys"))
    elif (
        _count_values(defaults) > limits.DEFAULT_VALUES
    ):  # each would be checked once for every station
        text = f"has more than {limits.DEFAULT_VALUES} values. Check what is indented under it"
        return [], [Problem(("station_defaults",), text)]
    if (count := _whole_number(stations)) and count <= limits.STATIONS:
        stations = [{}] * count
    if not isinstance(stations, list | tuple) or not 1 <= len(stations) <= limits.STATIONS:
        text = f"must be a list of stations or their number, from 1 to {limits.STATIONS}"
        return [], [*problems, Problem(("stations",), text)]
    shared = defaults if isinstance(defaults, Mapping) else {}
    expanded = []
    for number, entry in enumerate(stations, 1):
        station = {"name": entry} if isinstance(entry, str) else entry
        expanded.append(_merged({"name": f"S{number}", **_defaults_for(shared, station)}, station))
    names = station_names(expanded)
    for station in expanded:
        if isinstance(station, dict) and station.get("feeds") is not None:
            station["feeds"] = _name_for_number(station["feeds"], names)
    return expanded, problems


def station_names(stations: Sequence[Any]) -> list[str]:
    """Return the name of each expanded station, or "" for an entry that is no mapping."""
    return [str(entry["name"]).strip() if isinstance(entry, Mapping) else "" for entry in stations]


def _defaults_for(defaults: Mapping[str, Any], station: Any) -> dict[str, Any]:
    """Return the defaults that apply to a station.

    A station's own components replace the default wear and jobs, and its own wear replaces the
    default components.
    """
    stated = {key for key in station if station[key]} if isinstance(station, Mapping) else set()
    if "components" in stated:
        return {key: value for key, value in defaults.items() if key not in COMPONENT_KEYS}
    if "wear" in stated:
        return {key: value for key, value in defaults.items() if key != "components"}
    return dict(defaults)


def name_stations(task: Any, names: Sequence[str]) -> Any:
    """Return the task with its station numbers replaced by names. A name wins over a number."""
    if not isinstance(task, Mapping):
        return task
    task = dict(task)
    if isinstance(home := task.get("station"), Mapping):
        task["station"] = {model: _name_for_number(value, names) for model, value in home.items()}
    elif home is not None:
        task["station"] = _name_for_number(home, names)
    if isinstance(task.get("eligible"), list | tuple):
        task["eligible"] = [_name_for_number(value, names) for value in task["eligible"]]
    return task


def _name_for_number(value: Any, names: Sequence[str]) -> Any:
    """Return the name of the station that `value` counts from 1, or `value` if it counts none."""
    number = _whole_number(value)
    if number and number <= len(names) and str(value) not in names:
        return names[number - 1]
    return value


def _count_values(value: Any) -> int:
    """Count the values in nested mappings. A list or an empty mapping counts as one."""
    if isinstance(value, Mapping) and value:
        return sum(map(_count_values, value.values()))
    return 1


def _whole_number(value: Any) -> int | None:
    """Return the value as a whole number of up to nine digits, or None if it is not one."""
    text = str(value) if isinstance(value, str | int) else ""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _merged(under: Any, over: Any) -> Any:
    """Return `over` merged into `under`, mapping by mapping. Any other value replaces the old.

    If `over` names another `dist` or wear `model`, the parameters that it does not take are
    dropped.
    """
    if not (isinstance(under, Mapping) and isinstance(over, Mapping)):
        return over
    inherited = dict(under)
    for key, default, parameters in _KINDS:
        old, new = (parameters.get(str(side.get(key, default)), ()) for side in (under, over))
        if key in over:  # another kind does not inherit the parameters that it has no use for
            inherited = {
                name: value for name, value in inherited.items() if name in new or name not in old
            }
    return inherited | {key: _merged(inherited.get(key), value) for key, value in over.items()}
