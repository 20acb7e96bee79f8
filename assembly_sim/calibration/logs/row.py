"""A plant's records once they are read: a row, and the rows of a whole export."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.options import Kind
from assembly_sim.io.text import natural_order
from assembly_sim.model.units import conversion


class Row(NamedTuple):
    station: str
    component: str
    event: Event
    time: float
    """An age, a meter's reading, or the time since `ORIGIN`. Of an interval, its upper end."""
    end: float | None
    lower: float | None
    entry: float
    lives: float
    """How many it stands for."""
    duration: float | None
    source: str
    number: int
    cost: float | None = None
    overhaul: bool = False
    """A preventive job that leaves its component as new, whatever a service restores."""
    unended: bool = False
    """The log has a place for its end or its duration, and that is empty."""

    @property
    def place(self) -> str:
        return f"{self.source}, row {self.number}"


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name the commonest of those that differ from it only as they were typed or saved."""

    def loosely(name: str) -> str:
        return unicodedata.normalize("NFKC", name).casefold().rstrip(".")

    counts = Counter(names)
    tidy = {name: re.sub(r"^(\d+)\.0$", r"\1", " ".join(name.split())) for name in counts}
    usual = {loosely(tidy[name]): tidy[name] for name, _ in reversed(counts.most_common())}
    return {name: usual[loosely(tidy[name])] for name in counts}


def by_owner(rows: Iterable[Row]) -> dict[tuple[str, str], list[Row]]:
    """By station and component, in the natural order of their names."""
    owners = defaultdict(list)
    for row in rows:
        owners[row[:2]].append(row)
    return {key: owners[key] for key in sorted(owners, key=lambda key: [*map(natural_order, key)])}


class Undone(NamedTuple):
    """An order that is still open, in the words of its row."""

    station: str
    component: str
    date: str
    status: str
    place: str


@dataclass
class Export:
    """The rows of one file or several."""

    kind: Kind
    dated: bool
    time_unit: str | None
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    settled: dict[str, str] = field(default_factory=dict)
    """The keys for what the cells have shown, such as the order of day and month."""
    undone: list[Undone] = field(default_factory=list)

    @property
    def day(self) -> float:
        """The length of a day if the failures have dates with no time of day, and else 0."""
        if not self.dated:
            return 0.0
        day = conversion("d", self.time_unit)
        days = [row.time / day for row in self.rows if row.event is Event.FAILURE]
        return day if days and all(abs(time - round(time)) < 1e-6 for time in days) else 0.0
