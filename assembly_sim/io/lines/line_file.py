"""Line files: reading and saving. Every function raises InputError for bad input."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from assembly_sim.io.lines.problems import describe, validate_line
from assembly_sim.io.lines.shorthand import expand_stations, name_stations
from assembly_sim.io.output import write_text
from assembly_sim.io.tasks.columns import TaskTitles
from assembly_sim.io.tasks.task_file import read_tasks
from assembly_sim.io.tasks.task_list import TaskList
from assembly_sim.io.yaml_file import Document, read_yaml, yaml_in, yaml_text
from assembly_sim.model.spec import Line
from assembly_sim.model.units import unit_of
from assembly_sim.support.defaults import CONF, ConfigGroup
from assembly_sim.support.errors import InputError, suggestion
from assembly_sim.support.screen import say
from assembly_sim.support.settings import Problem, Settings, refusal, validated


def load_line(path: str | os.PathLike[str]) -> Line:
    """The line in a YAML file. One error lists all that is wrong with it and its task file."""
    path = Path(os.path.expanduser(path))
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".in2", ".alb"):
        raise InputError(
            f"{path}: this is a task file, not a line file. Make a line file from it with "
            "`python -m assembly_sim.balance tasks=FILE stations=N`"
        )
    return _resolve(read_yaml(path), path.stem, path.parent)


def line_in(text: str, path: Path) -> Line:
    """The line that the file at `path` would hold, had it this text."""
    return _resolve(yaml_in(text, path), path.stem, path.parent)


def parse_line(data: Mapping[str, Any], source: str = "line", folder: Path | None = None) -> Line:
    """The line that `data` describes. Errors name `source`; a task file is sought in `folder`."""
    return _resolve(Document(source, data), Path(source).stem, folder or Path())


def builtin_line(name: str) -> Line:
    """One of the lines that come with the package."""
    return load_line(builtin_path(name))


def builtin_path(name: str) -> Path:
    if name not in (known := ConfigGroup("line", None).options):
        raise InputError(f"unknown line {name!r}. {suggestion(name, known)}")
    return CONF / "line" / f"{name}.yaml"


def save_line(line: Line, path: str | os.PathLike[str]) -> None:
    """Writes a line file that needs no other file and loads back equal."""
    write_text(Path(path), yaml_text(line.model_dump(mode="json", exclude_none=True)))


def files_of_line(source_path: str | os.PathLike[str]) -> list[Path]:
    """A line file, and the files of its tasks if it has any."""
    path = Path(os.path.expanduser(source_path))
    data = read_yaml(path).data
    named = (data.get(key) for key in ("tasks", "links")) if isinstance(data, dict) else ()
    return [path, *(task_path(one, path.parent) for one in named if isinstance(one, str))]


def line_with_tasks(listed: TaskList, data: Mapping[str, Any], source: str) -> Line:
    """The line that `data` describes, with the tasks that were read from a file."""
    return _validate(Document(source, data), {**data, "tasks": listed.tasks}, listed)


def task_path(written: str, folder: Path) -> Path:
    """A line file written on Windows may separate folders by backslashes."""
    return folder / os.path.expanduser(written.strip().replace("\\", "/"))


def _resolve(document: Document, name: str, folder: Path) -> Line:
    if not isinstance(document.data, Mapping):
        raise InputError(f"{document.source}: expected a line file, with keys such as `stations:`")
    given = {
        key: value
        for key, value in document.data.items()
        if value is not None or key not in Line.model_fields
    }
    data, listed = {"name": name.strip() or "line", **given}, TaskList()
    if isinstance(data.get("tasks"), str | Path):
        listed = _task_file(data, folder, document.source)
        data["tasks"] = listed.tasks
    if listed.time_unit:
        stated = unit_of(str(data.setdefault("time_unit", listed.time_unit)))
        if stated not in (None, listed.time_unit):
            text = f"is {stated}, but the task file's times are in {listed.time_unit}. Use one unit"
            document.problems.append(Problem(("time_unit",), text))
    return _validate(document, data, listed)


def _task_file(data: dict[str, Any], folder: Path, source: str) -> TaskList:
    """Takes the keys that say how to read it out of `data`. A line file must go on opening when
    more comes to be asked about a table, so its questions are warnings.
    """
    path, models = task_path(str(data["tasks"]), folder), data.get("models")
    links, named = data.pop("links", None), {"columns": data.pop("columns", None) or {}}
    try:
        listed = read_tasks(
            path,
            [str(one) for one in models] if isinstance(models, Mapping) else (),
            _titles(named, source),
            task_path(str(links), folder) if links else None,
        )
    except InputError as error:  # one task stands in, so that the rest of the line is checked too
        listed = TaskList([{"name": "unread", "time": 1}], [str(path)], [str(error)])
    listed.problems[:] = map(_in_a_line_file, listed.problems)
    for question in listed.questions:
        say(f"Warning: {_in_a_line_file(question)}", error=True)
    return listed


class _Named(Settings):
    columns: TaskTitles


def _titles(named: dict[str, Any], source: str) -> TaskTitles:
    try:
        return validated(_Named, named).columns
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _in_a_line_file(message: str) -> str:
    hint = ". In a line file, columns.KEY=TITLE is written columns: {KEY: TITLE}"
    return message + hint * bool(re.search(r"columns\.\w+=", message))


def _validate(document: Document, data: dict[str, Any], listed: TaskList) -> Line:
    stations, problems = expand_stations(data.get("stations"), data.pop("station_defaults", None))
    data["stations"] = stations
    if isinstance(data.get("tasks"), list | tuple):
        names = [str(one["name"]).strip() if isinstance(one, Mapping) else "" for one in stations]
        data["tasks"] = [name_stations(task, names) for task in data["tasks"]]
    line, more = validate_line(data)
    if not stations:  # what follows from having none would only mislead
        more = [one for one in more if not {"station", "eligible", "models"} & {*one.location}]
    problems += document.problems + more
    messages = [describe(problem, data, document, listed.places) for problem in problems]
    if line is None or messages or listed.problems:
        raise refusal(listed.problems + messages)
    return line


LineSource = Line | str | os.PathLike[str] | Mapping[str, Any]


def line_from(source: LineSource) -> Line:
    """A bare word that names no file is a built-in line; a mapping is a line file's content."""
    if isinstance(source, Line):
        return source
    if isinstance(source, Mapping):
        return parse_line(source)
    return load_line(path_of(source))


def path_of(source: str | os.PathLike[str]) -> Path:
    if isinstance(source, str) and source.isidentifier() and not os.path.isfile(source):
        return builtin_path(source)
    return Path(os.path.expanduser(source))
