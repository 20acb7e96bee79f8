"""Return the jobs of a log as lives need them: each on one machine, and each with an end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from assembly_sim.calibration.logs.history import WHOLE_MACHINE, History, Meaning, Row
from assembly_sim.io.tables.table import abridged_list


def jobs_of(history: History) -> tuple[list[Row], list[str]]:
    """Return the rows that count, and a warning if the end of some had to be estimated.

    In a dated log a job ends after its duration, or else after the mean duration of its kind.
    """
    rows = history.by_single_machines()
    if history.kind != "log" or not history.dated:
        return rows, []
    known = defaultdict[tuple[str | None, Meaning], list[float]](list)
    for row in rows if not all(row.duration for row in rows) else ():
        if row.duration:
            known[row.machine, row.meaning].append(row.duration)
            known[None, row.meaning].append(row.duration)
    means = {kind: fmean(durations) for kind, durations in known.items()}
    estimated = []
    for index, row in enumerate(rows):
        if not (duration := row.duration):
            duration = means.get((row.machine, row.meaning), means.get((None, row.meaning), 0.0))
            estimated += [row.number] if duration and not row.is_open else []
        if row.finish < row.start + duration * (1 - 1e-8):
            rows[index] = replace(row, end=row.start + duration)
    warning = (
        f"{len(estimated):,} job(s) have no duration, so the mean of their kind is put in: row "
        f"{abridged_list(estimated)}."
    )
    return rows, [warning] if estimated else []


def for_each_component(rows: Sequence[Row]) -> Iterator[Row]:
    """Turn a job on `all` into one on each component that the log shows of its machine.

    The components share its duration and its cost.
    """
    whole = {name for name in {row.component for row in rows} if name.casefold() in WHOLE_MACHINE}
    components = defaultdict[str, dict[str, None]](dict)
    for row in rows if whole else ():
        if row.component not in whole:
            components[row.machine][row.component] = None
    yield from (row for row in rows if row.component not in whole)
    for row in (row for row in rows if row.component in whole):
        names = components[row.machine] or [row.component]
        duration, cost = (total and total / len(names) for total in (row.duration, row.cost))
        yield from (replace(row, component=name, duration=duration, cost=cost) for name in names)
