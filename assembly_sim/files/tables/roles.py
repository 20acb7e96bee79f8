"""Giving a table's columns their roles: as the user names them, else by title, else by asking."""

import csv
import shlex
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from assembly_sim.errors import InputError, suggestion
from assembly_sim.files.tables.table import Column, Table
from assembly_sim.files.tables.titles import known_titles, title_key, words
from assembly_sim.line.values import Name, as_list
from assembly_sim.settings import Settings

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
            elif title.casefold() != NO_COLUMN and self.strict:
                remedy = suggestion(title, [column.name for column in self.table.columns])
                text = f"columns.{role}: there is no column {title!r}. {remedy}"
                raise InputError(f"{self.table.source}: {text}")
            elif title.casefold() != NO_COLUMN:
                self.missing.add(title)
                return
        self.named[role] = found

    def _find(self, title: str) -> Column | None:
        for same in (str.strip, words, title_key):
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
            raise self.rivals(role, candidates)
        return self.use(candidates[0], role) if candidates else None

    def prefer(self, role: str, candidates: Sequence[Column]) -> Column | None:
        """The named column, or the first candidate that is about as full as any."""
        if role in self.named or len(candidates) < 2:
            return self.take(role, candidates)
        filled = [len(column.filled) for column in candidates]
        best, *others = (
            c for c, n in zip(candidates, filled, strict=True) if n >= 0.9 * max(filled)
        )
        if others and title_key(best.title) == title_key(others[0].title):
            raise self.rivals(role, [best, others[0]])
        if others:
            self.table.warnings.append(
                f"The {role} is taken from {best.name!r}. If {others[0].name!r} is meant, add "
                f"{self.key(role, others[0])}."
            )
        return self.use(best, role)

    def rivals(self, role: str, columns: Sequence[Column]) -> InputError:
        first, second = columns[:2]
        return InputError(
            f"{self.table.source}: the columns {first.name[:60]!r} and {second.name[:60]!r} both "
            f"fit one role. Choose: {self.key(role, first)} or {self.key(role, second)}"
        )

    def key(self, role: str, column: Column) -> str:
        """What to type for a column to have a role."""
        name = column.name if self._find(column.name) is column else column.letter
        return shlex.quote(f"columns.{role}={name}")

    def ask(self, column: Column, doubt: str, *keys: str) -> None:
        """About a column that could change the answer. `keys` would use it."""
        aside = [*self.named.setdefault("ignore", []), column]
        names = [one.letter if "," in one.name else one.name for one in aside]
        ignore = shlex.quote(f"columns.ignore={names[0] if len(names) == 1 else _listed(names)}")
        self.named["ignore"], column.role = aside, ""
        self.table.questions.append(
            f"{self.table.source}: {column.name[:60]!r} {doubt}. "
            f"Use it with {' or '.join(keys)}, or leave it out with {ignore}"
        )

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


def _listed(names: Sequence[str]) -> str:
    return f"[{','.join(names)}]"
