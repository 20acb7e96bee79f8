"""What a user can say about how records are to be read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, field_validator

from assembly_sim.io.tables.cells import is_number
from assembly_sim.io.tables.dates import DateStyle, is_date
from assembly_sim.io.tables.reading import FULL_HEADER_BONUS
from assembly_sim.io.tables.roles import Entries, NamedColumns, as_entries
from assembly_sim.io.tables.titles import mentions
from assembly_sim.model.units import KNOWN_UNITS, stated_time, unit_of
from assembly_sim.model.values import Amount, Name
from assembly_sim.support.settings import Settings

Kind = Literal["lifetimes", "intervals", "log"]
TIMES = (
    "meter",
    "life",
    "any time",
    "start",
    "planned start",
    "reported",
    "end",
    "upper",
    "duration",
)
MEANINGS = ("failure", "preventive", "running", "stop", "other")
"""What a word of the column of events may mean, as in `codes=Survived:running`."""


def _as_paths(value: Any) -> Any:
    """A file's own name may be in brackets."""
    paths = [value] if isinstance(value, str) and os.path.exists(value) else as_entries(value)
    return [os.path.expanduser(str(path)) for path in paths]


Paths = Annotated[tuple[Path, ...], BeforeValidator(_as_paths)]


class Titles(NamedColumns):
    """conf/fit.yaml says what each is."""

    time: str | None = None
    end: str | None = None
    time_of_day: str | None = None
    end_time_of_day: str | None = None
    lower: str | None = None
    failed: str | None = None
    entry: str | None = None
    count: str | None = None
    survivors: str | None = None
    station: str | Entries | None = None
    component: str | None = None
    duration: str | None = None
    status: str | None = None
    cost: str | Entries | None = None
    value: str | None = None

    def score(self, row: Sequence[str]) -> int:
        """How many roles a row has titles for. It is whole if one can be the time.

        Any row of mere words rates a little. One with a number or a date is data, whatever else.
        """
        cells = [cell for cell in row if cell]
        if any(is_number(cell) or is_date(cell) for cell in cells):
            return 0
        timed = self.has_title_for(row, "time", *TIMES) or any(
            mentions(cell, ["date"]) for cell in row
        )
        roles = {"failed": ("event", "not failed"), "station": ("unit",), "end": ("end",)}
        roles |= {role: (role,) for role in ("entry", "count", "component", "duration", "lower")}
        count = sum(self.has_title_for(row, role, *known) for role, known in roles.items())
        if timed:
            return FULL_HEADER_BONUS + 4 * count + min(3, len(cells))
        starts = "".join(cell[0] for cell in cells) if len(cells) > 1 else "".join(cells)
        return (
            0 if any(map(str.isdigit, starts)) else min(FULL_HEADER_BONUS - 1, count + len(cells))
        )


class Units(Settings):
    """What a 1 stands for: a unit such as `min`, or a time such as `1000 h`."""

    time: str | None = None
    duration: str | None = None

    @field_validator("*")
    @classmethod
    def _is_a_time(cls, text: str | None) -> str | None:
        if text is not None and not (unit_of(text) or 0 < (stated_time(text, "s") or 0) < 1e15):
            raise ValueError(f"write a time such as 1000 h, or one of: {KNOWN_UNITS}")
        return text


class LogOptions(DateStyle):
    """Keys of conf/fit.yaml."""

    kind: Kind | None = None
    time_unit: Name | None = None
    failure: Entries = ()
    preventive: Entries = ()
    overhaul: Entries = ()
    codes: Entries = ()
    done: Entries = ()
    not_done: Entries = ()
    assets: Entries = ()
    same_stop: Amount | None = None
    row_order: Literal["time", "any"] | None = None
    units: Units = Units()
    columns: Titles = Titles()

    @field_validator("codes")
    @classmethod
    def _have_meanings(cls, codes: tuple[str, ...]) -> tuple[str, ...]:
        for code in (one for one in codes if one.rpartition(":")[2].strip() not in MEANINGS):
            raise ValueError(
                f"write {code!r:.40} as WORD:MEANING, with one of: {', '.join(MEANINGS)}"
            )
        return codes
