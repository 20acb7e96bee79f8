"""A line file to start from, where there are records and no line yet."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from assembly_sim.calibration.fitted_line import FittedLine, as_stations, by_station
from assembly_sim.calibration.line_keys import LineKeys, significant
from assembly_sim.calibration.lives.records import LifeData, Records, Stops
from assembly_sim.calibration.logs.history import Owner
from assembly_sim.io.lines.editing import Patch
from assembly_sim.io.tables.titles import is_titled
from assembly_sim.io.text import natural_order
from assembly_sim.io.yaml_file import inline_yaml
from assembly_sim.model import limits

TEMPLATE = """\
# A line file to start from. Figures marked FILL IN are placeholders, so that the file runs.
# Results say nothing about your line until you have replaced them. Then fit again with
# `line_file=` this file, so that lives and job times allow for its calendar and its loads.
version: 1
time_unit: {time_unit}
part_value: 10  # FILL IN: the margin earned on a good part
crews: 1  # FILL IN: maintenance jobs that can run at once

# The line runs round the clock, unless you remove the # from a calendar like this one.
# calendar:
#   shifts: [Mon-Fri 06:00-22:00]
#   windows:
#     - {{when: Sat 06:00-14:00, crews: 1}}
# What the plant does today. With it, results begin with the gain over that.
# practice:
#   - {{service: all, every: 4 weeks, in: window}}

station_defaults:
  time: {cycle}  # FILL IN: for one part on one machine. A station may have its own
  buffer: 3  # FILL IN: waiting places after the station

# FILL IN: put these in flow order. Those with `machines` are taken to work side by side.
{stations}"""
LONE_STATION = "station"
CYCLES_PER_LIFE = 1000
PLACEHOLDERS = {"preventive": (10, 30), "corrective": (40, 150)}
"""The time, in cycles, and the cost of each kind of job where the records have none."""


def start_line(records: Records) -> FittedLine:
    """Fit the records, and make a line file of them with placeholders for all that they lack.

    If they have more stations or components than a line can have, those are pooled into one.
    """
    names = sorted({*(station for station, _ in records.owners), *records.stops}, key=natural_order)
    machines = _machines_by_station(names)
    is_too_large = len(machines) > limits.STATIONS or len(records.owners) > limits.ALL_COMPONENTS
    if is_too_large or names == [""]:
        machines = {LONE_STATION: names}
    station_of = {name: station for station in machines for name in machines[station]}
    components = {component for _, component in records.owners}
    keeps_components = not is_too_large or len(components) <= limits.COMPONENTS
    pools = defaultdict[Owner, list[Owner]](list)
    for name, component in records.owners:
        pools[station_of[name], component if keeps_components else ""].append((name, component))
    stops_by_station = defaultdict[str, list[Stops]](list)
    for name, stops in records.stops.items():
        stops_by_station[station_of[name]].append(stops)

    keys = LineKeys(records, records.time_unit)
    histories = {
        pool: LifeData.pooled(records.owners[owner] for owner in owners)
        for pool, owners in pools.items()
    }
    patches = by_station(keys.components(histories, {}))
    models = {owner: model for pool, model in keys.models.items() for owner in pools[pool]}
    for station, machine_stops in stops_by_station.items():
        patches[station]["stops"] = keys.stops(Stops.pooled(machine_stops), ()) or None
    counts = {
        station: len(group)
        for station, group in machines.items()
        if station != LONE_STATION and len(group) > 1
    }
    stations = as_stations(
        {name: {"machines": counts.get(name)} | patches[name] for name in machines}
    )

    lives = [life.time for history in records.owners.values() for life in history.lives]
    cycle = significant(sum(lives) / len(lives) / CYCLES_PER_LIFE, 1) if lives else 1.0
    placeholders = {
        job: (keys.time(cycles * cycle), cost) for job, (cycles, cost) in PLACEHOLDERS.items()
    }
    text = TEMPLATE.format(
        time_unit=inline_yaml(records.time_unit) if records.time_unit else "unit  # FILL IN",
        cycle=keys.time(cycle),
        stations=stations_text(stations, placeholders),
    )
    return FittedLine(text, records, stations, models)


def _machines_by_station(names: list[str]) -> dict[str, list[str]]:
    """Group names by station. `weld 1` and `weld 2` are machines of `weld`, as on a line."""
    stems = defaultdict[str, list[str]](list)
    for name in names:
        numbered = re.fullmatch(r"(.+) [1-9]\d?", name)
        stems[numbered[1] if numbered else name].append(name)
    stations: dict[str, list[str]] = {}
    for stem, group in stems.items():
        is_numbered = group == [f"{stem} {number}" for number in range(1, len(group) + 1)]
        if is_numbered and 1 < len(group) <= limits.MACHINES and not is_titled(stem, "station"):
            stations[stem] = group
        else:
            stations |= {name: [name] for name in group}
    return stations


def stations_text(
    stations: Iterable[Patch], placeholders: Mapping[str, tuple[Any, int]] = {}
) -> str:
    """Write stations as YAML. A job that lacks a time or a cost gets those of `placeholders`."""
    lines = [f"  {line}\n" for station in stations for line in _yaml_lines(station, placeholders)]
    return "stations:\n" + "".join(lines)


def _yaml_lines(patch: Patch, placeholders: Mapping[str, tuple[Any, int]]) -> Iterator[str]:
    """Yield the lines of a station or a component, with each placeholder marked FILL IN."""
    keys = _without_blanks(patch)
    yield f"- name: {inline_yaml(keys.pop('name'))}"
    components = keys.pop("components", ())
    lacking = {}
    if "wear" in keys:
        for job, (time, cost) in placeholders.items():
            lacking[job] = [name for name in ("time", "cost") if name not in keys.get(job, {})]
            keys[job] = {"time": time, "cost": cost} | keys.get(job, {})
    for key, value in keys.items():
        remark = f"  # FILL IN: {', '.join(lacking[key])}" if lacking.get(key) else ""
        yield f"  {key}: {inline_yaml(value)}{remark}"
    if components:
        yield "  components:"
    for component in components:
        yield from (f"    {line}" for line in _yaml_lines(component, placeholders))


def _without_blanks(value: Any) -> Any:
    """Return a copy without the keys, at any depth, whose value is None or an empty mapping."""
    if isinstance(value, Mapping):
        pruned = {key: _without_blanks(item) for key, item in value.items() if item is not None}
        return {key: item for key, item in pruned.items() if item != {}}
    return list(map(_without_blanks, value)) if isinstance(value, list) else value
