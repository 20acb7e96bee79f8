"""From a calendar to its segments: the stretches in which nothing about it changes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from assembly_sim.model.dates import SOME_MONDAY
from assembly_sim.model.hours import WEEK, read_hours
from assembly_sim.model.parameters import NEVER, LineArrays, SegmentParameters
from assembly_sim.model.plant_spec import Window
from assembly_sim.model.records import Array, blank, set_fields
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion


def weeks_between(window: Window, time_unit: str) -> float:
    return round(window.every * conversion(time_unit, "week"), 6) if window.every else 1


def weeks_of(line: Line) -> int:
    """After so many the calendar repeats."""
    windows = line.calendar.windows if line.calendar else ()
    return math.lcm(*(round(weeks_between(window, line.time_unit)) for window in windows))


def segments_of(line: Line, minute: float = 1) -> Any:
    """`SegmentParameters` for one round of the weekly pattern, in units of 1 / `minute` minutes."""
    if line.calendar is None:
        segments = blank(SegmentParameters, 1)
        set_fields(segments, open=True, shift=True, crews=line.crews, cost_factor=1)
        set_fields(segments, length=NEVER, to_window=NEVER, open_to_window=NEVER)
        return segments
    calendar, period = line.calendar, weeks_of(line) * WEEK
    shifts, breaks = (_stretches(texts, 1, period) for texts in (calendar.shifts, calendar.breaks))
    windows = []
    for one in (one for one in calendar.windows if not one.only_on):
        every, start = round(weeks_between(one, line.time_unit)), calendar.start or SOME_MONDAY
        late = ((one.first_day or start) - start).days // 7 % every
        windows.append((one, _stretches([one.when], every, period) + late * WEEK))
    return segments_from(line.crews, shifts, breaks, windows, period, minute)


def segments_from(
    crews: int,
    shifts: Array,
    breaks: Array,
    windows: Sequence[tuple[Window, Array]],
    period: int,
    minute: float,
) -> Any:
    """From the [n, 2] first and last minutes of each kind of stretch in one round."""
    edges = [np.zeros((1, 2), int), shifts, breaks, *(stretches for _, stretches in windows)]
    starts = np.unique(np.concatenate(edges) % period)
    segments = blank(SegmentParameters, len(starts))
    segments["shift"] = _within(shifts, starts, period)
    segments["open"] = segments["shift"] & ~_within(breaks, starts, period)
    set_fields(segments, crews=crews * segments["shift"], cost_factor=1)
    for window, stretches in windows:
        inside = _within(stretches, starts, period)
        segments["window"] |= inside
        segments["crews"] += window.crews * inside
        segments["cost_factor"][inside] *= window.cost_factor
    differs = np.append(True, segments[1:] != segments[:-1])
    segments = segments[differs]
    segments["length"] = np.diff((np.append(starts[differs], period) * minute).round())
    _look_ahead(segments)
    return segments


def _stretches(texts: Sequence[str], weeks: int, period: int) -> Array:
    """[n, 2] the first and last minute of each."""
    weekly = np.reshape([one for text in texts for one in read_hours(text).stretches()], (-1, 2))
    return (weekly + np.arange(0, period, weeks * WEEK)[:, None, None]).reshape(-1, 2)


def _within(stretches: Array, times: Array, period: int) -> Array:
    """What runs past the end of a round goes on at its start."""
    begins, ends = np.sort(np.concatenate([stretches, stretches - period]), axis=0).T
    return np.searchsorted(begins, times, "right") > np.searchsorted(ends, times, "right")


def _look_ahead(segments: Array) -> None:
    length, window, is_open = segments["length"], segments["window"], segments["open"]
    begins = window & ~np.roll(window, 1)
    segments["goes_on"] = _until(is_open != np.roll(is_open, 1), length)
    segments["window_goes_on"] = np.where(window, _until(~window, length), 0)
    segments["window_passed"] = np.where(window, _until(~window[::-1], length[::-1])[::-1], 0)
    segments["to_window"] = _until(begins, length)
    segments["open_to_window"] = _until(begins, length * is_open)


def _until(marked: Array, lengths: Array) -> Array:
    """For each segment, the sum of `lengths` from its end to the next marked one."""
    if not marked.any():
        return np.full(len(marked), NEVER)
    places, ends = np.flatnonzero(np.tile(marked, 2)), np.tile(lengths, 2).cumsum()
    own = np.arange(len(marked))
    return ends[places[np.searchsorted(places, own, "right")] - 1] - ends[own]


def segment_at(line: LineArrays, time: float) -> tuple[int, float]:
    """The segment that a time falls in, and how much of it is left."""
    segment, left = 0, line.segments[0].length - time % line.parameters.period
    while left <= 0:
        segment += 1
        left += line.segments[segment].length
    return segment, left


def minutes_until(segments: Any, trait: str, minutes: Array) -> Array:
    """How many of so many minutes from a Monday are `open`, or in a `shift`."""
    ends = np.append(0, segments["length"].cumsum())
    if ends[-1] == NEVER:
        return minutes
    totals = np.append(0, (segments["length"] * segments[trait]).cumsum())
    rounds, rest = np.divmod(minutes, ends[-1])
    return rounds * totals[-1] + np.interp(rest, ends, totals)
