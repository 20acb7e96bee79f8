"""Read the two formats of the line-balancing literature: Scholl's .IN2 and Otto's .alb."""

import re
from pathlib import Path

from assembly_sim.io.tasks.task_list import TaskList
from assembly_sim.io.text import read_text
from assembly_sim.model import limits
from assembly_sim.support.errors import InputError

Lines = list[tuple[str, str]]  # (place, text) of each line that is not blank

_ARC = re.compile(r"(-?\d{1,9})\s*[,;\s]\s*(-?\d{1,9})")
_SECTIONS = ("number of tasks", "task times", "precedence relations")
_UNUSED_SECTIONS = ("number of stations", "cycle time", "order strength")


def read_in2(path: Path) -> TaskList:
    """Read the tasks of an .IN2 file.

    It has a count, one time a line, then `i,j` arcs up to an optional `-1,-1`. Notes may follow.
    Raise InputError if the count is wrong. Wrong arcs are noted in the result's `problems`.
    """
    lines = _read_lines(path)
    count = _read_count(lines, "the number of tasks", limits.TASKS, path)
    times, arcs = lines[1 : count + 1], lines[count + 1 :]
    first_arc = next((i for i, (_, text) in enumerate(times) if _ARC.fullmatch(text)), len(times))
    if first_arc < count:
        raise InputError(
            f"{path}: states {count} tasks but has {first_arc} times before the first `i,j` pair. "
            "Correct the count, and write decimals with a point"
        )
    tasks = [{"name": str(i + 1), "time": text, "after": []} for i, (_, text) in enumerate(times)]
    return _with_arcs(TaskList(tasks, [place for place, _ in times]), arcs)


def read_alb(path: Path) -> TaskList:
    """Read the tasks of an .alb file, which has sections under headings like `<task times>`.

    Raise InputError for a wrong section or count. Wrong arcs are noted in the result's `problems`.
    """
    sections = _read_sections(path)
    count = _read_count(sections["number of tasks"], "the number of tasks", limits.TASKS, path)
    timed = len(sections["task times"])
    if timed != count:
        raise InputError(f"{path}: states {count} tasks but has {timed} times. Correct the count")
    task_list = TaskList()
    for place, text in sections["task times"]:
        name, *time = text.split(maxsplit=1)
        task_list.tasks.append({"name": name, "time": "".join(time), "after": []})
        task_list.places.append(place)
    if stated := sections.get("number of stations"):
        task_list.stations = _read_count(stated, "the number of stations", limits.STATIONS, path)
    return _with_arcs(task_list, sections["precedence relations"])


def _read_lines(path: Path) -> Lines:
    """Return the place, for messages, and the text of each line of the file that is not blank.

    Raise InputError if the file is unreadable or too long.
    """
    lines = read_text(path).splitlines()
    if len(lines) > limits.TABLE_ROWS:
        raise InputError(f"{path}: longer than the limit of {limits.TABLE_ROWS:,} lines")
    return [(f"{path}, line {i}", text.strip()) for i, text in enumerate(lines, 1) if text.strip()]


def _read_sections(path: Path) -> dict[str, Lines]:
    """Return an .alb file's lines by section. Raise InputError for a missing or unknown section."""
    sections: dict[str, Lines] = {}
    current: Lines = []
    for place, text in _read_lines(path):
        title = text.strip("<>").strip().lower()
        if not text.startswith("<"):
            current.append((place, text))
        elif title == "end":
            break
        elif title in _SECTIONS + _UNUSED_SECTIONS:
            current = sections.setdefault(title, [])
        else:
            raise InputError(f"{place}: the section {text[:60]} is not supported. Remove it")
    if missing := [title for title in _SECTIONS if title not in sections]:
        raise InputError(f"{path}: has no <{missing[0]}> section. Add it")
    return sections


def _read_count(lines: Lines, what: str, limit: int, path: Path) -> int:
    """Return the number on the first line. Raise InputError unless it is from 1 to `limit`."""
    place, text = lines[0] if lines else (str(path), "")
    if not re.fullmatch(r"\d{1,9}", text) or not 1 <= int(text) <= limit:
        raise InputError(f"{place}: expected {what}, from 1 to {limit:,} (found {text[:40]!r})")
    return int(text)


def _with_arcs(task_list: TaskList, lines: Lines) -> TaskList:
    """Add each `i,j` line to the tasks' predecessors, note wrong lines, and return the list."""
    after = {task["name"]: task["after"] for task in task_list.tasks}
    for place, text in lines:
        arc = _ARC.fullmatch(text)
        if arc is None:
            task_list.problems.append(f"{place}: expected a pair such as 1,2 (found {text[:40]!r})")
        elif arc.groups() == ("-1", "-1"):
            break
        elif unknown := [name for name in arc.groups() if name not in after]:
            task_list.problems.append(f"{place}: unknown task {unknown[0]}. Correct the pair")
        else:
            after[arc[2]].append(arc[1])
    return task_list
