"""One stop that a log has in several rows: cut at midnight or a shift's end, or entered twice."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import gammainc

from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.row import Row, by_owner
from assembly_sim.calibration.logs.stops import SHORT
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.table import Table, abridged_list

ADJOINING, LONGEST_BREAK = 1.001, 12 * 60
"""In minutes."""
TINY, UNLIKELY = 0.02, 0.002
"""A life is tiny beside the mean at this share. So many are asked about at this chance."""
_JOBS = (Event.FAILURE, Event.SERVICE)


def with_stops_joined(
    table: Table, rows: list[Row], stated: float | None, minute: float
) -> list[Row]:
    """Jobs of one kind on one component are one if at most `stated` minutes lie between them.

    Unless that is stated, those that adjoin are joined, and a few very short lives are a question.
    """
    reach = minute * (ADJOINING if stated is None else stated + 1e-3 * bool(stated))
    owners, merged = [], list[int]()
    for own in by_owner(rows).values():
        own.sort(key=lambda row: row.time)
        kept = own[:1]
        for row in own[1:]:
            last = kept[-1]
            gap = row.time - _end(last)
            if gap > reach or not (stated != 0 and _is_part(last, row, gap, minute)):
                kept.append(row)
            else:
                kept[-1] = _joined(last, row, gap if gap <= minute * ADJOINING else 0)
                merged.append(row.number)
        owners.append(kept)
    if merged:
        table.notes.append(
            f"These rows go on with the job before them: {abridged_list(sorted(merged))}."
        )
    if stated is None:
        _ask_about_tiny_lives(table, owners, minute)
    return (
        sorted((row for own in owners for row in own), key=lambda r: r.number) if merged else rows
    )


def _end(row: Row) -> float:
    return row.end or row.time + (row.duration or 0)


def _is_short(row: Row, minute: float) -> bool:
    return 0 < (row.duration or 0) <= SHORT * minute


def _is_part(last: Row, row: Row, gap: float, minute: float) -> bool:
    """Short stops may well follow one another, and jobs that overlap may be two machines'."""
    if last.event is not row.event or row.event not in _JOBS:
        return False
    is_cut = round(row.time / minute) % 60 == 0  # on the hour
    adjoins = gap >= -minute * ADJOINING and (
        is_cut or not (_is_short(last, minute) or _is_short(row, minute))
    )
    return adjoins or row.time == last.time


def _joined(last: Row, row: Row, gap: float) -> Row:
    both = None if last.duration is None or row.duration is None else last.duration + row.duration
    longest = max(last.duration or 0, row.duration or 0, (both or 0) + gap * bool(both))
    twice = row.time == last.time and row.cost == last.cost
    return last._replace(
        end=max(_end(last), _end(row)),
        duration=float(f"{longest:.9g}") or None,
        cost=last.cost if twice else (last.cost or 0) + (row.cost or 0) or None,
        overhaul=last.overhaul or row.overhaul,
        unended=row.unended,
    )


def _ask_about_tiny_lives(table: Table, owners: Sequence[list[Row]], minute: float) -> None:
    """If the k-th shortest is far shorter than the spread of the others lets one expect."""
    found = [_tiny_lives(own, minute) for own in owners]
    count, tiny = sum(one[0] for one in found), sorted(life for one in found for life in one[1])
    odds = [gammainc(k, count * chance) for k, (chance, *_) in enumerate(tiny, 1)]
    if min(odds, default=1) < UNLIKELY:
        doubted = tiny[: max(k for k, odd in enumerate(odds, 1) if odd < UNLIKELY)]
        longest = math.ceil(max(gap for _, gap, _ in doubted) / minute - 1e-3)
        table.ask(
            f"a failure begins within {longest} min of the end of the one before it, in row "
            f"{abridged_list(sorted(number for *_, number in doubted), 5)}. Are "
            "these the same stop?",
            Answer({"same_stop": str(longest)}, "yes"),
            Answer({"same_stop": "1"}, "no, it failed again"),
        )


def _tiny_lives(rows: list[Row], minute: float) -> tuple[int, list[tuple[float, float, int]]]:
    """How many lives failed. For each tiny one between two failures, the chance of one so short,
    its length and its last row.
    """
    jobs = [row for row in rows if row.event in _JOBS and not _is_short(row, minute)]
    failure = np.array([row.event is Event.FAILURE for row in jobs], bool)
    gaps = np.array([row.time for row in jobs[1:]]) - np.array(list(map(_end, jobs[:-1])))
    if len(failed := gaps[failure[1:] & (gaps > 0)]) < 3:
        return 0, []
    mean, shape = gaps.clip(0).sum() / len(failed), 1.0
    if len(failed) >= 8:  # well under the Weibull shape that the upper half of the lives shows
        middle, high = np.quantile(failed, (0.5, 0.9))
        shape = float(np.clip(0.6 / max(math.log(high / middle), 1e-9), 1, 2))
    tiny = (gaps > 0) & (gaps <= min(TINY * mean, LONGEST_BREAK * minute))
    places = np.flatnonzero(tiny & failure[1:] & failure[:-1])
    return len(failed), [((gaps[i] / mean) ** shape, gaps[i], jobs[i + 1].number) for i in places]
