"""From condition readings to Markov wear: its levels, their times and the sensor's noise.

Models with more and more levels are fitted (`hidden_levels`), and ranked by the information
criterion of Schwarz (1978). The best that reproduces the units' own lives (`crossings`) is taken.
If none does, the result is a Weibull life with no sensor.
"""

import math

import numpy as np

from assembly_sim.calibration.crossings import FEWEST_UNITS, Crossings
from assembly_sim.calibration.hidden_levels import Levels, Paths
from assembly_sim.calibration.line_keys import significant
from assembly_sim.calibration.logs.readings import Readings, Series
from assembly_sim.calibration.wear_fit import WearFit, leaving_times, range_of
from assembly_sim.model import limits
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import SILENT, Progress

FEW_LEVELS = range(2, 11)
"""The numbers of levels that are always tried."""
MORE_LEVELS = (12, 15, 20, 25, 30, 40, limits.FINE_LEVELS)
"""The further numbers of levels that are tried for as long as they fit better."""
MOST_READINGS_PER_UNIT = 300
MOST_READINGS = 12_000
_UNEVENNESS = limits.UNEVENNESS / 1.01  # so that rounded times stay within the limit


def fit_wear(
    readings: Readings, limit: float, count: int | None, source: str, progress: Progress = SILENT
) -> WearFit:
    """Fit wear with `count` levels, or else the best model that reproduces the units' lives.

    Raises InputError, naming `source`, if the readings do not show wear towards `limit`.
    """
    start = float(np.median([unit.values[0] for unit in readings.units.values()]))
    gaps = np.concatenate([np.diff(unit.times) for unit in readings.units.values()])
    if len(gaps) < 5 or start == limit:
        cause = (
            "has under 5 repeated readings" if len(gaps) < 5 else f"starts at the limit, {limit:g}"
        )
        raise InputError(f"{source}: {cause}. Give units that are read as they wear towards it")
    units = {
        name: Series(times, (values - start) / (limit - start))
        for name, (times, values) in readings.units.items()
    }
    # A second difference has 6 times the noise's variance, and a normal error's median size is
    # 0.6745 standard deviations.
    bends = np.concatenate([np.diff(unit.values, 2) for unit in units.values()] + [np.zeros(1)])
    noise = float(np.median(abs(bends))) / 0.6745 / math.sqrt(6)
    _check_direction(units, noise, limit, source)
    paths = Paths(_thinned(list(units.values())))
    crossings = Crossings(list(units.values()))
    fits = [paths.fit(count, noise)] if count else _ranked_fits(paths, noise, progress)
    matching = _first_matching_lives(fits, crossings)
    weibull = None if matching or count else crossings.weibull()
    chosen = matching or fits[0]

    warnings = list(readings.warnings)
    if crossings.failures < FEWEST_UNITS:
        warnings.append(
            f"Only {crossings.failures} unit(s) end at the limit, so the lives are extended from "
            "the paths, and are rough. Give each failure as a last reading at the limit."
        )
    used = paths.is_read.sum()
    if used < len(gaps) + len(units) and not weibull:
        warnings.append(f"{used:,} readings, spread over the units and their lives, were used.")
    if count and not matching:
        mismatch = _mismatch_text(chosen, crossings)
        warnings.append(f"{mismatch} Leave out levels= for a model that fits.")
    given_up = "" if count or matching is fits[0] else _given_up_text(fits[0], matching, crossings)
    return WearFit(
        readings,
        limit,
        new=start if weibull else float(start + chosen.new * (limit - start)),
        stays=[] if weibull else chosen.stays.clip(chosen.stays.max() / _UNEVENNESS).tolist(),
        noise=float(chosen.noise / chosen.step),
        every=float(np.median(gaps)),
        failures=crossings.failures,
        warnings=warnings,
        weibull=weibull,
        given_up=given_up,
    )


