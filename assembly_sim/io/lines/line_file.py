"""Read and save line files. Every function raises InputError for bad input."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from assembly_sim.io.lines.problems import describe, validate_line
from assembly_sim.io.lines.shorthand import expand_stations, name_stations, station_names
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
    """Read the line in a YAML file. One error lists all that is wrong with it and its task file."""
    path = Path(os.path.expanduser(path))
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".in2", ".alb"):
        raise InputError(
            f"{path}: this is a task file, not a line file. Make a line file from it with "
            "`python -m assembly_sim.balance tasks=FILE stations=N`"
        )
    return _line_of(read_yaml(path), path.stem, path.parent)


def line_in(text: str, path: Path) -> Line:
    """Return the line that the file at `path` would hold if it had this text."""
    return _line_of(yaml_in(text, path), path.stem, path.parent)


def parse_line(data: Mapping[str, Any], source: str = "line", folder: Path | None = None) -> Line:
    """Return the line that `data` describes.

    Errors name `source`. A task file is looked for in `folder`, or else in the current folder.
    """
    return _line_of(Document(source, data), Path(source).stem, folder or Path())


def builtin_line(name: str) -> Line:
    """Return one of the lines that come with the package."""
    return load_line(builtin_path(name))


def builtin_path(name: str) -> Path:
    """Return the path of a built-in line's file, or raise InputError if there is no such line."""
    if name not in (known := ConfigGroup("line", None).options):
        raise InputError(f"unknown line {name!r}. {suggestion(name, known)}")
    return CONF / "line" / f"{name}.yaml"


def save_line(line: Line, path: str | os.PathLike[str]) -> None:
    """Write a line file that needs no other file and loads back equal."""
    write_text(Path(path), yaml_text(line.model_dump(mode="json", exclude_none=True)))


def files_of_line(source_path: str | os.PathLike[str]) -> list[Path]:
    """Return the path of a line file, and those of the task and link files that it names."""
    path = Path(os.path.expanduser(source_path))
    data = read_yaml(path).data
    named = (data.get(key) for key in ("tasks", "links")) if isinstance(data, dict) else ()
    return [path, *(task_path(name, path.parent) for name in named if isinstance(name, str))]


def line_with_tasks(task_list: TaskList, data: Mapping[str, Any], source: str) -> Line:
    """Return the line that `data` describes, with the tasks that were read from a file."""
    return _validate(Document(source, data), {**data, "tasks": task_list.tasks}, task_list)


def task_path(written: str, folder: Path) -> Path:
    """Return the path of a file that a line file in `folder` names, perhaps with backslashes."""
    return folder / os.path.expanduser(written.strip().replace("\\", "/"))


def _line_of(document: Document, name: str, folder: Path) -> Line:
    """Return a document's line, named `name` by default, with any task file from `folder`."""
    if not isinstance(document.data, Mapping):
        raise InputError(f"{document.source}: expected a line file, with keys such as `stations:`")
    written_keys = {
        key: value
        for key, value in document.data.items()
        if value is not None or key not in Line.model_fields
    }
    data = {"name": name.strip() or "line", **written_keys}
    task_list = TaskList()
    if isinstance(data.get("tasks"), str | Path):
        task_list = _read_task_file(data, folder, document.source)
        data["tasks"] = task_list.tasks
    if task_list.time_unit:
        stated = unit_of(str(data.setdefault("time_unit", task_list.time_unit)))
        if stated not in (None, task_list.time_unit):
            text = (
                f"is {stated}, but the task file's times are in {task_list.time_unit}. Use one unit"
            )
            document.problems.append(Problem(("time_unit",), text))
    return _validate(document, data, task_list)


def _read_task_file(data: dict[str, Any], folder: Path, source: str) -> TaskList:
    """Read the task file that `data` names, and take the keys `links` and `columns` out of it.

    A line file must go on opening when more comes to be asked about a table, so the table's
    questions are printed as warnings. If the file cannot be read, the result holds that problem and
    one stand-in task.
    """
    path = task_path(str(data["tasks"]), folder)
    models = data.get("models")
    links = data.pop("links", None)
    columns = data.pop("columns", None) or {}
    try:
        task_list = read_tasks(
            path,
            [str(model) for model in models] if isinstance(models, Mapping) else (),
            _titles(columns, source),
            task_path(str(links), folder) if links else None,
        )
    except InputError as error:  # one task stands in, so that the rest of the line is checked too
        task_list = TaskList([{"name": "unread", "time": 1}], [str(path)], [str(error)])
    task_list.problems[:] = map(_with_syntax_hint, task_list.problems)
    for question in task_list.questions:
        say(f"Warning: {_with_syntax_hint(question)}", error=True)
    return task_list


class _ColumnsKey(Settings):
    """This wrapper puts `columns` at the start of the location of an error in the titles."""

    columns: TaskTitles


def _titles(columns: Any, source: str) -> TaskTitles:
    """Return a line file's `columns` as titles. An error names the file `source`."""
    try:
        return validated(_ColumnsKey, {"columns": columns}).columns
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _with_syntax_hint(message: str) -> str:
    """Add how a line file writes `columns.KEY=TITLE`, if the message suggests such a key."""
    if re.search(r"columns\.\w+=", message):
        return message + ". In a line file, columns.KEY=TITLE is written columns: {KEY: TITLE}"
    return message


def _validate(document: Document, data: dict[str, Any], task_list: TaskList) -> Line:
    """Expand the shorthand in `data`, in place, and return its line.

    Raise one InputError for all its problems, and those of `document` and `task_list`.
    """
    stations, problems = expand_stations(data.get("stations"), data.pop("station_defaults", None))
    data["stations"] = stations
    if isinstance(data.get("tasks"), list | tuple):
        names = station_names(stations)
        data["tasks"] = [name_stations(task, names) for task in data["tasks"]]
    line, more = validate_line(data)
    if not stations:  # what follows from having none would only mislead
        misleading = {"station", "eligible", "models"}
        more = [problem for problem in more if misleading.isdisjoint(problem.location)]
    problems += document.problems + more
    messages = [describe(problem, data, document, task_list.places) for problem in problems]
    if line is None or messages or task_list.problems:
        raise refusal(task_list.problems + messages)
    return line


LineSource = Line | str | os.PathLike[str] | Mapping[str, Any]


def line_from(source: LineSource) -> Line:
    """Return a line given as itself, a path, a built-in line's name, or a line file's content."""
    if isinstance(source, Line):
        return source
    if isinstance(source, Mapping):
        return parse_line(source)
    return load_line(path_of(source))


def path_of(source: str | os.PathLike[str]) -> Path:
    """Return the path of a line file. A bare word that names no file is a built-in line."""
    if isinstance(source, str) and source.isidentifier() and not os.path.isfile(source):
        return builtin_path(source)
    return Path(os.path.expanduser(source))
