"""Turn a calendar into its segments: the stretches in which nothing about it changes.

Shifts, breaks and windows are first laid out as stretches, which are rows of a start and an end in
minutes. One round of the calendar is cut at every start and end, and neighbours that are alike are
joined again. The segments form a ring: the first follows the last.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from assembly_sim.model.crews import shift_crews
from assembly_sim.model.dates import SOME_MONDAY
from assembly_sim.model.hours import WEEK, read_hours
from assembly_sim.model.parameters import NEVER, LineArrays, SegmentParameters
from assembly_sim.model.plant_spec import Window, headcount
from assembly_sim.model.records import Array, blank, set_fields
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion


def weeks_between(window: Window, time_unit: str) -> float:
    """Return the weeks from one occurrence of a window to the next; 1 if it has no `every`."""
    return round(window.every * conversion(time_unit, "week"), 6) if window.every else 1


def weeks_of(line: Line) -> int:
    """Return the number of weeks after which the line's calendar repeats."""
    windows = line.calendar.windows if line.calendar else ()
    return math.lcm(*(round(weeks_between(window, line.time_unit)) for window in windows))


def segments_of(line: Line, minute: float = 1, trade: str | None = None) -> Any:
    """Return one round of the weekly calendar as segments, the stretches in which nothing changes.

    `minute` is the length of a minute in the unit of the result. Windows with dates are left out.
    A line with no calendar has one endless open segment. With a `trade`, only its crews count.
    """
    if line.calendar is None:
        segments = blank(SegmentParameters, 1)
        crews = headcount(line.crews, trade)
        set_fields(segments, open=True, shift=True, crews=crews, cost_factor=1)
        set_fields(segments, length=NEVER, to_window=NEVER, open_to_window=NEVER)
        return segments
    calendar = line.calendar
    period = weeks_of(line) * WEEK
    mondays = np.arange(0, period, WEEK)
    shifts = [stretches_in_weeks([hours], mondays) for hours in calendar.shift_hours]
    breaks = stretches_in_weeks(calendar.breaks, mondays)
    start = calendar.start or SOME_MONDAY
    windows = []
    for window in calendar.windows:
        if window.dates:
            continue
        every = round(weeks_between(window, line.time_unit))
        first_week = ((window.first_day or start) - start).days // 7 % every
        windows.append((window, stretches_in_weeks([window.when], mondays[first_week::every])))
    return segments_from(line, shifts, breaks, windows, period, minute, trade)


def most_on_duty(line: Line, trade: str | None = None) -> int:
    """Return a bound on the crews, of a trade or of all, that are ever on duty together."""
    windows = line.calendar.windows if line.calendar else ()
    on_dates = sum(headcount(window.crews, trade) for window in windows if window.dates)
    return int(segments_of(line, trade=trade)["crews"].max()) + on_dates


def segments_from(
    line: Line,
    shifts: Sequence[Array],
    breaks: Array,
    windows: Sequence[tuple[Window, Array]],
    period: int,
    minute: float,
    trade: str | None,
) -> Any:
    """Return the `SegmentParameters` of a round of `period` minutes with these stretches.

    Each array of stretches is [stretches, 2], with the start and the end in minutes. `shifts` has
    one for each of the line's shifts. `minute` is the length of a minute in the unit of the result.
    """
    edges = [np.zeros((1, 2), int), *shifts, breaks, *(stretches for _, stretches in windows)]
    starts = np.unique(np.concatenate(edges) % period)
    segments = blank(SegmentParameters, len(starts))
    for crews, stretches in zip(shift_crews(line), shifts, strict=True):
        inside = _within(stretches, starts, period)
        segments["shift"] |= inside
        segments["crews"] += headcount(crews, trade) * inside
    segments["open"] = segments["shift"] & ~_within(breaks, starts, period)
    segments["cost_factor"] = 1
    for window, stretches in windows:
        inside = _within(stretches, starts, period)
        segments["window"] |= inside
        segments["crews"] += headcount(window.crews, trade) * inside
        segments["cost_factor"][inside] *= window.cost_factor
    differs = np.append(True, segments[1:] != segments[:-1])
    segments = segments[differs]
    segments["length"] = np.diff((np.append(starts[differs], period) * minute).round())
    _fill_look_ahead(segments)
    return segments


def stretches_in_weeks(texts: Sequence[str], mondays: Array) -> Array:
    """Return the start and end minutes, [stretches, 2], of these hours in each of some weeks.

    `mondays` holds the minute at which each of those weeks begins.
    """
    weekly = [stretch for text in texts for stretch in read_hours(text).stretches()]
    return (np.reshape(weekly, (-1, 2)) + mondays[:, None, None]).reshape(-1, 2)


def _within(stretches: Array, times: Array, period: int) -> Array:
    """Return whether each time lies in a stretch. What runs past `period` goes on at the start."""
    begins, ends = np.sort(np.concatenate([stretches, stretches - period]), axis=0).T
    return np.searchsorted(begins, times, "right") > np.searchsorted(ends, times, "right")


def _fill_look_ahead(segments: Array) -> None:
    """Set each segment's times to the next opening, closing and window, and within its window."""
    length = segments["length"]
    window = segments["window"]
    is_open = segments["open"]
    begins = window & ~np.roll(window, 1)
    segments["goes_on"] = _time_until(is_open != np.roll(is_open, 1), length)
    segments["window_goes_on"] = np.where(window, _time_until(~window, length), 0)
    segments["window_passed"] = np.where(window, _time_until(~window[::-1], length[::-1])[::-1], 0)
    segments["to_window"] = _time_until(begins, length)
    segments["open_to_window"] = _time_until(begins, length * is_open)


def _time_until(marked: Array, lengths: Array) -> Array:
    """Return the sum of `lengths` from each segment's end to the next marked one, or NEVER."""
    if not marked.any():
        return np.full(len(marked), NEVER)
    # Two rounds, since the next marked segment may lie in the following one.
    marked_segments = np.flatnonzero(np.tile(marked, 2))
    ends = np.tile(lengths, 2).cumsum()
    segments = np.arange(len(marked))
    next_marked = marked_segments[np.searchsorted(marked_segments, segments, "right")]
    return ends[next_marked - 1] - ends[segments]


def segment_at(line: LineArrays, time: float) -> tuple[int, float]:
    """Return the calendar segment at a time, and how much of it is left.

    A segment is a stretch in which the calendar does not change. Times are in quanta, the arrays'
    unit.
    """
    segment = 0
    left = line.segments[0].length - time % line.parameters.period
    while left <= 0:
        segment += 1
        left += line.segments[segment].length
    return segment, left


def minutes_with_trait(segments: Any, trait: str, minutes: Array) -> Array:
    """Return how many of so many `minutes` from the first segment's start have a trait.

    `trait` is a field of the segments, such as `open` or `shift`.
    """
    ends = np.append(0, segments["length"].cumsum())
    if ends[-1] == NEVER:
        return minutes
    totals = np.append(0, (segments["length"] * segments[trait]).cumsum())
    rounds, rest = np.divmod(minutes, ends[-1])
    return rounds * totals[-1] + np.interp(rest, ends, totals)
