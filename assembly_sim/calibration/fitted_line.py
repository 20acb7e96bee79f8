"""A user's line file with the figures of their records in place."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from assembly_sim.calibration.failure_model import FailureModel
from assembly_sim.calibration.line_keys import LineKeys
from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.lives import History, Owner, Records
from assembly_sim.calibration.logs.members import Names
from assembly_sim.calibration.logs.on_line import LineLog, owner_of
from assembly_sim.calibration.logs.row import Export
from assembly_sim.io.lines.editing import LineText, Patch
from assembly_sim.io.lines.line_file import line_in
from assembly_sim.io.tables.table import some
from assembly_sim.model.members import members_of, types_of
from assembly_sim.model.practice import practised
from assembly_sim.model.spec import Line

MOST_ROUNDS, SETTLED = 3, 0.02
"""How much a machine works depends on the fit, so a quick one is repeated until that settles."""


class Asked(NamedTuple):
    short_stop: float | None = None
    until: float | None = None
    whole_line: bool = True
    """Whether the export has every job of the line."""


class FittedLine(NamedTuple):
    text: str
    records: Records
    stations: list[Patch]
    """What was fitted, laid out like a line file's `stations`."""
    models: dict[Owner, FailureModel]
    """How each owner in the records was found to fail."""


def fitted_line(path: Path, line: Line, export: Export, asked: Asked, folder: Path) -> FittedLine:
    """For a file in `folder`. `line` is that at `path`. Raises InputError for unfit records."""
    from assembly_sim.calibration.usage import working_shares  # only a line needs the simulator

    file = LineText(path, line)
    if unlisted := Names(line).unlisted(export.rows):
        for s, names in unlisted.items():
            file.divide(s, names)
        line = line_in(file.text(path.parent), path)
    log = LineLog(export, line, asked.short_stop, asked.until)
    unrecorded = log.add_unrecorded_services()
    on_calendar = all(one.spec.wear and one.spec.wear.clock == "calendar" for one in log.members)
    by_usage = export.dated and (not on_calendar or any(r.event is Event.STOP for r in log.rows))
    shares = working_shares(line) if by_usage else [1.0] * len(log.members)
    for _ in range(MOST_ROUNDS if by_usage else 0):
        keys = LineKeys(log.records(shares, asked.whole_line), line.time_unit)
        file.patch(_patches(line, keys, weighs=False))
        before, shares = shares, working_shares(line_in(file.text(path.parent), path))
        if np.allclose(before, shares, SETTLED, 0):
            break
    records = log.records(shares, asked.whole_line)
    keys = LineKeys(records, line.time_unit)
    file.patch(patches := _patches(line, keys, weighs=True))
    line_in(file.text(path.parent), path)  # so that a line which cannot run is never written
    if unrecorded:
        records.warnings.append(
            f"{unrecorded:,} service(s) of the practice are not in the log. Failures did not rise "
            "after them, so they are taken as done. If they were skipped, add their orders with a "
            "status such as `cancelled`."
        )
    if by_usage:
        used = {one.station_name: f"{shares[one.machine]:.0%}" for one in log.members}
        records.notes.append(
            f"Lives count the open hours of {line.name} in which a machine works: "
            f"{some([f'{share} at {name}' for name, share in used.items()])}."
        )
    return FittedLine(file.text(folder), records, as_stations(patches), keys.models)


def as_stations(patches: dict[str, Patch]) -> list[Patch]:
    stations = [{"name": name, **patch} for name, patch in patches.items()]
    for station in stations:
        if parts := station.get("components"):
            station["components"] = [{"name": name, **patch} for name, patch in parts.items()]
    return stations


def by_station(patches: dict[Owner, Patch]) -> dict[str, Patch]:
    stations = defaultdict[str, Patch](dict)
    for (station, part), patch in patches.items():
        own = stations[station]
        (own.setdefault("components", {}).setdefault(part, {}) if part else own).update(patch)
    return stations


def _patches(line: Line, keys: LineKeys, weighs: bool) -> dict[str, Patch]:
    """Return each station's patch, and add to the records' warnings what could not be fitted."""
    records, members = keys.records, members_of(line)
    guesses = {owner_of(line, one): one.spec for one in types_of(line)}
    by_level = {
        owner_of(line, members[c])
        for habit in line.practice
        for c in practised(members, habit.service + habit.overhaul, "wear")
        if habit.level and (wear := members[c].spec.wear) and wear.model == "markov"
    }
    found = {owner: records.owners[owner] for owner in guesses if owner in records.owners}
    failing = {owner for owner, one in found.items() if any(life.failed for life in one.lives)}
    can_wear = {o for o in failing if guesses[o].corrective or any(found[o].repairs)}
    absent = {owner for owner in guesses if guesses[owner].wear and owner not in found}
    wearing = [o for o in guesses if (guesses[o].wear or o in can_wear) and o not in by_level]
    histories = {owner: found.get(owner, History()) for owner in wearing}
    patches = keys.components(histories, guesses, bool(line.practice), weighs)
    patches |= {owner: keys.jobs(found[owner], guesses[owner]) for owner in by_level & {*found}}
    for owner in absent - by_level:
        patches[owner].pop("logged", None)
        spread = patches[owner]["wear"]["uncertainty"] | {"age": None}
        spread.pop("random", None)
        patches[owner]["wear"] = {"uncertainty": spread}
    levelled = [o for o in wearing if (wear := guesses[o].wear) and wear.model == "markov"]
    for text, owners in (
        ("The records have no job, so the life is still a guess", absent),
        ("No wear was added, since nothing tells how long a repair takes", failing - can_wear),
        ("Jobs by level say little of a life, so use `fit readings=` for that of", by_level),
        (
            "Policies are taken to see the wear levels. If the plant cannot, write `model: "
            "weibull` with a guess of shape and scale, and fit again",
            [owner for owner in levelled if not (w := guesses[owner].wear) or not w.is_hidden],
        ),
    ):
        if names := ["/".join(filter(None, owner)) for owner in guesses if owner in owners]:
            records.warnings.append(f"{text}: {some(names)}.")
    stations = by_station({owner: patches[owner] for owner in guesses if owner in patches})
    for station in line.stations:
        if (stops := records.stops.get(station.name)) and (own := keys.stops(stops, station.stops)):
            stations[station.name]["stops"] = own
    return stations
