"""Give a table's columns their roles: as the user names them, else by title, else by asking."""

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
    """Return a setting as a list of entries.

    A list arrives from the command line as the text `[a,b]`, so that any entry stays text.
    """
    if isinstance(value, str) and value[:1] + value[-1:] == "[]":
        return next(csv.reader([value[1:-1]], skipinitialspace=True), [])
    return [value] if isinstance(value, float) else as_list(value)


Entries = Annotated[tuple[Name, ...], BeforeValidator(as_entries)]


class NamedColumns(Settings):
    """NamedColumns holds the keys under `columns`: for each role a title, or `none`."""

    model_config = Settings.model_config | {"coerce_numbers_to_str": True}

    ignore: Entries = ()

    def has_title_for(self, row: Sequence[str], role: str, *known: str) -> bool:
        """Tell whether a row has the title named for `role`, or one known for a role in `known`."""
        named = getattr(self, role)
        titles = set(map(title_key, as_entries(named))) if named else set()
        keys = set(map(title_key, row)) - {""}
        return bool(keys & titles) or any(keys.intersection(known_titles(name)) for name in known)


class Roles:
    """Roles gives each column of a table at most one role, beginning with those the user names.

    A named title that the table lacks is an InputError if `strict`, and else goes into `missing`.
    """

    def __init__(self, table: Table, titles: NamedColumns, strict: bool = True) -> None:
        self.table = table
        self.strict = strict
        self.named: dict[str, list[Column]] = {}
        """The columns that the user named, by role; an empty list where they said `none`."""
        self.missing: set[str] = set()
        for role, value in titles:
            if value and role != "matrix":  # whose value is a direction, and no title
                self._assign_named(role, value)

    def _assign_named(self, role: str, value: Any) -> None:
        """Give a role to the column or columns whose titles the user named in `value`.

        A title that the table lacks raises InputError if `strict`, and else goes into `missing`.
        """
        is_one_title = isinstance(value, str) and self._find_column(value)
        columns = []
        for title in [value] if is_one_title else as_entries(value):
            if column := self._find_column(title):
                columns.append(self.use(column, "" if role == "ignore" else role))
            elif role == "ignore":  # the answers may be those to another export
                continue
            elif title.casefold() != NO_COLUMN and self.strict:
                remedy = suggestion(title, [column.name for column in self.table.columns])
                text = f"columns.{role}: there is no column {title!r}. {remedy}"
                raise InputError(f"{self.table.source}: {text}")
            elif title.casefold() != NO_COLUMN:
                self.missing.add(title)
                return
        self.named[role] = columns

    def _find_column(self, title: str) -> Column | None:
        """Return the column with this title or letter, trying ever looser comparisons."""
        if title.casefold() == NO_COLUMN:
            return None
        for simplify in (str.strip, words, title_key):
            key = simplify(title)
            for column in self.table.columns:
                if key and key in (simplify(column.name), simplify(column.letter)):
                    return column
        return None

    @property
    def free(self) -> list[Column]:
        """The columns that have no role yet, and have not been set aside."""
        return [column for column in self.table.columns if column.role is None]

    def known(self, *roles: str) -> list[Column]:
        """Return the free columns whose titles are known for the roles, in order of preference."""
        preferred = [key for role in roles for key in known_titles(role)]
        keys = {column: title_key(column.title) for column in self.free}
        matching = [column for column, key in keys.items() if key in preferred]
        return sorted(matching, key=lambda column: preferred.index(keys[column]))

    def use(self, column: Column, role: str) -> Column:
        """Give the column this role, and return the column."""
        column.role = role
        return column

    def take(self, role: str, candidates: Sequence[Column]) -> Column | None:
        """Return the column named for a role, or else give the role to the only candidate.

        Return None if there is no such column. Raise InputError if there are several candidates.
        """
        if role in self.named:
            return next(iter(self.named[role]), None)
        if len(candidates) > 1:
            raise Unanswered([self.question_between(role, candidates)])
        return self.use(candidates[0], role) if candidates else None

    def take_all(self, role: str, candidates: Sequence[Column]) -> list[Column]:
        """Return the columns named for a role, or else give the role to all the candidates."""
        if role in self.named:
            return self.named[role]
        return [self.use(column, role) for column in candidates]

    def pick(self, role: str, candidates: Sequence[Column]) -> Column | None:
        """Return the column named for a role, or else give the role to the first candidate.

        Unlike in `take`, several candidates become a question in the table, and reading goes on.
        The other candidates are set aside.
        """
        if role not in self.named and len(candidates) > 1:
            self.ask_between(role, candidates)
            for column in candidates[1:]:
                column.role = ""
        return self.take(role, candidates[:1])

    def ask_between(self, role: str, columns: Sequence[Column], *more: Answer) -> None:
        """Note the question of which of these columns has the role, with any further choices."""
        text, choices = self.question_between(role, columns)
        self.table.questions.append(Question(text, [*choices, *more]))

    def question_between(self, role: str, columns: Sequence[Column]) -> Question:
        """Return the question of which of these columns has the role."""
        first, second = (repr(column.name[:60]) for column in columns[:2])
        return Question(
            f"{self.table.source}: the columns {first} and {second} both fit one role. Choose:",
            [self.choice(role, column, column.shown) for column in columns[:MOST_LISTED]],
        )

    def choice(self, role: str, column: Column, meaning: str = "", **keys: str) -> Answer:
        """Return the answer that gives the column this role, and sets any further `keys`.

        It names the column by its letter if the title cannot be typed, or would find another.
        """
        name = column.name
        typable = not UNQUOTABLE.search(name) and name != "null"
        typable &= self._find_column(name) is column and not (role == "ignore" and "," in name)
        return Answer({f"columns.{role}": name if typable else column.letter} | keys, meaning)

    def joint_choice(self, role: str, columns: Sequence[Column], meaning: str) -> Answer:
        """Return the answer that gives one role to all these columns together."""
        # `ignore` takes a list too, so its answers name each column in a way that fits in one.
        names = (self.choice("ignore", column).keys["columns.ignore"] for column in columns)
        return Answer({f"columns.{role}": f"[{','.join(names)}]"}, meaning)

    def ask(self, column: Column, reason: str, *choices: Answer) -> None:
        """Set aside a column that could change the result, and note a question about it.

        `choices` are the answers that would use the column. One that ignores it is added.
        """
        column.role = ""
        meaning = "leave it out" if any(choice.meaning for choice in choices) else ""
        ignore = self.choice("ignore", column, meaning)
        self.table.ask(f"{column.shown} {reason}.", *choices, ignore)

    def untitled(self) -> list[Column]:
        """Return the free columns that have no title, except for row numbers and remarks."""
        return [
            column
            for column in self.free
            if not (column.title or is_numbering(column))
            and any(cell.count(" ") < 2 for cell in column.filled)
        ]


def is_numbering(column: Column) -> bool:
    """Tell whether the column only counts its rows, from 0 or from 1."""
    start = 1 if column.cells[0] == "1" else 0
    numbers = map(str, range(start, len(column.cells) + 1))
    return len(column.cells) > 1 and all(map(str.__eq__, column.cells, numbers))
