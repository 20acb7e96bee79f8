"""Every reader of task files returns a TaskList."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class TaskList:
    """A TaskList holds tasks as a line file would list them, not yet validated."""

    tasks: list[dict[str, Any]] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # each task's file and row, for messages
    problems: list[str] = field(default_factory=list)
    stations: int | None = None  # some .alb files state a number of stations
    time_unit: str | None = None  # a table's header may state it
    account: list[str] = field(default_factory=list)  # what became of the columns and rows
    questions: list[str] = field(default_factory=list)  # about what could change the result
