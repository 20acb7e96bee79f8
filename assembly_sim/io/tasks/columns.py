"""Which column of a task table holds what."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from assembly_sim.io.tables.cells import holds_counts, holds_numbers
from assembly_sim.io.tables.questions import Answer, Unanswered
from assembly_sim.io.tables.reading import WHOLE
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


class TaskTitles(NamedColumns):
    """conf/balance.yaml says what each is."""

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
        """How many of task, time and precedence a row names, if at least two."""
        labelled = self.rating(row, "task", "task", "task id", "description")
        timed = self.rating(row, "time", "task time")
        timed |= any(_TIME_FIRST.match(cell[:200]) for cell in row)
        linked = self.rating(row, "after", "after") or self.rating(row, "successors", "successors")
        count = labelled + timed + linked
        return count + WHOLE * (labelled and timed) if count > 1 else 0


@dataclass
class TaskColumns:
    """The columns by role. In `times` and `homes` the key is a model, or None for all models."""

    labels: list[Column]
    """The first names the task; a link may refer to any of them."""
    times: dict[str | None, Column]
    after: list[Column]
    successors: list[Column]
    count: Column | None
    homes: dict[str | None, Column]
    eligible: Column | None
    ends: list[Column]
    """The first and last station, or neither."""


def task_columns(roles: Roles, models: Collection[str]) -> TaskColumns:
    """Raises InputError if a column is missing, or two claim one role."""
    table, labels = roles.table, _labels(roles)
    after, successors = _links(roles, "after"), _links(roles, "successors")
    times = _times(roles, models)
    for found, what in ((labels, "task"), (times, "time")):
        if not found:
            raise InputError(
                f"{table.source}: among {table.titles()}, name each task's "
                f"{'time' if what == 'time' else 'name or number'}: columns.{what}=TITLE"
            )
    sides = (
        roles.take(f"{end}_station", roles.known(f"{end} station")) for end in ("first", "last")
    )
    if len(ends := list(filter(None, sides))) == 1:
        raise InputError(f"{table.source}: give both `first station` and `last station`")
    eligible, count = roles.take("eligible", roles.known("eligible")), roles.take("count", [])
    return TaskColumns(
        labels, times, after, successors, count, _homes(roles, times), eligible, ends
    )


def ask_about_the_rest(roles: Roles, is_task: Callable[[str], bool]) -> None:
    """`is_task` tells whether a cell lists only tasks."""
    for column in roles.free:
        title, cells = column.title, column.filled
        varies = holds_numbers(column) and len(set(cells)) > 1
        refers = cells and all(map(is_task, cells[:50])) and len(set(cells)) < len(column.cells)
        gaps = len(cells) < len(column.cells)  # which a column of figures would not have
        if refers and (
            gaps or not holds_numbers(column) or mentions(title, ("pre", "suc", "follow"))
        ):
            keys = roles.choice("after", column), roles.choice("successors", column)
            roles.ask(column, "lists tasks, which may come before or after", *keys)
        elif is_titled(title, "count") and holds_counts(column) and "count" not in roles.named:
            roles.ask(column, "may say how often a task is done", roles.choice("count", column))
        elif mentions(title, ("machines", "parallel")) and holds_counts(column):
            roles.ask(column, "may count a station's machines", Answer({"machines": "[N,N,...]"}))
        elif varies and "time" not in roles.named and _is_another_time(roles, column):
            roles.ask(column, "is a second time", roles.choice("time", column))
    for column in roles.untitled():
        roles.ask(column, "has cells but no title", roles.choice("ROLE", column))


def _is_another_time(roles: Roles, column: Column) -> bool:
    timed = column.unit or mentions(column.title, ("time", "duration", "zeit", "dauer"))
    return bool(timed) and not _is_statistic(roles, column)


def _labels(roles: Roles) -> list[Column]:
    names = roles.named["task"] if "task" in roles.named else roles.known("task")
    ids = roles.named["id"] if "id" in roles.named else roles.known("task id")
    labels = names + ids or roles.known("description")
    return [roles.use(one, "id" if place else "task") for place, one in enumerate(labels)]


def _links(roles: Roles, role: str) -> list[Column]:
    """With `predecessor 2` and the like, and the columns with no title that follow one."""
    found = list(roles.named.get(role, ()))
    for last, column in zip([None, *roles.table.columns], roles.table.columns, strict=False):
        known = role not in roles.named and is_titled(column.title.rstrip("0123456789 _"), role)
        if column.role is None and (known or (last in found and column in roles.untitled())):
            found.append(roles.use(column, role))
    return found


def _is_statistic(roles: Roles, column: Column) -> bool:
    """Of a time, other than its mean. `Min` is one beside a `Max`."""
    own, titles = words(column.title), (words(one.title) for one in roles.table.columns)
    if re.search(r"(?<![(\[])\bmin\b", column.title.casefold().replace("_", " ")):
        return any(re.search(r"\bmax(imum)?\b", title) for title in titles)
    return bool(_STATISTIC.fullmatch(own)) and not is_titled(column.title, "task time")


def _times(roles: Roles, models: Collection[str]) -> dict[str | None, Column]:
    if "time" in roles.named:
        named = roles.named["time"]
        by_title = {_model(one, models, True) or one.name: one for one in named}
        return (
            _for_models(roles, by_title)
            if len(named) > 1
            else dict(zip([None], named, strict=False))
        )
    free = [one for one in roles.free if one.title in models or not _is_statistic(roles, one)]
    plain = [one for one in roles.known("task time") if one in free]
    labelled = {one: model for one in free if (model := _model(one, models, not plain))}
    candidates = list(dict.fromkeys([*plain, *labelled]))
    if len(candidates) == 1 and labelled.get(candidates[0]) not in models:
        return {None: roles.use(candidates[0], "time")}
    names = set(labelled.values())
    unlike = any(_NO_MODEL.fullmatch(name.casefold()) for name in names - {*models})
    if (
        len(names) < len(candidates)
        or unlike
        or (names and all(map(unit_of, names - {*models} or [""])))
    ):
        raise Unanswered([roles.rivals("time", candidates)])
    return _for_models(roles, {model: column for column, model in labelled.items()})


def _for_models(roles: Roles, columns: dict[str, Column]) -> dict[str | None, Column]:
    for model, column in columns.items():
        if column.unit == unit_of(model):  # model S or H is no unit
            column.unit = None
    return {model: roles.use(one, f"the time of model {model}") for model, one in columns.items()}


def _model(column: Column, models: Collection[str], loosely: bool) -> str | None:
    """The model in `time large (s)`, or in a title that is just a known model's name."""
    title = column.title[:200]
    match = _TIME_FIRST.fullmatch(title) or (_TIME_LAST.fullmatch(title) if loosely else None)
    label = match[1] if match else title
    if (unit := re.fullmatch(r"(.+?) ?[(\[](\w+)[)\]]", label)) and unit_of(unit[2]):
        label = unit[1]
    label = re.sub(r"^[(\[]([^()\[\]]*)[)\]]$", r"\1", label).strip()
    known = [model for model in models if model.casefold() == label.casefold()]
    if label in models or known:
        return label if label in models else known[0]
    return label if match else None


def _homes(roles: Roles, times: Collection[str | None]) -> dict[str | None, Column]:
    matches = [(_HOME_FIRST.fullmatch(column.title), column) for column in roles.free]
    if homes := {m[1]: column for m, column in matches if m and m[1] in times}:
        return {model: roles.use(one, f"the home in model {model}") for model, one in homes.items()}
    return {None: shared} if (shared := roles.take("station", roles.known("home"))) else {}
