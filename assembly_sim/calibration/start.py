"""A line file to start from, where there are records and no line yet."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from assembly_sim.calibration.fitted_line import FittedLine, as_stations, by_station
from assembly_sim.calibration.line_keys import LineKeys
from assembly_sim.calibration.logs.lives import History, Owner, Records, Stops
from assembly_sim.io.lines.editing import Patch
from assembly_sim.io.tables.titles import is_titled
from assembly_sim.io.text import natural_order
from assembly_sim.io.yaml_file import inline_yaml
from assembly_sim.model import limits

START = """\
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
CYCLES_A_LIFE = 1000
PLACEHOLDERS = {"preventive": (10, 30), "corrective": (40, 150)}
"""A job's time, in cycles, and its cost."""


def start_line(records: Records) -> FittedLine:
    """More stations or components than a line can have become one."""
    names = sorted({*(station for station, _ in records.owners), *records.stops}, key=natural_order)
    machines, parts = _machines(names), {part for _, part in records.owners}
    is_too_large = len(machines) > limits.STATIONS or len(records.owners) > limits.ALL_COMPONENTS
    machines = {LONE_STATION: names} if is_too_large or names == [""] else machines
    station_of = {name: station for station, own in machines.items() for name in own}
    pooled, stops = defaultdict[Owner, list[Owner]](list), defaultdict[str, list[Stops]](list)
    keeps_parts = not is_too_large or len(parts) <= limits.COMPONENTS
    for name, part in records.owners:
        pooled[station_of[name], part if keeps_parts else ""].append((name, part))
    for name, own in records.stops.items():
        stops[station_of[name]].append(own)
    keys = LineKeys(records, records.time_unit)
    histories = {
        pool: History.pooled(records.owners[owner] for owner in owners)
        for pool, owners in pooled.items()
    }
    patches = by_station(keys.components(histories, {}))
    models = {owner: model for pool, model in keys.models.items() for owner in pooled[pool]}
    for station, found in stops.items():
        patches[station]["stops"] = keys.stops(Stops.pooled(found), ()) or None
    counts = {
        name: len(own) for name, own in machines.items() if name != LONE_STATION and len(own) > 1
    }
    stations = as_stations(
        {name: {"machines": counts.get(name)} | patches[name] for name in machines}
    )
    lives = [life.time for one in records.owners.values() for life in one.lives]
    cycle = float(f"{sum(lives) / len(lives) / CYCLES_A_LIFE:.1g}") if lives else 1.0
    text = START.format(
        time_unit=inline_yaml(records.time_unit or "unit")
        + "  # FILL IN" * (not records.time_unit),
        cycle=keys.time(cycle),
        stations=stations_text(
            stations, {k: (keys.time(t * cycle), c) for k, (t, c) in PLACEHOLDERS.items()}
        ),
    )
    return FittedLine(text, records, stations, models)


def _machines(names: list[str]) -> dict[str, list[str]]:
    """By station. `weld 1` and `weld 2` are its machines, as a line names them."""
    stems = defaultdict[str, list[str]](list)
    for name in names:
        found = re.fullmatch(r"(.+) [1-9]\d?", name)
        stems[found[1] if found else name].append(name)
    stations: dict[str, list[str]] = {}
    for stem, own in stems.items():
        are_machines = own == [f"{stem} {n}" for n in range(1, len(own) + 1)]
        are_machines &= 1 < len(own) <= limits.MACHINES and not is_titled(stem, "station")
        stations |= {stem: own} if are_machines else {name: [name] for name in own}
    return stations


def stations_text(
    stations: Iterable[Patch], placeholders: Mapping[str, tuple[Any, int]] = {}
) -> str:
    """As YAML. A job that lacks a time or a cost gets those of `placeholders`."""
    return (
        "\n".join(
            ["stations:", *(f"  {line}" for one in stations for line in _entry(one, placeholders))]
        )
        + "\n"
    )


def _entry(patch: Patch, placeholders: Mapping[str, tuple[Any, int]]) -> Iterator[str]:
    keys = _given(patch)
    yield f"- name: {inline_yaml(keys.pop('name'))}"
    parts, lacking = keys.pop("components", ()), {}
    for key, (time, cost) in placeholders.items() if "wear" in keys else ():
        lacking[key] = [name for name in ("time", "cost") if name not in keys.get(key, {})]
        keys[key] = {"time": time, "cost": cost} | keys.get(key, {})
    for key, value in keys.items():
        remark = f"  # FILL IN: {', '.join(lacking[key])}" if lacking.get(key) else ""
        yield f"  {key}: {inline_yaml(value)}{remark}"
    yield from ["  components:"] * bool(parts)
    yield from (f"    {line}" for part in parts for line in _entry(part, placeholders))


def _given(value: Any) -> Any:
    if isinstance(value, Mapping):
        given = {key: _given(one) for key, one in value.items() if one is not None}
        return {key: one for key, one in given.items() if one != {}}
    return list(map(_given, value)) if isinstance(value, list) else value
