"""What a plant's records say about each station, and how far to trust it."""

import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.calibration.causes import lives_of_wear
from assembly_sim.calibration.failure_model import CLEAR, FailureModel
from assembly_sim.calibration.lives.ages import Life
from assembly_sim.calibration.lives.records import LifeData, Records
from assembly_sim.calibration.logs.history import Owner
from assembly_sim.calibration.weibull import Weibull, failures_of, fit_weibull
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model import limits
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import SILENT, Progress

FEWEST_FAILURES = 3  # for a station to get a fit of its own
ENOUGH_FAILURES = 10  # with fewer, a fit is called rough
DOUBTFUL_WEAR = 0.3  # the chance that nothing wears, from which that is warned of


class JobTimes(NamedTuple):
    """JobTimes sums up the durations of one kind of job. `cv` is their deviation over the mean."""

    jobs: int
    mean: float
    cv: float


@dataclass(frozen=True)
class StationFit:
    """A StationFit holds the estimates for one station or component, or for all together."""

    lives: Sequence[Life]
    """The lives as wear alone would have ended them."""
    life: Weibull | None
    failures: int
    """How many of the lives on record ended in a failure, of whatever cause."""
    count: int
    """The number of lives on record."""
    repair: JobTimes | None
    service: JobTimes | None


@dataclass(frozen=True)
class Findings:
    """Findings holds the fit of all stations together, and of each station and component."""

    records: Records
    models: Mapping[Owner, FailureModel]
    overall: StationFit
    stations: dict[str, StationFit]
    components: dict[str, StationFit]
    """The fit of each kind of component, over all stations."""
    station_components: dict[Owner, StationFit]
    """The fit of each component of each station."""
    has_guesses: bool = False

    @property
    def fits_by_name(self) -> dict[str, StationFit]:
        """Every fit that is worth showing, by its name."""
        if not self.components:
            return self.stations
        fits = {"/".join(owner): fit for owner, fit in self.station_components.items()}
        divided = {station for station, _ in self.station_components}
        fits |= {name: fit for name, fit in self.stations.items() if name not in divided}
        if len(self.stations) != 1 and not self.has_guesses:
            fits |= self.components
        return fits

    @property
    def warnings(self) -> list[str]:
        """The warnings about the reading of the table, then those about the estimates."""
        fitted = {name: fit for name, fit in self.fits_by_name.items() if fit.life}
        lean = "the life leans on " + ("your guess" if self.has_guesses else "the others'")
        models = {name_of(owner): model for owner, model in self.models.items()}
        rising = [name for name, model in models.items() if model.trend == "rising"]
        no_wear = {name: models[name].chances.no_wear or 0 for name in models if name not in rising}
        names_by_warning = {
            f"Too few failures, or too little spread, for a fit of their own, so {lean}": [
                name for name in self.fits_by_name if name not in fitted
            ],
            f"Too few failures (under {ENOUGH_FAILURES}) for more than a rough estimate": [
                name
                for name, fit in (fitted or {"": self.overall}).items()
                if fit.failures < ENOUGH_FAILURES
            ],
            "Failures have a rising trend, as when repairs leave the wear in place": rising,
            "No wear-out, so servicing cannot pay": [
                name for name, chance in no_wear.items() if chance >= CLEAR
            ],
            "Wear-out is not shown, so servicing may not pay": [
                name for name, chance in no_wear.items() if DOUBTFUL_WEAR <= chance < CLEAR
            ],
        }
        return self.records.warnings + [
            f"{warning}: {abridged_list(names)}." if any(names) else f"{warning}."
            for warning, names in names_by_warning.items()
            if names
        ]


def name_of(owner: Owner) -> str:
    """Return `station/component` for such a pair of names, or whichever of the two is not empty."""
    return "/".join(filter(None, owner))


def estimate(
    records: Records,
    models: Mapping[Owner, FailureModel],
    source: str,
    progress: Progress = SILENT,
    has_guesses: bool = False,
) -> Findings:
    """Fit the wear to the records alone, less the other causes that are clear in the `models`.

    Raises InputError, naming `source`, if the records allow no fit and there are no guesses.
    """
    wear_lives = {
        owner: lives_of_wear(history, models[owner]) if owner in models else history.lives
        for owner, history in records.owners.items()
    }

    def pooled_fit(owners: Collection[Owner], fewest_failures: int) -> StationFit:
        history = LifeData.pooled(records.owners[owner] for owner in owners)
        lives = [life for owner in owners for life in wear_lives[owner]]
        return StationFit(
            lives,
            life=fit_weibull(lives) if failures_of(lives) >= fewest_failures else None,
            failures=failures_of(history.lives),
            count=round(sum(life.weight for life in history.lives)),
            repair=_job_times(history.repairs),
            service=_job_times(history.services),
        )

    groupings = _groupings(records)
    progress.begin("Fitting", 1 + sum(map(len, groupings)))
    overall = pooled_fit(records.owners, fewest_failures=2)
    if overall.life is None and not (records.stops or has_guesses):
        cause = "too few failures" if overall.failures < 2 else "no shape from 0.1 to 100 fits"
        raise InputError(
            f"{source}: {cause} ({overall.failures} in {overall.count} lives). A fit needs at "
            "least 2 failures at different ages, or your guesses to start from: line_file=FILE. "
            + " ".join(records.notes + records.warnings)
        )
    all_fits: list[dict[Any, StationFit]] = [{} for _ in groupings]
    for fits, grouping in zip(all_fits, groupings, strict=True):
        for key, owners in grouping.items():
            progress.reach(1 + sum(map(len, all_fits)))
            fits[key] = pooled_fit(owners, FEWEST_FAILURES)
    stations, components, station_components = all_fits
    return Findings(records, models, overall, stations, components, station_components, has_guesses)


def check_size(records: Records, source: str) -> None:
    """Raise InputError, naming `source`, if there are more things to fit than a line can have."""
    failures = {owner: failures_of(history.lives) for owner, history in records.owners.items()}

    def count_fits(grouping: Mapping[Any, list[Owner]]) -> int:
        totals = (sum(failures[owner] for owner in owners) for owners in grouping.values())
        return sum(total >= FEWEST_FAILURES for total in totals)

    stations, components, station_components = map(count_fits, _groupings(records))
    for count, most, what in (
        (max(stations, len(records.stops)), limits.STATIONS, "stations"),
        (max(components, station_components), limits.ALL_COMPONENTS, "components"),
    ):
        if count > most:
            raise InputError(
                f"{source}: has {count:,} {what} to fit; the limit is {most:,}. Pick those of your "
                'line, as in "assets=[PRESS-1,WELD*]"'
            )


def _groupings(records: Records) -> list[dict[Any, list[Owner]]]:
    """Group the records' (station, component) pairs by station, by component, and by both."""
    groupings: list[dict[Any, list[Owner]]] = [defaultdict(list) for _ in range(3)]
    for owner in records.owners:
        station, component = owner
        pair = owner if station and component else None
        for grouping, key in zip(groupings, (station, component, pair), strict=True):
            if key:
                grouping[key].append(owner)
    return groupings


def _job_times(durations: Sequence[float]) -> JobTimes | None:
    """Return the count, mean and cv of the durations, or None if there are none."""
    if not durations:
        return None
    mean = statistics.fmean(durations)
    cv = float(np.std(durations, ddof=1)) / mean if len(durations) > 1 and mean else 0.0
    return JobTimes(len(durations), mean, cv)
