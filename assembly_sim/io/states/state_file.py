"""Read and write the state of a line as it stands now, in YAML or as a table."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from assembly_sim.io.output import write_text
from assembly_sim.io.states.spec import VERSION, LineNow, StationNow
from assembly_sim.io.states.table import read_state_table
from assembly_sim.io.tables.dates import UNSTATED, DateStyle
from assembly_sim.io.yaml_file import Document, inline_yaml, read_yaml
from assembly_sim.model.spec import Line
from assembly_sim.model.values import TIME_UNIT
from assembly_sim.support.errors import InputError, suggestion
from assembly_sim.support.settings import Location, Problem, explain, refusal


class StateFile(NamedTuple):
    """A StateFile holds a state as it was read, and notes for the user on the reading."""

    now: LineNow
    refuse: Callable[[Sequence[Problem]], InputError]
    """A function that makes one error for some problems, each with its place in the file."""
    notes: list[str]


def read_state(
    source: str | os.PathLike[str] | Mapping[str, Any], spec: Line, style: DateStyle = UNSTATED
) -> StateFile:
    """Read a state from a file, or a mapping laid out like the YAML. Raise InputError if wrong."""
    notes: list[str] = []
    line_word = "line"
    if isinstance(source, Mapping):
        document = Document("state", source)
    elif (path := Path(source).expanduser()).suffix.lower() in (".yaml", ".yml", ".json"):
        document = read_yaml(path)
    else:
        document = read_state_table(path, spec, notes)
        line_word = "row"

    def refuse(problems: Sequence[Problem]) -> InputError:
        return refusal(f"{_place(document, at, line_word)}: {text}" for at, text in problems)

    if not isinstance(document.data, Mapping):
        raise InputError(f"{document.source}: expected a state, with the key `stations:`")
    token = TIME_UNIT.set(spec.time_unit)
    try:
        now = LineNow.model_validate(
            document.data, context={"style": style.in_zone_of(spec), "local": bool(spec.calendar)}
        )
    except ValidationError as error:
        raise refuse(
            [*document.problems, *map(_with_suggestion, explain(error, LineNow))]
        ) from None
    finally:
        TIME_UNIT.reset(token)
    if document.problems:
        raise refuse(document.problems)
    return StateFile(now, refuse, notes)


def write_state(path: Path, state: Mapping[str, Any], comment: str) -> None:
    """Write a state as YAML under a comment, with a line for each station."""
    lines = [f"# {line}" for line in comment.splitlines()] + [f"version: {VERSION}"]
    for key, value in state.items():
        if key in ("stations", "moved", "spares"):
            lines.append(f"{key}:")
            for name, entry in value.items():
                lines.append(f"  {inline_yaml(name)}: {inline_yaml(entry)}")
        else:
            lines.append(f"{key}: {inline_yaml(value)}")
    write_text(path, "\n".join(lines) + "\n")


def _with_suggestion(problem: Problem) -> Problem:
    """Return the problem, with a station's keys suggested if it is an unknown key of a station."""
    at, text = problem
    if len(at) == 3 and at[0] == "stations" and text.startswith("unknown key"):
        return Problem(at, f"unknown key. {suggestion(str(at[2]), StationNow.model_fields)}")
    return problem


def _place(document: Document, at: Location, line_word: str) -> str:
    """Return a location for a message: its file, its line or row (`line_word`), and its keys."""
    known = (document.lines.get(at[:length]) for length in range(len(at), 0, -1))
    number = next(filter(None, known), None)
    where = f"{document.source}, {line_word} {number}" if number else document.source
    names = at[1:] if at[0] == "stations" and len(at) > 1 else at
    return ": ".join([where, *(f"number {n + 1}" if isinstance(n, int) else n for n in names)])
