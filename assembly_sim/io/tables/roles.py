"""Giving a table's columns their roles: as the user names them, else by title, else by asking."""

import csv
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from assembly_sim.io.tables.questions import Answer, Question, Unanswered
from assembly_sim.io.tables.table import MOST_LISTED, Column, Table
from assembly_sim.io.tables.titles import known_titles, title_key, words
from assembly_sim.model.values import Name, as_list
from assembly_sim.support.errors import InputError, suggestion
from assembly_sim.support.screen import UNQUOTABLE
from assembly_sim.support.settings import Settings

NO_COLUMN = "none"


def as_entries(value: Any) -> Any:
    """A list arrives from the command line as typed, so that any entry stays text."""
    if isinstance(value, str) and value[:1] + value[-1:] == "[]":
        return next(csv.reader([value[1:-1]], skipinitialspace=True), [])
    return [value] if isinstance(value, float) else as_list(value)


Entries = Annotated[tuple[Name, ...], BeforeValidator(as_entries)]


class NamedColumns(Settings):
    """The keys under `columns`: for each role a title, or `none`."""

    model_config = Settings.model_config | {"coerce_numbers_to_str": True}

    ignore: Entries = ()

    def rating(self, row: Sequence[str], role: str, *known: str) -> bool:
        """Whether a row has the title named for a role or, failing that, a known one."""
        named = getattr(self, role)
        titles = {title_key(one) for one in as_entries(named)} if named else set()
        keys = set(map(title_key, row)) - {""}
        return bool(keys & titles) or any(keys.intersection(known_titles(one)) for one in known)


class Roles:
    """A column gets one role. Unless `strict`, a named title that the table lacks is `missing`."""

    def __init__(self, table: Table, titles: NamedColumns, strict: bool = True) -> None:
        self.table, self.strict = table, strict
        self.named: dict[str, list[Column]] = {}
        self.missing: set[str] = set()
        for role, value in titles:
            if value and role != "matrix":
                self._name(role, value)

    def _name(self, role: str, value: Any) -> None:
        whole = isinstance(value, str) and self._find(value)
        found = []
        for title in [value] if whole else as_entries(value):
            if column := self._find(title):
                found.append(self.use(column, "" if role == "ignore" else role))
            elif role == "ignore":  # the answers may be those to another export
                continue
            elif title.casefold() != NO_COLUMN and self.strict:
                remedy = suggestion(title, [column.name for column in self.table.columns])
                text = f"columns.{role}: there is no column {title!r}. {remedy}"
                raise InputError(f"{self.table.source}: {text}")
            elif title.casefold() != NO_COLUMN:
                self.missing.add(title)
                return
        self.named[role] = found

    def _find(self, title: str) -> Column | None:
        for same in () if title.casefold() == NO_COLUMN else (str.strip, words, title_key):
            for column in self.table.columns:
                if same(title) and same(title) in (same(column.name), same(column.letter)):
                    return column
        return None

    @property
    def free(self) -> list[Column]:
        return [column for column in self.table.columns if column.role is None]

    def known(self, *roles: str) -> list[Column]:
        """The free columns with these roles' titles, in order of preference."""
        keys = [key for role in roles for key in known_titles(role)]
        own = {column: title_key(column.title) for column in self.free}
        return sorted((one for one in own if own[one] in keys), key=lambda c: keys.index(own[c]))

    def use(self, column: Column, role: str) -> Column:
        column.role = role
        return column

    def take(self, role: str, candidates: Sequence[Column]) -> Column | None:
        """The named column, or the only candidate. Raises InputError for several."""
        if role in self.named:
            return next(iter(self.named[role]), None)
        if len(candidates) > 1:
            raise Unanswered([self.rivals(role, candidates)])
        return self.use(candidates[0], role) if candidates else None

    def pick(self, role: str, candidates: Sequence[Column]) -> Column | None:
        """As `take`, but several become a question, and the first stands in meanwhile."""
        if role not in self.named and len(candidates) > 1:
            self.table.questions.append(self.rivals(role, candidates))
            for column in candidates[1:]:
                column.role = ""
        return self.take(role, candidates[:1])

    def rivals(self, role: str, columns: Sequence[Column]) -> Question:
        first, second = (repr(one.name[:60]) for one in columns[:2])
        return Question(
            f"{self.table.source}: the columns {first} and {second} both fit one role. Choose:",
            [self.choice(role, one, one.shown) for one in columns[:MOST_LISTED]],
        )

    def choice(self, role: str, column: Column, meaning: str = "", **keys: str) -> Answer:
        """What to type for a column to have a role."""
        name = column.name
        typable = not UNQUOTABLE.search(name) and name != "null"
        typable &= self._find(name) is column and not (role == "ignore" and "," in name)
        return Answer({f"columns.{role}": name if typable else column.letter} | keys, meaning)

    def together(self, role: str, columns: Sequence[Column], meaning: str) -> Answer:
        names = (self.choice("ignore", one).keys["columns.ignore"] for one in columns)
        return Answer({f"columns.{role}": f"[{','.join(names)}]"}, meaning)

    def ask(self, column: Column, doubt: str, *choices: Answer) -> None:
        """About a column that could change the answer. `choices` would use it."""
        column.role = ""
        meaning = "leave it out" * any(one.meaning for one in choices)
        self.table.ask(f"{column.shown} {doubt}.", *choices, self.choice("ignore", column, meaning))

    def untitled(self) -> list[Column]:
        """The free columns with no title, but for row numbers and remarks."""
        return [
            column
            for column in self.free
            if not (column.title or is_numbering(column))
            and any(cell.count(" ") < 2 for cell in column.filled)
        ]


def is_numbering(column: Column) -> bool:
    first = column.cells[0]
    numbers = map(str, range(int(first == "1"), len(column.cells) + 1))
    return len(column.cells) > 1 and all(map(str.__eq__, column.cells, numbers))
