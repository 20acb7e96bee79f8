"""Find all that is wrong with a line at once, and where in the user's files it is."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from assembly_sim.io.yaml_file import Document
from assembly_sim.model import limits
from assembly_sim.model.checks import check_line
from assembly_sim.model.spec import Line, Task
from assembly_sim.model.station_spec import Station
from assembly_sim.support.settings import Checked, Location, Problem, dotted, explain


def validate_line(data: Mapping[str, Any]) -> tuple[Line | None, list[Problem]]:
    """Return the line, or None if any of its values is invalid, and all its problems.

    A wrong value does not hide a cycle or an unknown name: the cross checks then run on what is
    left once wrong values are replaced by harmless ones.
    """
    try:
        line = Line.model_validate(data)
    except ValidationError as error:
        problems = explain(error, Line)
        return None, problems + _cross_check_the_rest(data, problems)
    return line, check_line(line)


def _cross_check_the_rest(data: Mapping[str, Any], problems: list[Problem]) -> list[Problem]:
    """Return what the cross checks find in the parts of a line that `problems` do not concern."""
    rest = _valid_rest(data, {problem.location[0] for problem in problems if problem.location})
    if not rest:
        return []
    faulty = {_subject(problem.location) for problem in problems}
    faulty.add(("routines",))  # the asset ids that they name may have been left out
    has_faulty_station = any(subject[:1] == ("stations",) for subject in faulty)
    if has_faulty_station or faulty & {("calendar",), ("time_unit",)}:
        faulty |= {("practice",), ("crews",)}  # what they name may be among what was replaced
    found = [problem for problem in check_line(rest) if _subject(problem.location) not in faulty]
    if faulty & {("crews",), ("calendar",)}:  # the crews that are left are not the user's
        return [
            problem
            for problem in found
            if {"trade", "people", "crews"}.isdisjoint(problem.location)
        ]
    return found


def describe(
    problem: Problem, data: Mapping[str, Any], document: Document, task_places: Sequence[str]
) -> str:
    """Return a problem as a message that starts with its file and its line or row."""
    location = problem.location
    if task_places and location[:1] == ("tasks",) and len(location) > 1:
        place = task_places[int(location[1])]
    else:
        location = _as_written(location, document)
        line = document.lines.get(_known_part(location, document))
        place = f"{document.source}, line {line}" if line else document.source
    return ": ".join(filter(None, [place, *_labels(location, data), problem.text]))


def _subject(location: Location) -> Location:
    """Return what a location is about: one key of a task or station, or else a top-level key."""
    return location[:3] if location[:1] in (("tasks",), ("stations",)) else location[:1]


def _valid_rest(data: Mapping[str, Any], faulty: set[str | int]) -> Line | None:
    """Return the line without its `faulty` keys and wrong values, or None if that leaves none."""
    tasks = data.get("tasks", ())
    if "models" in faulty or not isinstance(tasks, list | tuple) or len(tasks) > limits.TASKS:
        return None
    rest = {key: value for key, value in data.items() if key not in faulty}
    rest["tasks"] = [
        _valid_keys(Task, task, {"name": f"#{index + 1}", "time": 1})
        for index, task in enumerate(tasks)
    ]
    rest["stations"] = [
        _valid_keys(Station, station, {"name": f"#{index + 1}", "time": None if tasks else 1})
        for index, station in enumerate(data["stations"])
    ]
    try:
        return Line.model_validate(rest)
    except ValidationError:
        return None


def _valid_keys(schema: type[Checked], written: Any, stand_in: dict[str, Any]) -> Checked:
    """Build a task or station from `stand_in` and its written keys.

    If they are not valid together, only those are kept that are valid on their own. A station's
    `task_time` is always left out.
    """
    known = {field.alias or key for key, field in schema.model_fields.items()}
    keys = known & written.keys() if isinstance(written, Mapping) else set()
    entries = {key: written[key] for key in keys - {"task_time"}}
    with suppress(ValidationError):
        return schema.model_validate(stand_in | entries)
    valid = dict(stand_in)
    for key, value in entries.items():
        with suppress(ValidationError):
            schema.model_validate(stand_in | {key: value})
            valid[key] = value
    return schema.model_validate(valid)


def _as_written(location: Location, document: Document) -> Location:
    """Return the location, traced back to `station_defaults` if a station's value is from there."""
    if location[:1] != ("stations",) or len(location) < 2:
        return location
    default = ("station_defaults", *location[2:])
    in_station = _known_part(location, document)
    in_defaults = _known_part(default, document)
    # A station's location is longer by its index, hence the 1.
    return default if in_defaults and len(in_defaults) + 1 > len(in_station) else location


def _known_part(location: Location, document: Document) -> Location:
    """Return the longest start of a location whose line the document knows."""
    while location and location not in document.lines:
        location = location[:-1]
    return location


def _labels(location: Location, data: Mapping[str, Any]) -> list[str]:
    """Return a location in words: `("tasks", 3, "time")` gives `task 'pack'` and `time`."""
    if len(location) < 2 or location[0] not in ("tasks", "stations", "routines"):
        return [dotted(location)]
    key, index = str(location[0]), location[1]
    items = data.get(key)
    if not (isinstance(index, int) and isinstance(items, list) and index < len(items)):
        return [dotted(location)]
    name = items[index].get("name") if isinstance(items[index], Mapping) else None
    label = repr(name[:60]) if isinstance(name, str) and name else f"number {index + 1}"
    return [f"{key[:-1]} {label}", dotted(location[2:])]
