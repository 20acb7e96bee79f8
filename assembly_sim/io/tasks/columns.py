"""Work out which column of a task table holds what."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from assembly_sim.io.tables.cells import holds_counts, holds_numbers
from assembly_sim.io.tables.questions import Answer, Unanswered
from assembly_sim.io.tables.reading import FULL_HEADER_BONUS
from assembly_sim.io.tables.roles import Entries, NamedColumns, Roles
from assembly_sim.io.tables.table import Column
from assembly_sim.io.tables.titles import is_titled, mentions, words
from assembly_sim.model.units import unit_of
from assembly_sim.support.errors import InputError

WANTED = (
    "the columns task, time and after. Name others with columns.task=TITLE columns.time=TITLE "
    "columns.after=TITLE"
)
_TIME = r"(?:task[ _]?)?(?:time|duration|zeit|dauer)"
_TIME_FIRST = re.compile(rf"{_TIME}(?:[ _:.-]+|(?=[(\[]))(.+)", re.IGNORECASE)
_TIME_LAST = re.compile(rf"(.+?)[ _:.-]+{_TIME}( ?[(\[]\w+[)\]])?", re.IGNORECASE)
_HOME_FIRST = re.compile(r"station[ _:.-]+(.+)", re.IGNORECASE)
_STATISTIC = re.compile(
    r".*\b(std|st ?dev|sd|dev|deviation|var|variance|cv|sigma|σ|max|maximum|minimum)\b.*"  # noqa: RUF001
)
_NO_MODEL = re.compile(r"set ?up|manual|walk\w*|machine|auto|wait\w*|takt|total|start|end|run")
"""Words beside `time` in a title that name a kind of time, and not a model of product."""


class TaskTitles(NamedColumns):
    """TaskTitles holds the titles that a user names for a task table; see conf/balance.yaml."""

    task: str | None = None
    id: str | None = None
    time: str | Entries | None = None
    after: str | Entries | None = None
    successors: str | Entries | None = None
    count: str | None = None
    station: str | None = None
    eligible: str | None = None
    first_station: str | None = None
    last_station: str | None = None
    link_from: str | None = None
    link_to: str | None = None
    matrix: Literal["after", "successors"] | None = None

    def score(self, row: Sequence[str]) -> int:
        """Rate a row as a header by how many of task, time and precedence it names.

        Fewer than two rate 0. A row that names both task and time gets `FULL_HEADER_BONUS`.
        """
        labelled = self.has_title_for(row, "task", "task", "task id", "description")
        timed = self.has_title_for(row, "time", "task time")
        timed |= any(_TIME_FIRST.match(cell[:200]) for cell in row)
        linked = self.has_title_for(row, "after", "after") or self.has_title_for(
            row, "successors", "successors"
        )
        count = labelled + timed + linked
        if labelled and timed:
            return count + FULL_HEADER_BONUS
        return count if count > 1 else 0


@dataclass
class TaskColumns:
    """TaskColumns holds a task table's columns by role.

    In `times` and `homes` the key is a model, or None for all models.
    """

    labels: list[Column]
    """The columns of names and ids. The first names the task; a link may refer to any of them."""
    times: dict[str | None, Column]
    after: list[Column]
    successors: list[Column]
    count: Column | None
    homes: dict[str | None, Column]
    eligible: Column | None
    ends: list[Column]
    """The columns of the first and the last eligible station, or neither."""


def task_columns(roles: Roles, models: Collection[str]) -> TaskColumns:
    """Give a task table's columns their roles. Raise InputError if one is missing or two vie."""
    table = roles.table
    labels = _label_columns(roles)
    after = _link_columns(roles, "after")
    successors = _link_columns(roles, "successors")
    times = _time_columns(roles, models)
    for columns, role, what in ((labels, "task", "name or number"), (times, "time", "time")):
        if not columns:
            raise InputError(
                f"{table.source}: among {table.titles()}, name each task's {what}: "
                f"columns.{role}=TITLE"
            )
    first = roles.take("first_station", roles.known("first station"))
    last = roles.take("last_station", roles.known("last station"))
    ends = [column for column in (first, last) if column]
    if len(ends) == 1:
        raise InputError(f"{table.source}: give both `first station` and `last station`")
    eligible = roles.take("eligible", roles.known("eligible"))
    count = roles.take("count", [])
    homes = _home_columns(roles, times)
    return TaskColumns(labels, times, after, successors, count, homes, eligible, ends)


def ask_about_unused_columns(roles: Roles, lists_only_tasks: Callable[[str], bool]) -> None:
    """Note a question about each unused column of a task table that could change the result.

    Each such column is set aside, so that it gets no role.
    """
    for column in roles.free:
        title = column.title
        cells = column.filled
        varies = holds_numbers(column) and len(set(cells)) > 1
        refers_to_tasks = (
            cells and all(map(lists_only_tasks, cells[:50])) and len(set(cells)) < len(column.cells)
        )
        has_gaps = len(cells) < len(column.cells)  # which a column of quantities would not have
        titled_as_links = mentions(title, ("pre", "suc", "follow"))
        if refers_to_tasks and (has_gaps or not holds_numbers(column) or titled_as_links):
            choices = roles.choice("after", column), roles.choice("successors", column)
            roles.ask(column, "lists tasks, which may come before or after", *choices)
        elif is_titled(title, "count") and holds_counts(column) and "count" not in roles.named:
            roles.ask(column, "may say how often a task is done", roles.choice("count", column))
        elif mentions(title, ("machines", "parallel")) and holds_counts(column):
            roles.ask(column, "may count a station's machines", Answer({"machines": "[N,N,...]"}))
        elif varies and "time" not in roles.named and _is_another_time(roles, column):
            roles.ask(column, "is a second time", roles.choice("time", column))
    for column in roles.untitled():
        roles.ask(column, "has cells but no title", roles.choice("ROLE", column))