def _first_matching_lives(fits: list[Levels], crossings: Crossings) -> Levels | None:
    """Return the first of the ranked fits that shows the range of the units' own lives.

    The best fit may miss it by as much as chance explains, unless its levels are so many that they
    are only a grid on smooth paths. With too few units to show a range, the best is taken. Return
    None if no fit matches.
    """
    best = fits[0]
    if len(crossings.lives) < FEWEST_UNITS:
        return best
    if len(best.stays) < MORE_LEVELS[0] and crossings.could_come_from(leaving_times(best.stays)):
        return best
    return next((fit for fit in fits if crossings.are_near(range_of(fit.stays))), None)


def _mismatch_text(levels: Levels, crossings: Crossings) -> str:
    """Say how the range of the units' own lives differs from that which the levels give."""
    low, high = range_of(levels.stays)
    first, last = crossings.range
    is_wider = last / first > high / low
    cause = "at lastingly different rates" if is_wider else "more regularly than levels can"
    ends = [f"{significant(end, 3):,.12g}" for end in (first, last, low, high)]
    return (
        f"The units wear {cause}: 80% of them reach the limit between {ends[0]} and {ends[1]}, "
        f"where {len(levels.stays)} levels would give {ends[2]} to {ends[3]}."
    )


def _given_up_text(best: Levels, chosen: Levels | None, crossings: Crossings) -> str:
    """Say why the `best` fit is not used, and what the `chosen` levels or Weibull lives lack."""
    if chosen:
        loss = f"{len(chosen.stays)} levels are used, though they follow the readings less closely"
    else:
        loss = "Weibull lives are used, which have no sensor: plans go by age, and not by readings"
    return f"{_mismatch_text(best, crossings)} {loss}."


def _check_direction(units: dict[str, Series], noise: float, limit: float, source: str) -> None:
    """Raise InputError unless units wear towards the limit, and go back only as noise explains."""
    rises = [values[-1] - values[0] for times, values in units.values() if len(times) > 1]
    if np.median(rises) <= 0:
        raise InputError(f"{source}: the readings do not move towards {limit:g}. Check limit=")
    for name, (times, values) in units.items():
        width = max(1, min(5, len(values) // 3))
        means = np.convolve(values, np.ones(width) / width, "valid")
        falls = means[:-width] - means[width:]
        if falls.max(initial=0) > 0.4 + 6 * noise * math.sqrt(2 / width):
            raise InputError(
                f"{source}: {name or 'the unit'} goes back at {times[falls.argmax() + width]:g}. "
                "If it was renewed, give each life a name of its own, with times from its start"
            )


def _thinned(units: list[Series]) -> list[Series]:
    """Drop readings and units evenly, to within the limits. A unit keeps its last reading."""
    thinned = []
    for times, values in units:
        step = math.ceil(len(times) / MOST_READINGS_PER_UNIT)
        thinned.append(Series(times[::-step][::-1], values[::-step][::-1]))
    most_units = MOST_READINGS // max(len(unit.times) for unit in thinned)
    chosen = np.linspace(0, len(thinned) - 1, min(most_units, len(thinned))).round().astype(int)
    return [thinned[i] for i in chosen]


def _ranked_fits(paths: Paths, noise: float, progress: Progress) -> list[Levels]:
    """Fit more and more levels, and return the fits with the best by Schwarz's criterion first."""
    unit_count = paths.is_read.shape[1]

    def criterion(levels: Levels) -> float:
        return levels.log_likelihood - len(levels.stays) * math.log(unit_count + 1) / 2

    progress.begin("Fitting", len(FEW_LEVELS) + len(MORE_LEVELS))
    fits: list[Levels] = []
    for count in (*FEW_LEVELS, *MORE_LEVELS):
        if count in MORE_LEVELS and max(map(criterion, fits[-2:])) < max(map(criterion, fits)):
            break
        fits.append(paths.fit(count, noise))
        progress.reach(len(fits))
    return sorted(fits, key=criterion, reverse=True)
