"""A table keeps its cells, and an account of what became of each column and row."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice

from assembly_sim.io.tables.questions import Answer, Question, Unanswered
from assembly_sim.io.tables.workbook import Uncalculated
from assembly_sim.support.errors import InputError

EMPTY_MARKS = frozenset(
    {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "none", "n/a", "na", "nil", "null", "[]"}
)
"""The texts, in lower case, that stand for an empty cell."""
TOTAL = re.compile(r"(grand |sub ?-?)?(totals?|sum|summe|gesamt)( time| work content)?:?", re.I)
MOST_LISTED = 12
"""The most items that a message lists."""


@dataclass(eq=False)
class Column:
    """A Column holds a title and the cells under it."""

    title: str
    cells: list[str]
    unit: str | None = None
    """The unit of time of the cells, from the title or a row of units."""
    letter: str = ""
    """The column's place in a spreadsheet, as in `column D`."""
    role: str | None = None
    """What the column is used for; None while it is free, and empty once it is set aside."""

    @property
    def name(self) -> str:
        """The column's title or, if it has none, its letter."""
        return self.title or self.letter

    @property
    def filled(self) -> list[str]:
        """The cells that hold something, and not a mark such as `-` or `n/a`."""
        return [cell for cell in self.cells if cell.casefold() not in EMPTY_MARKS]

    def is_mostly(self, test: Callable[[str], bool]) -> bool:
        """Tell whether more than half of the first 20 filled cells pass the test."""
        sample = list(
            islice((cell for cell in self.cells if cell.casefold() not in EMPTY_MARKS), 20)
        )
        return 2 * sum(map(test, sample)) > len(sample)

    @property
    def shown(self) -> str:
        """The column's name and a few of its cells, to show in a question."""
        distinct = list(islice(dict.fromkeys(filter(None, self.cells)), 4))
        cells = [" ".join(cell[:30].split()) for cell in distinct[:3]]
        if len(distinct) > 3:
            cells.append("...")
        return f"{self.name[:60]!r} ({', '.join(cells)})"


@dataclass
class Table:
    """A Table holds columns of tidy text, and all that has been found out about them so far."""

    source: str
    columns: list[Column]
    rows: list[int]
    """The number of each data row, as the spreadsheet or editor counts them."""
    separator: str
    """The character between the cells of a text file; empty for a workbook."""
    problems: list[str] = field(default_factory=list)
    complaints: dict[Column, dict[int, str]] = field(default_factory=dict)
    """The problems with single cells, by their column and their index into `rows`."""
    questions: list[Question] = field(default_factory=list)
    """The questions about all that is left open and could change the result."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the user on what the table's own cells have settled."""
    settled: dict[str, str] = field(default_factory=dict)
    """What the cells have settled, as command keys, for a later table that may not show it."""
    warnings: list[str] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=dict)
    """The numbers of the skipped rows, by the reason for skipping them."""
    other_sheets: dict[str, list[list[str]]] = field(default_factory=dict)

    def place(self, index: int) -> str:
        """Return the file and row number of the data row at `index`, for a message."""
        return f"{self.source}, row {self.rows[index]}"

    def complain(self, index: int, column: Column, text: str) -> None:
        """Note a problem with one cell. `text` tells the user what to do about it."""
        cell = column.cells[index]
        if isinstance(cell, Uncalculated):
            text = "That formula was never calculated. Open the workbook and save it"
        content = repr(cell[:60]) if cell else "an empty cell"
        self.problems.append(f"{self.place(index)}: {column.name}: found {content}. {text}")
        self.complaints.setdefault(column, {})[index] = self.problems[-1]

    def apart(self, column: Column, most: int | None = None) -> tuple["Table", Column]:
        """Return a column's first cells in a table of their own, where no problem counts."""
        copy = Column(column.title, column.cells[:most])
        return Table(self.source, [copy], self.rows[:most], self.separator), copy

    def ask(self, text: str, *choices: Answer) -> None:
        """Note a question. Reading goes on, so that all the questions come at once."""
        self.questions.append(Question(f"{self.source}: {text}", choices))

    def check(self) -> None:
        """Raise one InputError for all the problems and questions, if there are any."""
        if self.problems or self.questions:
            raise Unanswered(self.questions, self.problems)

    def skip(self, indices: Iterable[int], reason: str) -> None:
        """Remove the rows at these indices, and note why. Raise InputError if none is left."""
        if dropped := set(indices):
            self.skipped.setdefault(reason, []).extend(
                self.rows[index] for index in sorted(dropped)
            )
            stays = [index not in dropped for index in range(len(self.rows))]
            self.rows = list(compress(self.rows, stays))
            for column in self.columns:
                column.cells = list(compress(column.cells, stays))
        if not self.rows:
            raise InputError(f"{self.source}: has a header but no rows to use under it. Add them")

    def skip_total(self) -> None:
        """Skip a last row that holds only the word `total` and numbers, and remarks below it."""
        for index in range(len(self.rows) - 1, max(-1, len(self.rows) - 6), -1):
            cells = [column.cells[index] for column in self.columns]
            labels = [cell for cell in cells if any(map(str.isalpha, cell))]
            if len(labels) == 1 and TOTAL.fullmatch(labels[0]):
                self.skip(range(index, len(self.rows)), "a total or a footer")
                return
            if sum(map(bool, cells)) > 1 or not labels:
                return

    def titles(self) -> str:
        """Return the names of the first columns as one text, for a message."""
        return ", ".join(column.name[:40] for column in self.columns[:20])

    def account(self) -> list[str]:
        """Return sentences on what each column was used for, and on all that was left out."""
        used = [f"{column.name!r} as {column.role}" for column in self.columns if column.role]
        sentences = [f"Columns used in {self.source}: {abridged_list(used, 60)}."]
        if unused := [column.name for column in self.columns if not column.role]:
            sentences.append(f"Columns not used: {abridged_list(unused, 60)}.")
        if self.other_sheets:
            sentences.append(f"Sheets not used: {abridged_list(list(self.other_sheets))}.")
        if self.skipped:
            skipped = (
                f"{reason} (row {abridged_list(rows)})" for reason, rows in self.skipped.items()
            )
            sentences.append(f"Rows skipped: {'; '.join(skipped)}.")
        return sentences + self.notes


def abridged_list(items: Sequence[object], most: int = MOST_LISTED) -> str:
    """Return the first `most` items with commas between them, and how many more there are."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(str(item)[:80] for item in items[:most]) + more
