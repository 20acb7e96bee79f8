"""Which column of a task table holds what."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from assembly_sim.errors import InputError
from assembly_sim.files.tables.reading import Column, Table, listed, title_key
from assembly_sim.line.units import unit_of

NAMES = listed(
    "task, tasks, task name, name, operation, operation name, activity, work element, element, "
    "step, job, aufgabe, vorgang, arbeitsgang"
)
IDS = listed(
    "id, task id, task no, task nr, task number, task #, operation id, operation no, op, op no, "
    "activity id, no, nr, number, #"
)
DESCRIPTIONS = listed("description, task description")
TIMES = listed(
    "time, times, task time, duration, task duration, processing time, process time, "
    "operation time, standard time, std time, cycle time, work content, seconds, sec, minutes, "
    "min, hours, zeit, dauer"
)
AFTER = listed(
    "after, predecessors, predecessor, immediate predecessors, immediate predecessor, pred, preds, "
    "precedence, preceded by, preceding tasks, depends on, dependencies, prerequisites, follows, "
    "must follow, vorgänger"
)
HOMES = listed("station, home, home station, workstation, work station")
ELIGIBLE = listed("eligible, eligible stations, eligibility, allowed stations")
FIRST = listed("first station, earliest station, eligible first, eligible from")
LAST = listed("last station, latest station, eligible last, eligible to")
WANTED = "the columns task, time and after"

_TIME = r"(?:task[ _]?)?(?:time|duration|zeit|dauer)"
_TIME_FIRST = re.compile(rf"{_TIME}(?:[ _:.-]+|(?=[(\[]))(.+)", re.IGNORECASE)
_TIME_LAST = re.compile(rf"(.+?)[ _:.-]+{_TIME}( ?[(\[]\w+[)\]])?", re.IGNORECASE)
_HOME_FIRST = re.compile(r"station[ _:.-]+(.+)", re.IGNORECASE)


@dataclass
class TaskColumns:
    """The columns by role. In `times` and `homes` the key is a model, or None for all models."""

    labels: list[Column]  # the first names the task; `after` may refer to any of them
    times: dict[str | None, Column]
    after: Column
    homes: dict[str | None, Column]
    eligible: Column | None
    ends: list[Column]  # first and last station, or neither

    def unused(self, table: Table) -> list[str]:
        """Titles of the table's other columns."""
        used = [*self.labels, *self.times.values(), self.after, *self.homes.values(), *self.ends]
        known = {id(column) for column in (*used, self.eligible)}
        return [column.title for column in table.columns if id(column) not in known]


def header_score(row: Sequence[str]) -> int:
    """How many of task, time and predecessors a row names, if at least two."""
    keys = set(map(title_key, row))
    timed = bool(keys & {*TIMES}) or any(_TIME_FIRST.match(cell[:200]) for cell in row)
    score = bool(keys & {*NAMES, *IDS, *DESCRIPTIONS}) + timed + bool(keys & {*AFTER})
    return score if score > 1 else 0


def task_columns(table: Table, models: Collection[str]) -> TaskColumns:
    """Raises InputError if a column is missing, or two claim one role."""
    labels = table.named(NAMES + IDS) or table.named(DESCRIPTIONS)
    after, times = _only(table, AFTER), _times(table, models)
    for found, remedy in (
        (labels, "`task`, for each task's name or number"),
        (times, "`time`, or one for each model: `time small`, `time large`"),
        (after, "`after`, for each task's predecessors. Its cells may be empty"),
    ):
        if not found:
            raise InputError(f"{table.source}: among {table.titles()}, add a column {remedy}")
    ends = [column for column in (_only(table, FIRST), _only(table, LAST)) if column]
    if len(ends) == 1:
        raise InputError(f"{table.source}: give both `first station` and `last station`")
    assert after
    return TaskColumns(labels, times, after, _homes(table, times), _only(table, ELIGIBLE), ends)


def _only(table: Table, titles: Sequence[str]) -> Column | None:
    columns = table.named(titles)
    if len(columns) > 1:
        raise _rivals(table, columns)
    return columns[0] if columns else None


def _rivals(table: Table, columns: Sequence[Column]) -> InputError:
    first, second = (repr(column.title[:60]) for column in columns[:2])
    return InputError(
        f"{table.source}: the columns {first} and {second} both fit one role. Rename or remove one"
    )


def _times(table: Table, models: Collection[str]) -> dict[str | None, Column]:
    plain = table.named(TIMES)
    by_model = [(_model(column, models, not plain), column) for column in table.columns]
    labelled = [(model, column) for model, column in by_model if model]
    candidates = list({id(one): one for one in plain + [one for _, one in labelled]}.values())
    if len(candidates) == 1 and not (labelled and labelled[0][0] in models):
        return {None: candidates[0]}
    if len(dict(labelled)) < len(candidates):
        raise _rivals(table, candidates)
    for model, column in labelled:
        if column.unit == unit_of(model):  # model S or H is no unit
            column.unit = None
    return dict[str | None, Column](labelled)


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


def _homes(table: Table, times: Collection[str | None]) -> dict[str | None, Column]:
    matches = [(_HOME_FIRST.fullmatch(column.title), column) for column in table.columns]
    homes: dict[str | None, Column] = {m[1]: column for m, column in matches if m and m[1] in times}
    if homes:
        return homes
    return {None: shared} if (shared := _only(table, HOMES)) else {}
