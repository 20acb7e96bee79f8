"""Picks the reader for a task file."""

from pathlib import Path

from assembly_sim.formats.benchmark_files import read_alb, read_in2
from assembly_sim.formats.task_list import TaskList


def read_tasks(path: Path) -> TaskList:
    """The tasks in a file. Raises InputError if it cannot be read at all."""
    return read_in2(path) if path.suffix.lower() == ".in2" else read_alb(path)
