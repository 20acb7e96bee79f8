"""Name a table's tasks, and find the tasks that a cell refers to."""

import re
from collections import Counter

from assembly_sim.io.tables.table import EMPTY_MARKS, Column

SEPARATOR = re.compile(r"([,;|\n])")
_MOST_PIECES = 8  # into which commas and the like may cut one name


def one_line(cell: str) -> str:
    """Return the cell with each run of spaces and line breaks as a single space."""
    return " ".join(cell.split())


def _task_names(labels: list[Column]) -> list[str]:
    """Return the first column's cells, with a unique id before any that repeats or is empty."""
    names = [one_line(cell) for cell in labels[0].cells]
    counts = Counter(names)
    for ids in labels[1:]:
        if len(set(ids.cells)) == len(names):
            return [
                name if name and counts[name] == 1 else one_line(f"{task_id} {name}")
                for name, task_id in zip(names, ids.cells, strict=True)
            ]
    return names


class Names:
    """Names holds a table's task names in `all`, and finds a cell's tasks by name or id."""

    def __init__(self, labels: list[Column]) -> None:
        """Name each row's task from the columns of names and ids, and index their unique cells."""
        self.all = _task_names(labels)
        self._exact = {name: name for name in self.all}
        longest = max(len(SEPARATOR.split(name)) for name in self.all)
        self._span = min(2 * _MOST_PIECES - 1, longest)  # in pieces and their separators
        self._loose: dict[str, str] = {}
        for column in reversed(labels):  # so that the first column wins
            keys = [self._key(cell) for cell in column.cells]
            counts = Counter(keys)
            pairs = zip(keys, self.all, strict=True)
            self._loose |= {key: name for key, name in pairs if counts[key] == 1}

    def listed(self, cell: str) -> list[str]:
        """Return the tasks in a cell. What matches none stays as typed, for the checks to report.

        A name may itself hold separators, so the longest run of pieces that is a name wins.
        """
        if not self.find(cell) and re.fullmatch(r"(?s)[\[{(].*[\]})]", cell):  # as a program lists
            cell = re.sub(r"['\"]", "", cell[1:-1])
        pieces = SEPARATOR.split(cell)  # the separators sit at the odd positions
        tasks: list[str] = []
        start = 0
        while start < len(pieces):
            for end in range(min(len(pieces), start + self._span), start, -2):
                if name := self.find("".join(pieces[start:end])):
                    tasks.append(name)
                    start = end + 1
                    break
            else:
                tasks += self._loosely_separated(pieces[start].strip())
                start += 2
        return tasks

    def lists_tasks(self, cell: str) -> bool:
        """Tell whether the cell lists at least one task, and nothing else."""
        return all(map(self.find, self.listed(cell[:500]) or [""]))

    def _loosely_separated(self, piece: str) -> list[str]:
        """Return the tasks in `A and B`, `A+B` or `A B`; else the piece, unless it means none."""
        if piece.casefold() in EMPTY_MARKS | {"0"}:
            return []
        for mark in (r" and |[&+/]", " "):
            parts = [self.find(part) for part in re.split(mark, piece.strip("[]{}()"))]
            if all(parts):
                return list(filter(None, parts))
        return [piece]

    def find(self, text: str) -> str | None:
        """Return the name of the one task that the text gives by name or id, or None."""
        name = one_line(text)
        return (self._exact.get(name) or self._loose.get(self._key(name))) if name else None

    @staticmethod
    def _key(text: str) -> str:
        """Return the text for a loose match, in which letter case is ignored and 3.0 is 3."""
        return re.sub(r"^(\d+)\.0$", r"\1", one_line(text).casefold())
