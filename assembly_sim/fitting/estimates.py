"""What a plant's records say about each station, and how far to trust it."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from assembly_sim.errors import InputError
from assembly_sim.files.logs.lives import History, Life, Records
from assembly_sim.fitting.weibull import Weibull, fit_weibull
from assembly_sim.line import limits
from assembly_sim.progress import SILENT, Progress

FEWEST_FAILURES = 3  # for a station to get a fit of its own
ENOUGH_FAILURES = 10  # with fewer, a fit is called rough


class JobTimes(NamedTuple):
    """The durations of one kind of job; `cv` is their standard deviation over their mean."""

    jobs: int
    mean: float
    cv: float


@dataclass(frozen=True)
class StationFit:
    """The estimates for one station, or for all together."""

    lives: Sequence[Life]
    life: Weibull | None
    repair: JobTimes | None
    service: JobTimes | None

    @property
    def failures(self) -> int:
        """How many of the lives ended in a failure."""
        return sum(life.failed for life in self.lives)


@dataclass(frozen=True)
class Findings:
    """All stations together and each by itself."""

    records: Records
    overall: StationFit
    stations: dict[str, StationFit]

    @property
    def warnings(self) -> list[str]:
        """Doubts about the reading of the table, then about the estimates."""
        own = {name: one for name, one in self.stations.items() if one.life}
        fits = own or {"": self.overall}
        shapes = {name: one.life.shape for name, one in fits.items() if one.life}
        doubts = {
            "Too few failures, or too little spread, for a fit of their own": [
                name for name in self.stations if name not in own
            ],
            f"Too few failures (under {ENOUGH_FAILURES}) for more than a rough estimate": [
                name for name, one in fits.items() if one.failures < ENOUGH_FAILURES
            ],
            "No wear-out (the shape is at most 1), so servicing cannot pay": [
                name for name, shape in shapes.items() if shape.value <= 1
            ],
            "Wear-out is not shown (the shape's interval includes 1), so servicing may not pay": [
                name for name, shape in shapes.items() if shape.low <= 1 < shape.value
            ],
        }
        listed = [f"{doubt}{_some(names)}." for doubt, names in doubts.items() if names]
        return self.records.warnings + listed


def estimate(records: Records, source: str, progress: Progress = SILENT) -> Findings:
    """Fits the records. Raises InputError, naming `source`, if they allow no fit at all."""
    histories = records.stations.values()
    together = History(
        [life for one in histories for life in one.lives],
        [time for one in histories for time in one.repairs],
        [time for one in histories for time in one.services],
    )
    progress.begin("Fitting", 1 + len(histories))
    overall = _fit(together, fewest=2)
    if overall.life is None:
        cause = "too few failures" if overall.failures < 2 else "no shape from 0.1 to 100 fits"
        raise InputError(
            f"{source}: {cause} ({overall.failures} in {len(overall.lives)} lives). A fit needs at "
            f"least 2 failures at different ages. {' '.join(records.notes + records.warnings)}"
        )
    named = {name: history for name, history in records.stations.items() if name}
    fitted = sum(sum(x.failed for x in one.lives) >= FEWEST_FAILURES for one in named.values())
    if fitted > limits.STATIONS:
        raise InputError(
            f"{source}: has {fitted:,} stations to fit; the limit is {limits.STATIONS}"
        )
    fits: dict[str, StationFit] = {}
    for name, history in named.items():
        progress.reach(1 + len(fits))
        fits[name] = _fit(history, FEWEST_FAILURES)
    return Findings(records, overall, fits)


def _fit(history: History, fewest: int) -> StationFit:
    enough = sum(life.failed for life in history.lives) >= fewest
    life = fit_weibull(history.lives) if enough else None
    return StationFit(history.lives, life, _times(history.repairs), _times(history.services))


def _times(durations: Sequence[float]) -> JobTimes | None:
    if not durations:
        return None
    mean = statistics.fmean(durations)
    cv = statistics.stdev(durations) / mean if len(durations) > 1 and mean else 0.0
    return JobTimes(len(durations), mean, cv)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
    return f": {', '.join(names[:10])}{more}" if any(names) else ""
