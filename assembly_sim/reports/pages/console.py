"""Tables and sentences for the terminal, in which users' text is never read as markup."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from assembly_sim.support.screen import printable


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    """Print rows under a header of their keys."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for key in rows[0]:
        table.add_column(Text(printable(key)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(value)) for value in row.values()))
    Console().print(table)
