"""Find the unit of a column of times: as the user states it, or as its title or a column does."""

import re
from typing import NamedTuple

from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import Column, Table
from assembly_sim.io.tables.titles import TITLES, has_a_factor, mentions, title_words
from assembly_sim.model.units import SECONDS, conversion, stated_time, unit_of

_ROLES = {"time": ("meter", "life", "any time", "entry"), "duration": ("duration",)}
_FILLERS = "in at of since total actual test service operation usage work last"
_NOT_TIMES = ("cycle", "mile", "km", "month")


class Size(NamedTuple):
    """A Size is the time for which a 1 in a column stands."""

    unit: str
    times: float = 1.0

    @property
    def seconds(self) -> float:
        return self.times * SECONDS[self.unit]

    def factor(self, unit: str | None) -> float:
        return self.times * conversion(self.unit, unit)


def take_unit_column(roles: Roles) -> Column | None:
    """Return a column whose cells are units of time, as SAP puts one beside a duration."""
    for before, column in zip(roles.table.columns, roles.table.columns[1:], strict=False):
        if column.role is None and column.is_mostly(lambda cell: bool(unit_of(cell))):
            cells = set(column.cells) - {""}
            titled = mentions(column.title, ("un", "uom", "einh")) or mentions(
                before.title, ["dur"]
            )
            if all(map(unit_of, cells)) and (titled or max(map(len, cells)) > 1):
                return roles.use(column, "the unit")
    return None


def is_plainly(title: str, role: str) -> bool:
    """Tell whether each word of the title is a unit, or is in some known title for this role."""
    known = " ".join([_FILLERS, *(TITLES[name] for name in _ROLES[role])]).replace(",", "").split()
    parts = title_words(re.sub(r"[][()]", " ", title))
    return all(word in known or unit_of(word) for word in parts)


def size_of(column: Column, role: str, options: LogOptions) -> Size | None:
    """Return the column's size, or None if it is in doubt, as under `Thousands of hours`."""
    if stated := getattr(options.units, role):
        base = _unit_in(stated) or "s"
        return Size(base, stated_time(stated, base) or 1)
    title = column.title
    unit = column.unit or _unit_in(title)
    is_bracketed = any(map(unit_of, re.findall(r"[(\[](.*?)[)\]]", title)))
    stands_apart = is_bracketed or not _unit_in(title) or re.search(r"h:m|m:s", title.casefold())
    if unit and not has_a_factor(title) and (stands_apart or is_plainly(title, role)):
        return Size(unit)
    return None


def time_size(table: Table, column: Column, options: LogOptions, wanted: str | None) -> Size | None:
    """Return the size of lives or of a meter. A column with no unit is in the typed `time_unit`.

    Ask if the unit is in doubt, or if it is missing and the times must be converted to `wanted`.
    """
    if size := size_of(column, "time", options):
        return size
    typed = unit_of(options.time_unit or "")
    may_be_no_time = mentions(column.title, _NOT_TIMES) or re.search(r"[(\[]", column.title)
    is_needed = unit_of(wanted or "") and (may_be_no_time or not typed)
    if column.unit or _unit_in(column.title) or is_needed:
        ask_for_unit(table, column, "time")
    return Size(typed) if typed else None


def ask_for_unit(table: Table, column: Column, role: str) -> None:
    key = f"units.{role}"
    if unit := column.unit or _unit_in(column.title):
        table.ask(
            f"{column.shown} has words beside its unit. What does a 1 in it stand for?",
            Answer({key: unit}, f"1 {unit}"),
            Answer({key: f"1000 {unit}"}, f"1000 {unit}, or any other time"),
        )
    else:
        choices = (Answer({key: unit}) for unit in ("h", "min", "d", "s"))
        table.ask(f"{column.shown} has no unit of time. What does a 1 in it stand for?", *choices)


def _unit_in(title: str) -> str | None:
    """Return a unit wherever it stands, as in `Hours since overhaul` or `Betriebsstunden`."""
    parts = title_words(re.sub(r"[][()]|(?<=\d)(?=[^\W\d])", " ", title))
    endings = [re.sub(r".+(?=stunden|minuten|hours|hrs)|^kilo", "", word) for word in parts]
    units = (unit_of(word) for word in endings if len(word) > 1 or word == endings[-1])
    return next(filter(None, units), None)
