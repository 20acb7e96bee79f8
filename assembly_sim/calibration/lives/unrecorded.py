"""Find the services that the practice calls for and the log lacks.

They were either skipped, or done and not recorded. A skipped service lets the component grow older,
so it fails more often until the next one. Where the plant's failures show no such rise, the
services are taken as done. That is also the safe reading, since it claims no long lives.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from assembly_sim.calibration.logs.history import Meaning, Row

NEAR = 0.25
"""A gap between services is a whole number of intervals if it is within this share of one."""
LEAST_REGULAR, MOST_MISSING = 1 / 3, 0.4
"""The share of a component's gaps that must be one interval, and of all services that may lack."""
MOST_RISE = 1.5
"""With more than so many times the usual failures after them, the services were skipped."""


def unrecorded_services(
    jobs: Mapping[int, Sequence[Row]], intervals: Mapping[int, float], until: float
) -> dict[int, list[Row]]:
    """Return the rows to add for each component that the practice services at these intervals."""
    added, recorded, seen, expected = {}, 0, 0, 0.0
    for component, interval in intervals.items():
        rows = sorted(jobs.get(component, ()), key=lambda row: row.start)
        services = [row for row in rows if row.is_service]
        dates = [row.start for row in services]
        if len(dates) < 3 or np.mean(abs(np.diff(dates) / interval - 1) < NEAR) < LEAST_REGULAR:
            continue
        end = rows[-1].start if rows[-1].meaning is Meaning.RUNNING else until
        failures = np.array([row.start for row in rows if row.meaning is Meaning.FAILURE])
        missing, late_failures, late_time = [], 0, 0.0
        for last, following in pairwise([*dates, end]):
            if due := _dates_due(last, following, interval, is_open=following == end):
                missing += due
                late_failures += int(np.ptp(np.searchsorted(failures, [due[0], following])))
                late_time += following - due[0]
        usual_failures = np.sum(failures > dates[0]) - late_failures
        expected += usual_failures * late_time / (end - dates[0] - late_time)
        recorded, seen = recorded + len(dates), seen + late_failures
        blank = replace(services[0], end=None, duration=None, cost=None, meaning=Meaning.SERVICE)
        added[component] = [replace(blank, start=date) for date in missing]
    count = sum(map(len, added.values()))
    is_skipped = seen > MOST_RISE * expected + 1
    return {} if is_skipped or count > MOST_MISSING * (count + recorded) else added


def _dates_due(last: float, following: float, interval: float, is_open: bool) -> list[float]:
    """Return the dates between two services, or after the last, at which others were due."""
    intervals = (following - last) / interval
    if is_open:  # a long silence is more likely a machine that was taken out
        count = int(intervals - NEAR) if intervals < 4 else 0
        return [last + n * interval for n in range(1, count + 1)]
    count = round(intervals)
    if abs(intervals - count) > NEAR:
        return []
    return [last + n * (following - last) / count for n in range(1, count)]
