"""A user's line file with the parameters that were fitted to their records in place.

Dates become wear through the share of the time for which each machine works. That share depends on
the fit, so a quick fit and a simulation take turns until it settles. The full fit comes last.
"""

from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from assembly_sim.calibration.estimates import name_of
from assembly_sim.calibration.failure_model import FailureModel
from assembly_sim.calibration.line_keys import LineKeys
from assembly_sim.calibration.lives.on_line import LineLog, owner_of
from assembly_sim.calibration.lives.records import LifeData, Records
from assembly_sim.calibration.logs.history import History, Meaning, Owner
from assembly_sim.calibration.logs.members import Names
from assembly_sim.calibration.other_work import other_work_in
from assembly_sim.io.lines.editing import LineText, Patch
from assembly_sim.io.lines.line_file import line_in
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.members import members_of, types_of
from assembly_sim.model.practice import practised
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion

MOST_ROUNDS = 3
SHARE_TOLERANCE = 0.02
"""The relative change in the machines' working shares within which they have settled."""


class RecordOptions(NamedTuple):
    """RecordOptions holds the user's settings for turning a history into records."""

    until: datetime | None = None
    whole_line: bool = True
    """Whether the export has every job of the line."""


class FittedLine(NamedTuple):
    """A FittedLine holds the text of a line file, and the records and fits that it came from."""

    text: str
    records: Records
    stations: list[Patch]
    """The fitted keys, laid out like a line file's `stations`."""
    models: dict[Owner, FailureModel]
    """How each owner in the records was found to fail."""


def fitted_line(
    path: Path, line: Line, history: History, asked: RecordOptions, folder: Path
) -> FittedLine:
    """Fit `line`, which was read from `path`, to a history. The text is for a file in `folder`.

    Raises InputError for unfit records.
    """
    from assembly_sim.calibration.usage import working_shares  # only a line needs the simulator

    file = LineText(path, line)
    if unlisted := Names(line).unlisted(history.by_single_machines()):
        for s, names in unlisted.items():
            file.divide_into_components(s, names)
        line = line_in(file.text(path.parent), path)
    log = LineLog(history, line, asked.until)
    unrecorded = log.add_unrecorded_services()
    wears = [member.spec.wear for member in log.members]
    on_calendar = all(wear and wear.clock == "calendar" for wear in wears)
    has_stops = any(row.meaning is Meaning.STOP for row in log.rows)
    by_usage = history.dated and (not on_calendar or has_stops)
    shares = [1.0] * len(log.members)
    if by_usage:
        shares = working_shares(line)
        for _ in range(MOST_ROUNDS):
            keys = LineKeys(log.records(shares, asked.whole_line), line.time_unit)
            file.patch(_station_patches(line, keys, weighs=False))
            before = shares
            shares = working_shares(line_in(file.text(path.parent), path))
            if np.allclose(before, shares, rtol=SHARE_TOLERANCE, atol=0):
                break
    records = log.records(shares, asked.whole_line)
    keys = LineKeys(records, line.time_unit)
    patches = _station_patches(line, keys, weighs=True)
    file.patch(patches)
    if (other_work := other_work_in(history, line)) > (line.other_work or 0):
        file.root["other_work"] = f"{other_work * conversion(line.time_unit, 'h'):.3g} h"
    line_in(file.text(path.parent), path)  # so that a line which cannot run is never written
    if unrecorded:
        records.warnings.append(
            f"{unrecorded:,} service(s) of the practice are not in the log. Failures did not rise "
            "after them, so they are taken as done. If they were skipped, add their orders with a "
            "status such as `open`."
        )
    if by_usage:
        usage = {member.station_name: shares[member.machine] for member in log.members}
        records.notes.append(
            f"Lives count the open hours of {line.name} in which a machine works: "
            f"{abridged_list([f'{share:.0%} at {name}' for name, share in usage.items()])}."
        )
    return FittedLine(file.text(folder), records, as_stations(patches), keys.models)


def as_stations(patches: dict[str, Patch]) -> list[Patch]:
    """Lay out patches that are keyed by name as a line file's lists of stations and components."""
    stations = [{"name": name, **patch} for name, patch in patches.items()]
    for station in stations:
        if components := station.get("components"):
            station["components"] = [{"name": name, **patch} for name, patch in components.items()]
    return stations


def by_station(patches: dict[Owner, Patch]) -> dict[str, Patch]:
    """Join patches by (station, component) into one for each station, with components nested."""
    stations = defaultdict[str, Patch](dict)
    for (station, component), patch in patches.items():
        target = stations[station]
        if component:
            target = target.setdefault("components", {}).setdefault(component, {})
        target.update(patch)
    return stations


def _serviced_by_level(line: Line) -> set[Owner]:
    """Return each (station, component) with Markov wear that the practice mends at a level."""
    members = members_of(line)
    return {
        owner_of(line, members[c])
        for entry in line.practice
        for c in practised(members, entry.service + entry.overhaul, "wear")
        if entry.level and (wear := members[c].spec.wear) and wear.model == "markov"
    }


def _station_patches(line: Line, keys: LineKeys, weighs: bool) -> dict[str, Patch]:
    """Return each station's fitted keys, and warn in the records of what could not be fitted.

    Unless it `weighs` the patterns of failure, every component gets plain wear.
    """
    records = keys.records
    specs = {owner_of(line, member): member.spec for member in types_of(line)}
    by_level = _serviced_by_level(line)
    logged = {owner: records.owners[owner] for owner in specs if owner in records.owners}
    failing = {owner for owner in logged if any(life.failed for life in logged[owner].lives)}
    can_wear = {owner for owner in failing if specs[owner].corrective or any(logged[owner].repairs)}
    absent = {owner for owner in specs if specs[owner].wear and owner not in logged}
    histories = {
        owner: logged.get(owner, LifeData())
        for owner in specs
        if (specs[owner].wear or owner in can_wear) and owner not in by_level
    }
    patches = keys.components(histories, specs, bool(line.practice), weighs)
    for owner in by_level & logged.keys():
        patches[owner] = keys.jobs(logged[owner], specs[owner])
    for owner in absent - by_level:  # its life stays as guessed, and gains only an uncertainty
        patches[owner].pop("logged", None)
        uncertainty = patches[owner]["wear"]["uncertainty"] | {"age": None}
        uncertainty.pop("random", None)
        patches[owner]["wear"] = {"uncertainty": uncertainty}

    with_visible_levels = [
        owner
        for owner in histories
        if (wear := specs[owner].wear) and wear.model == "markov" and not wear.is_hidden
    ]
    for text, owners in (
        ("The records have no job, so the life is still a guess", absent),
        ("No wear was added, since nothing tells how long a repair takes", failing - can_wear),
        ("Jobs by level say little of a life, so use `fit readings=` for that of", by_level),
        (
            "Policies are taken to see the wear levels. If the plant cannot, write `model: "
            "weibull` with a guess of shape and scale, and fit again",
            with_visible_levels,
        ),
    ):
        if names := [name_of(owner) for owner in specs if owner in owners]:
            records.warnings.append(f"{text}: {abridged_list(names)}.")

    stations = by_station({owner: patches[owner] for owner in specs if owner in patches})
    for station in line.stations:
        logged_stops = records.stops.get(station.name)
        if logged_stops and (stops := keys.stops(logged_stops, station.stops)):
            stations[station.name]["stops"] = stops
    return stations
