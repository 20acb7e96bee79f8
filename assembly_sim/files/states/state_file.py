"""State files: a line as it stands now, in YAML or as a table with a row for each station."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, ValidationError, field_validator

from assembly_sim.errors import InputError, suggestion
from assembly_sim.files.output import write_text
from assembly_sim.files.tables.cells import read_numbers
from assembly_sim.files.tables.reading import NOTHING, Column, Table, read_table, title_key, words
from assembly_sim.files.tables.writing import write_csv
from assembly_sim.files.units import conversion
from assembly_sim.files.yaml_file import Document, inline_yaml, read_yaml
from assembly_sim.line.spec import Amount, Amounts, Line, Name
from assembly_sim.settings import Location, Problem, Settings, explain, refusal

VERSION = 1
TIMES = (
    "age",
    "time_in_job",
    "time_on_part",
    "changeover_left",
    "run_time",
    "since_job",
    "waited",
    "work_behind",
    "work_ahead",
)
COUNTS = ("level", "buffer", "services", "jobs")
OTHER_WORDS = {"running": "working", "idle": "starved", "waiting for crew": "failed"}
OTHER_TITLES = {"name": "station", "wear level": "level", "buffer after": "buffer"}

Count = Annotated[int, Field(ge=0, le=10**9)]
_WORD = BeforeValidator(
    lambda text: OTHER_WORDS.get(words(text), words(text)) if isinstance(text, str) else text
)
Status = Literal[
    "working",
    "starved",
    "blocked",
    "bypassed",
    "changeover",
    "failed",
    "service",
    "repair",
    "overhaul",
]


class StationNow(Settings):
    """One station. docs/recommend.md says what each key means, and what its absence does."""

    status: Annotated[Status, _WORD]
    level: Count | None = None
    age: Amount | None = None
    buffer: Count | None = None
    work_behind: Amount | None = None
    work_ahead: Amount | None = None
    plan: Annotated[str, _WORD] | None = None
    time_in_job: Amount | None = None
    part: Annotated[Literal["none", "unfinished", "finished"], _WORD] | None = None
    time_on_part: Amount | None = None
    changeover_left: Amount | None = None
    services: Count | None = None
    jobs: Count | None = None
    run_time: Amount | None = None
    since_job: Amount | None = None
    waited: Amount | None = None

    @field_validator("plan")
    @classmethod
    def _unless_usual(cls, plan: str | None) -> str | None:
        return None if plan in ("home", "normal", "none", "no change") else plan


class LineNow(Settings):
    version: int = VERSION
    stations: dict[Name, StationNow]
    mix: Amounts | None = None
    plan: Annotated[Literal["home", "balance"], _WORD] | None = None
    moved: dict[Name, dict[Name, Name]] | None = None

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != VERSION:
            raise ValueError(f"this release reads version {VERSION}. Upgrade assembly-sim")
        return version


class StateFile(NamedTuple):
    now: LineNow
    refuse: Callable[[Sequence[Problem]], InputError]
    """Makes the error for problems, each with its place in the file."""
    notes: list[str]


def read_state(source: str | os.PathLike[str] | Mapping[str, Any], spec: Line) -> StateFile:
    """A state from a file or from a mapping laid out like the YAML. Raises InputError."""
    notes: list[str] = []
    counted = "line"
    if isinstance(source, Mapping):
        document = Document("state", source)
    elif (path := Path(source).expanduser()).suffix.lower() in (".yaml", ".yml", ".json"):
        document = read_yaml(path)
    else:
        document, counted = _from_table(path, spec, notes), "row"

    def refuse(problems: Sequence[Problem]) -> InputError:
        return refusal(f"{_place(document, at, counted)}: {text}" for at, text in problems)

    if not isinstance(document.data, Mapping):
        raise InputError(f"{document.source}: expected a state, with the key `stations:`")
    try:
        now = LineNow.model_validate(document.data)
    except ValidationError as error:
        raise refuse([*document.problems, *map(_hinted, explain(error, LineNow))]) from None
    if document.problems:
        raise refuse(document.problems)
    return StateFile(now, refuse, notes)


def write_state(path: Path, state: Mapping[str, Any], comment: str) -> None:
    """As YAML, with a line for each station."""
    lines = [f"# {line}" for line in comment.splitlines()] + [f"version: {VERSION}"]
    for key, value in state.items():
        if key in ("stations", "moved"):
            lines.append(f"{key}:")
            lines += [f"  {inline_yaml(name)}: {inline_yaml(one)}" for name, one in value.items()]
        else:
            lines.append(f"{key}: {inline_yaml(value)}")
    write_text(path, "\n".join(lines) + "\n")


def write_state_table(path: Path, state: Mapping[str, Any]) -> None:
    """As CSV. The mix and the line's plan go in the first row; single moves have no place."""
    stations = state["stations"]
    keys = [key for key in StationNow.model_fields if any(key in one for one in stations.values())]
    rows = [{"station": name} | {k: one.get(k) for k in keys} for name, one in stations.items()]
    rows[0] |= {f"mix {model}": share for model, share in state.get("mix", {}).items()}
    rows[0] |= {"line_plan": state["plan"]} if "plan" in state else {}
    write_csv(path, rows)


