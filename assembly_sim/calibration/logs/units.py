"""The unit of a column of times: as the user states it, or as its title or the next column does."""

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
    """What a 1 in a column stands for."""

    unit: str
    times: float = 1.0

    @property
    def seconds(self) -> float:
        return self.times * SECONDS[self.unit]

    def factor(self, unit: str | None) -> float:
        return self.times * conversion(self.unit, unit)


def take_units(roles: Roles) -> Column | None:
    """A column whose cells are units of time, as SAP puts one beside a duration."""
    for before, column in zip(roles.table.columns, roles.table.columns[1:], strict=False):
        cells = set(column.cells) - {""}
        if column.role is None and cells and all(map(unit_of, cells)):
            titled = mentions(column.title, ("un", "uom", "einh"))
            if titled or len(max(cells, key=len)) > 1 or mentions(before.title, ("dur", "dauer")):
                return roles.use(column, "the unit")
    return None


def is_plainly(title: str, role: str) -> bool:
    """Whether each of its words is a unit, or is in some known title for this role."""
    known = " ".join([_FILLERS, *(TITLES[one] for one in _ROLES[role])]).replace(",", "").split()
    return all(
        word in known or unit_of(word) for word in title_words(re.sub(r"[][()]", " ", title))
    )


def size_of(column: Column, role: str, options: LogOptions) -> Size | None:
    """None unless it is beyond doubt. `Thousands of hours` is not."""
    if stated := getattr(options.units, role):
        if unit := unit_of(stated):
            return Size(unit)
        unit = _title_unit(stated) or "s"
        return Size(unit, stated_time(stated, unit) or 1)
    unit, title = column.unit or _title_unit(column.title), column.title
    bracketed = any(map(unit_of, re.findall(r"[(\[](.*?)[)\]]", title)))
    apart = bracketed or not _title_unit(title) or re.search(r"h:m|m:s", title.casefold())
    return (
        Size(unit)
        if unit and not has_a_factor(title) and (apart or is_plainly(title, role))
        else None
    )


def time_size(table: Table, column: Column, options: LogOptions, wanted: str | None) -> Size | None:
    """Of lives or a meter. One that has no unit is in `time_unit`, or is asked about if it must be
    converted to `wanted`.
    """
    if size := size_of(column, "time", options):
        return size
    typed = unit_of(options.time_unit or "")
    other = mentions(column.title, _NOT_TIMES) or re.search(r"[(\[]", column.title)
    if _title_unit(column.title) or column.unit or (unit_of(wanted or "") and (other or not typed)):
        ask_for_unit(table, column, "time")
    return Size(typed) if typed else None


def ask_for_unit(table: Table, column: Column, role: str) -> None:
    key = f"units.{role}"
    if unit := column.unit or _title_unit(column.title):
        table.ask(
            f"{column.shown} has words beside its unit. What does a 1 in it stand for?",
            Answer({key: unit}, f"1 {unit}"),
            Answer({key: f"1000 {unit}"}, f"1000 {unit}, or any other time"),
        )
    else:
        choices = (Answer({key: one}) for one in ("h", "min", "d", "s"))
        table.ask(f"{column.shown} has no unit of time. What does a 1 in it stand for?", *choices)


def _title_unit(title: str) -> str | None:
    """Wherever it stands, as in `Hours since overhaul` or `Betriebsstunden`."""
    parts = title_words(re.sub(r"[][()]|(?<=\d)(?=[^\W\d])", " ", title))
    last = [re.sub(r".+(?=stunden|minuten|hours|hrs)|^kilo", "", word) for word in parts]
    found = [unit for word in last if (unit := unit_of(word)) and (word[1:] or word == last[-1])]
    return found[0] if found else None
