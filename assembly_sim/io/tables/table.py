"""A table, and the account of what became of each of its columns and rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice

from assembly_sim.io.tables.questions import Answer, Question, Unanswered
from assembly_sim.io.tables.workbook import Uncalculated
from assembly_sim.support.errors import InputError

NOTHING = frozenset(
    {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "none", "n/a", "na", "nil", "null", "[]"}
)
TOTAL = re.compile(r"(grand |sub ?-?)?(totals?|sum|summe|gesamt)( time| work content)?:?", re.I)
MOST_LISTED = 12


@dataclass(eq=False)
class Column:
    """A title and the cells under it."""

    title: str
    cells: list[str]
    unit: str | None = None
    """From the title or a row of units."""
    letter: str = ""
    """As in `column D`."""
    role: str | None = None
    """What it is used for; empty if the user has set it aside."""

    @property
    def name(self) -> str:
        return self.title or self.letter

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.casefold() not in NOTHING]

    @property
    def shown(self) -> str:
        """Its name and a few of its cells, for a question."""
        distinct = list(islice(dict.fromkeys(filter(None, self.cells)), 4))
        cells = [" ".join(cell[:30].split()) for cell in distinct[:3]] + ["..."] * len(distinct[3:])
        return f"{self.name[:60]!r} ({', '.join(cells)})"


@dataclass
class Table:
    """Columns of tidy text, and all that has been found out about them so far."""

    source: str
    columns: list[Column]
    rows: list[int]
    """As the spreadsheet or editor counts them."""
    separator: str
    problems: list[str] = field(default_factory=list)
    faulty: set[int] = field(default_factory=set)
    """The places, among `rows`, of those that have a problem."""
    questions: list[Question] = field(default_factory=list)
    """About all that is left open, and could change the answer."""
    notes: list[str] = field(default_factory=list)
    """On what the table itself has settled."""
    settled: dict[str, str] = field(default_factory=dict)
    """The keys that say the same, for a later table that may not show it."""
    warnings: list[str] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=dict)
    """Rows, by the reason."""
    other_sheets: dict[str, list[list[str]]] = field(default_factory=dict)

    def place(self, index: int) -> str:
        """The file and row of a data row."""
        return f"{self.source}, row {self.rows[index]}"

    def complain(self, index: int, column: Column, text: str) -> None:
        """Notes a problem with one cell."""
        cell = column.cells[index]
        if isinstance(cell, Uncalculated):
            text = "That formula was never calculated. Open the workbook and save it"
        found = repr(cell[:60]) if cell else "an empty cell"
        self.problems.append(f"{self.place(index)}: {column.name}: found {found}. {text}")
        self.faulty.add(index)

    def ask(self, text: str, *choices: Answer) -> None:
        """Notes a question. Reading goes on, so that all of them come at once."""
        self.questions.append(Question(f"{self.source}: {text}", choices))

    def check(self) -> None:
        """Raises one InputError for all problems and questions."""
        if self.problems or self.questions:
            raise Unanswered(self.questions, self.problems)

    def skip(self, indices: Iterable[int], reason: str) -> None:
        if gone := set(indices):
            self.skipped.setdefault(reason, []).extend(self.rows[index] for index in sorted(gone))
            kept = [index not in gone for index in range(len(self.rows))]
            self.rows = list(compress(self.rows, kept))
            for column in self.columns:
                column.cells = list(compress(column.cells, kept))
        if not self.rows:
            raise InputError(f"{self.source}: has a header but no rows to use under it. Add them")

    def skip_total(self) -> None:
        """A last row that holds only the word `total` and numbers, and any remarks below it."""
        for index in range(len(self.rows) - 1, max(-1, len(self.rows) - 6), -1):
            cells = [column.cells[index] for column in self.columns]
            labels = [cell for cell in cells if any(map(str.isalpha, cell))]
            if len(labels) == 1 and TOTAL.fullmatch(labels[0]):
                self.skip(range(index, len(self.rows)), "a total or a footer")
                return
            if sum(map(bool, cells)) > 1 or not labels:
                return

    def titles(self) -> str:
        """The header, for a message."""
        return ", ".join(column.name[:40] for column in self.columns[:20])

    def account(self) -> list[str]:
        """Which columns were used and for what, which were not, and which rows were skipped."""
        used = [f"{one.name!r} as {one.role}" for one in self.columns if one.role]
        unused = [one.name for one in self.columns if not one.role]
        skipped = (f"{reason} (row {some(rows)})" for reason, rows in self.skipped.items())
        return [
            f"Columns used in {self.source}: {some(used, 60)}.",
            *[f"Columns not used: {some(unused, 60)}."] * bool(unused),
            *[f"Sheets not used: {some(list(self.other_sheets))}."] * bool(self.other_sheets),
            *[f"Rows skipped: {'; '.join(skipped)}."] * bool(self.skipped),
            *self.notes,
        ]


def some(items: Sequence[object], most: int = MOST_LISTED) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(str(item)[:80] for item in items[:most]) + more
