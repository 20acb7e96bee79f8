"""Read precedence in all its forms: predecessors, successors, an edge list or a matrix."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from assembly_sim.io.tables.reading import FULL_HEADER_BONUS, find_header, read_table, table_in
from assembly_sim.io.tables.roles import NamedColumns, Roles
from assembly_sim.io.tables.table import EMPTY_MARKS, Column, Table
from assembly_sim.io.tasks.columns import TaskColumns, TaskTitles
from assembly_sim.io.tasks.names import SEPARATOR, Names
from assembly_sim.model import limits
from assembly_sim.support.errors import InputError, suggestion

Link = tuple[str, str]
"""A task, and one that comes after it."""
WANTED = (
    "the columns from and to, or a column for each task. Name others with "
    "columns.link_from=TITLE columns.link_to=TITLE"
)
MARKS = {"1", "1.0", "x", "yes", "y", "true"}
"""The cells that mark a link in a matrix."""


def listed_links(table: Table, columns: TaskColumns, names: Names) -> Iterator[Link]:
    """Yield the links in the task table's columns of predecessors and successors.

    An unknown predecessor is kept as typed, for the line's checks to report. An unknown successor
    is noted in the table. Raise InputError if there are too many links.
    """
    _check_size(table, [*columns.after, *columns.successors])
    for column, (index, name) in product(columns.after, enumerate(names.all)):
        yield from ((predecessor, name) for predecessor in names.listed(column.cells[index]))
    for column, (index, name) in product(columns.successors, enumerate(names.all)):
        yield from ((name, successor) for successor in _tasks_in(table, column, index, names))


def separate_links(
    table: Table, path: Path | None, titles: TaskTitles, names: Names
) -> Iterator[tuple[Table, list[Link]]]:
    """Yield each separate table of links, with its links: at `path`, and on other sheets.

    Those sheets are removed from `table.other_sheets`. Raise InputError if a table cannot be read.
    """

    def score(row: Sequence[str]) -> int:
        listed = all(
            titles.has_title_for(row, f"link_{end}", f"link {end}") for end in ("from", "to")
        )
        is_matrix = len(set(filter(None, map(names.find, row)))) == len(names.all) > 1
        return FULL_HEADER_BONUS * (listed or is_matrix)

    link_tables = [read_table(path, score, WANTED)] if path else []
    for name, sheet in list(table.other_sheets.items()):
        if find_header(sheet, score)[0]:
            source = f"{table.source.rpartition(', sheet ')[0]}, sheet {name!r}"
            link_tables.append(table_in(source, table.other_sheets.pop(name), "", score, WANTED))
    for link_table in link_tables:
        roles = Roles(link_table, NamedEnds(link_from=titles.link_from, link_to=titles.link_to))
        first = roles.take("link_from", roles.known("link from"))
        then = roles.take("link_to", roles.known("link to"))
        # The headers of a matrix are tasks, which may happen to be called `i` and `j`.
        if first and then and not (names.find(first.title) and names.find(then.title)):
            yield link_table, list(_edges(link_table, first, then, names))
        else:
            labels = roles.use(link_table.columns[0], "task")
            rows = range(len(link_table.rows))
            tasks_by_row = [_tasks_in(link_table, labels, index, names) for index in rows]
            yield link_table, matrix_links(link_table, tasks_by_row, titles, names) or []


class NamedEnds(NamedColumns):
    """NamedEnds holds the titles that a user names for the two columns of an edge list."""

    link_from: str | None
    link_to: str | None


def matrix_links(
    table: Table, tasks_by_row: list[list[str]], titles: TaskTitles, names: Names
) -> list[Link] | None:
    """Return the links in a table that has a column for each task, or None if it is no such matrix.

    Unless `titles.matrix` says which way it runs, links are taken to follow the tasks' order. The
    matrix's columns get the role `precedence`. Wrong cells, and an unclear direction, are noted in
    the table.
    """
    untaken = (column for column in table.columns if not column.role and column.title)
    columns = {names.find(column.title): column for column in untaken}
    if len(names.all) < 2 or not columns.keys() >= set(names.all):
        return None
    links = []
    for name in names.all:
        column = columns[name]
        column.role = "precedence"
        for index, cell in enumerate(map(str.casefold, column.cells)):
            if cell in MARKS:
                links += [(task, name) for task in tasks_by_row[index] if task != name]
            elif cell not in EMPTY_MARKS and cell not in ("0", "0.0", "no", "n", "false"):
                table.complain(index, column, "Write 1 for a link, and 0 or nothing for none")
    order = {name: place for place, name in enumerate(names.all)}
    forward = {order[row_task] < order[column_task] for row_task, column_task in links}
    if len(forward) > 1 and not titles.matrix:
        table.problems.append(
            f"{table.source}: does not show which way its matrix runs. If a row marks what "
            "comes before its task, add columns.matrix=after, and else columns.matrix=successors"
        )
    elif titles.matrix == "after" or (forward == {False} and not titles.matrix):
        return [(column_task, row_task) for row_task, column_task in links]
    return links


def _edges(table: Table, first: Column, then: Column, names: Names) -> Iterator[Link]:
    """Yield a link from each task in a row's `first` cell to each in its `then` cell.

    Unknown tasks are noted in the table. Raise InputError if there are too many links.
    """
    _check_size(table, [first, then])
    for index in range(len(table.rows)):
        yield from product(*(_tasks_in(table, column, index, names) for column in (first, then)))


def _tasks_in(table: Table, column: Column, index: int, names: Names) -> list[str]:
    """Return the known tasks that a cell lists, and note a problem if it lists an unknown one."""
    listed = names.listed(column.cells[index])
    if unknown := [name for name in listed if not names.find(name)]:
        remedy = suggestion(unknown[0], names.all) if len(table.problems) < 20 else ""
        table.complain(index, column, f"There is no task {unknown[0][:60]!r}. {remedy}")
    return [name for name in listed if name not in unknown]


def _check_size(table: Table, columns: list[Column]) -> None:
    """Raise InputError if these columns list more links than the limit."""
    count = sum(len(SEPARATOR.findall(cell)) for column in columns for cell in column.cells)
    if count + len(table.rows) > limits.TABLE_LINKS:
        raise InputError(
            f"{table.source}: lists over {limits.TABLE_LINKS:,} links. List only the direct ones"
        )