def _is_another_time(roles: Roles, column: Column) -> bool:
    """Tell whether the column's unit or title marks it as a time, and not as a statistic of one."""
    timed = column.unit or mentions(column.title, ("time", "duration", "zeit", "dauer"))
    return bool(timed) and not _is_statistic(roles, column)


def _label_columns(roles: Roles) -> list[Column]:
    """Return the columns of task names and then of ids, or failing both of descriptions.

    The first is given the role `task`, and the others `id`.
    """
    names = roles.named["task"] if "task" in roles.named else roles.known("task")
    ids = roles.named["id"] if "id" in roles.named else roles.known("task id")
    labels = names + ids or roles.known("description")
    return [roles.use(column, "id" if place else "task") for place, column in enumerate(labels)]


def _link_columns(roles: Roles, role: str) -> list[Column]:
    """Give the role `after` or `successors` to the columns that have it, and return them.

    They include `predecessor 2` and the like, and the columns with no title that follow one.
    """
    links = list(roles.named.get(role, ()))
    previous = None
    for column in roles.table.columns:
        known = role not in roles.named and is_titled(column.title.rstrip("0123456789 _"), role)
        if column.role is None and (known or (previous in links and column in roles.untitled())):
            links.append(roles.use(column, role))
        previous = column
    return links


def _is_statistic(roles: Roles, column: Column) -> bool:
    """Tell whether the title names a statistic of a time other than its mean, such as `std`.

    `Min` is one only beside a `Max`, since it may also mean minutes.
    """
    if re.search(r"(?<![(\[])\bmin\b", column.title.casefold().replace("_", " ")):
        titles = (words(neighbour.title) for neighbour in roles.table.columns)
        return any(re.search(r"\bmax(imum)?\b", title) for title in titles)
    names_statistic = _STATISTIC.fullmatch(words(column.title))
    return bool(names_statistic) and not is_titled(column.title, "task time")


def _time_columns(roles: Roles, models: Collection[str]) -> dict[str | None, Column]:
    """Give the columns of task times their role, and return them by model, or under None for all.

    Raise InputError if there are several that are not plainly one for each model.
    """
    if "time" in roles.named:
        named = roles.named["time"]
        if len(named) <= 1:
            return {None: named[0]} if named else {}
        by_model = {_model(column, models, loosely=True) or column.name: column for column in named}
        return _use_as_model_times(roles, by_model)
    free = [
        column
        for column in roles.free
        if column.title in models or not _is_statistic(roles, column)
    ]
    plain = [column for column in roles.known("task time") if column in free]
    model_of = {column: model for column in free if (model := _model(column, models, not plain))}
    candidates = list(dict.fromkeys([*plain, *model_of]))
    if len(candidates) == 1 and model_of.get(candidates[0]) not in models:
        return {None: roles.use(candidates[0], "time")}
    names = set(model_of.values())
    new_names = names - set(models)
    has_kind_of_time = any(_NO_MODEL.fullmatch(name.casefold()) for name in new_names)
    are_units = bool(new_names) and all(map(unit_of, new_names))
    if len(names) < len(candidates) or has_kind_of_time or are_units:
        raise Unanswered([roles.question_between("time", candidates)])
    return _use_as_model_times(roles, {model: column for column, model in model_of.items()})


def _use_as_model_times(roles: Roles, columns: dict[str, Column]) -> dict[str | None, Column]:
    """Give each column the role of its model's times, and return the columns by model.

    A unit that is only the model's name, such as S or H, is taken off its column.
    """
    taken: dict[str | None, Column] = {}
    for model, column in columns.items():
        if column.unit == unit_of(model):  # model S or H is no unit
            column.unit = None
        taken[model] = roles.use(column, f"the time of model {model}")
    return taken


def _model(column: Column, models: Collection[str], loosely: bool) -> str | None:
    """Return the model in a title like `time large (s)`, or one that is a known model's name.

    With `loosely`, `large time` counts too. Return None if the title names no model.
    """
    title = column.title[:200]
    match = _TIME_FIRST.fullmatch(title) or (_TIME_LAST.fullmatch(title) if loosely else None)
    label = match[1] if match else title
    if (unit := re.fullmatch(r"(.+?) ?[(\[](\w+)[)\]]", label)) and unit_of(unit[2]):
        label = unit[1]
    label = re.sub(r"^[(\[]([^()\[\]]*)[)\]]$", r"\1", label).strip()
    if label in models:
        return label
    if known := [model for model in models if model.casefold() == label.casefold()]:
        return known[0]
    return label if match else None


def _home_columns(roles: Roles, models: Collection[str | None]) -> dict[str | None, Column]:
    """Give the columns of home stations their role, and return them by model, or under None.

    A title such as `station large` names a model. Raise InputError if several fit all models.
    """
    matches = [(_HOME_FIRST.fullmatch(column.title), column) for column in roles.free]
    homes = {match[1]: column for match, column in matches if match and match[1] in models}
    if homes:
        return {
            model: roles.use(column, f"the home in model {model}")
            for model, column in homes.items()
        }
    shared = roles.take("station", roles.known("home"))
    return {None: shared} if shared else {}
