"""A progress bar and the package's notices, on standard error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress as bars
from rich.console import Console
from rich.text import Text

from assembly_sim.support.progress import SILENT, Progress
from assembly_sim.support.screen import printable


class _Bar(Progress):
    """A _Bar shows progress as a bar or, in a file, as a line for each stage and each tenth."""

    def __init__(self, bar: bars.Progress) -> None:
        self.bar = bar
        self.task = bar.add_task("Starting", total=None)
        self.tenths = 0

    def begin(self, stage: str, total: float | None = None) -> None:
        """Start the bar anew. Outside a terminal, print the stage's name if it has changed."""
        repeated = self.bar.tasks[0].description == stage
        self.bar.remove_task(self.task)
        self.task = self.bar.add_task(stage, total=total)
        self.tenths = 0
        if not (self.bar.console.is_terminal or repeated):
            self.bar.console.print(stage)

    def reach(self, done: float) -> None:
        """Move the bar on. Outside a terminal, print a line when a new tenth is reached."""
        self.bar.update(self.task, completed=done)
        tenths = int(self.bar.tasks[0].percentage // 10)
        if tenths > self.tenths and not self.bar.console.is_terminal:
            self.tenths = tenths
            self.bar.console.print(f"  [{'#' * tenths:.<10}] {10 * tenths}%", markup=False)


class _Notices(logging.Handler):
    """This handler prints log messages on the bar's console, with control characters escaped."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self.console = console

    def emit(self, record: logging.LogRecord) -> None:
        self.console.print(Text(printable(record.getMessage())), soft_wrap=True)


@contextmanager
def showing_progress(shown: bool = True) -> Iterator[Progress]:
    """Show progress and the package's notices on standard error, if they are to be `shown`."""
    if not shown:
        yield SILENT
        return
    console = Console(stderr=True, highlight=False)
    log = logging.getLogger("assembly_sim")
    handler = _Notices(console)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    columns = (*bars.Progress.get_default_columns(), bars.TimeElapsedColumn())
    try:
        with bars.Progress(*columns, console=console, transient=True, refresh_per_second=2) as bar:
            yield _Bar(bar)
    finally:
        log.removeHandler(handler)
        log.propagate = True