def _hinted(problem: Problem) -> Problem:
    """A station's unknown key is compared with a station's keys."""
    at, text = problem
    if len(at) == 3 and text.startswith("unknown key"):
        return Problem(at, f"unknown key. {suggestion(str(at[2]), StationNow.model_fields)}")
    return problem


def _place(document: Document, at: Location, counted: str) -> str:
    known = (document.lines.get(at[:length]) for length in range(len(at), 0, -1))
    number = next(filter(None, known), None)
    where = f"{document.source}, {counted} {number}" if number else document.source
    names = at[1:] if at[0] == "stations" and len(at) > 1 else at
    return ": ".join([where, *map(str, names)])


def _key(title: str) -> str:
    return OTHER_TITLES.get(title_key(title), title_key(title)).replace(" ", "_")


def _from_table(path: Path, spec: Line, notes: list[str]) -> Document:
    known = {"station", *StationNow.model_fields}

    def score(row: Sequence[str]) -> int:
        keys = set(map(_key, row))
        return len(keys & known) if {"station", "status"} <= keys else 0

    table = read_table(path, score, "the columns station and status")
    document = Document(table.source, {"stations": {}} | _pop_line_columns(table, spec))
    columns: dict[str, list[Any]] = {}
    for column in table.columns:
        if (key := _key(column.title)) in columns:
            raise InputError(f"{table.source}: has two columns for {key}. Keep one")
        if key in known:
            columns[key] = _values(table, column, key, spec)
        else:
            notes.append(f"The column {column.title!r} was not read.")
    if table.problems:
        raise refusal(table.problems)
    for index, name in enumerate(columns.pop("station")):
        at = "stations", name
        if at in document.lines:
            text = f"given twice, first in row {document.lines[at]}. Keep one"
            document.problems.append(Problem(at, text))
        document.lines[at] = table.rows[index]
        given = {key: cells[index] for key, cells in columns.items() if cells[index] is not None}
        document.data["stations"][name] = given
    return document


def _pop_line_columns(table: Table, spec: Line) -> dict[str, Any]:
    """The mix and the line's plan. Each value may stand in one row, or be repeated in several."""
    models = {_loosely(f"mix {model}"): model for model in spec.models}
    found: dict[str, Any] = {}
    for column in list(table.columns):
        model = models.get(_loosely(column.title))
        if model is None and _key(column.title) != "line_plan":
            continue
        table.columns.remove(column)
        cells = read_numbers(table, column) if model else _values(table, column, "plan", spec)
        values = set(cells) - {None}
        if len(values) > 1:
            raise InputError(f"{table.source}: {column.title}: differs between rows. Give it once")
        if values and model:
            found.setdefault("mix", {})[model] = values.pop()
        elif values:
            found["plan"] = values.pop()
    return found


def _values(table: Table, column: Column, key: str, spec: Line) -> list[Any]:
    if key in TIMES or key in COUNTS:
        numbers = read_numbers(table, column)
        factor = conversion(column.unit, spec.time_unit) if key in TIMES else 1
        return [number and number * factor for number in numbers]
    if key == "station":
        for index in (index for index, cell in enumerate(column.cells) if not cell):
            table.complain(index, column, "Name the station, or remove the row")
        names = [station.name for station in spec.stations]
        loose = {_loosely(name): name for name in names}
        return [str(c if c in names else loose.get(_loosely(c), c)) for c in column.cells]
    empty = NOTHING - {"none"} if key == "part" else NOTHING
    return [None if cell.casefold() in empty else cell for cell in column.cells]


def _loosely(name: str) -> str:
    """A table's cells lose their extra spaces, and a spreadsheet capitalises what is typed."""
    return " ".join(name.casefold().split())
