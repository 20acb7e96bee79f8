"""Pick the reader for a task file."""

import re
from collections.abc import Collection
from pathlib import Path

from assembly_sim.io.tasks.benchmark_files import read_alb, read_in2
from assembly_sim.io.tasks.columns import TaskTitles
from assembly_sim.io.tasks.table import read_task_table
from assembly_sim.io.tasks.task_list import TaskList
from assembly_sim.io.text import read_text

_IN2 = re.compile(r"\s*\d+[ \t]*[\r\n]\s*[\d.]+[ \t]*[\r\n]")
"""The start of an .IN2 file: a count and a time, each alone on its line. No table begins so."""


def read_tasks(
    path: Path,
    models: Collection[str] = (),
    titles: TaskTitles | None = None,
    links: Path | None = None,
) -> TaskList:
    """Read the tasks in a file of any format. Raise InputError if it cannot be read at all."""
    suffix = path.suffix.lower()
    text = read_text(path) if suffix in (".txt", ".dat", "") else ""
    if suffix == ".in2" or _IN2.match(text):
        return read_in2(path)
    if suffix == ".alb" or "<task times>" in text.lower():
        return read_alb(path)
    return read_task_table(path, models, titles or TaskTitles(), links)
