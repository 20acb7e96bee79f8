"""Jobs that differ in their seed alone, taken together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from assembly_sim.reports.sweeps.jobs import SweepJob
from assembly_sim.support.intervals import Interval, mean_interval


@dataclass(frozen=True)
class JobGroup:
    """A JobGroup holds the jobs of a sweep that differ in their seed alone."""

    settings: dict[str, str]
    """The settings that differ between groups."""
    jobs: list[SweepJob]

    @property
    def finished(self) -> list[SweepJob]:
        """One finished job for each seed. A repeat gives the same results, and is no evidence."""
        by_seed = {job.settings.get("seed"): job for job in self.jobs if not job.problem}
        return list(by_seed.values())

    @property
    def metrics(self) -> dict[str, Interval]:
        """Each metric's mean and interval over the seeds, or over a lone seed's replications."""
        jobs = self.finished
        if len(jobs) == 1:
            return jobs[0].metrics
        names = dict.fromkeys(name for job in jobs for name in job.metrics)
        return {
            name: mean_interval(
                np.array([job.metrics[name]["mean"] for job in jobs if name in job.metrics])
            )
            for name in names
        }


def swept_keys(jobs: Sequence[SweepJob]) -> list[str]:
    """Return the keys of the settings, other than the seed, that differ between the jobs."""
    keys = dict.fromkeys(key for job in jobs for key in job.settings if key != "seed")
    return [key for key in keys if len({job.settings.get(key) for job in jobs}) > 1]


def grouped(jobs: Sequence[SweepJob]) -> list[JobGroup]:
    """Group the jobs that differ in their seed alone, in the order in which they first occur."""
    keys = swept_keys(jobs)
    groups: dict[tuple[str, ...], JobGroup] = {}
    for job in jobs:
        settings = {key: job.settings.get(key, "") for key in keys}
        groups.setdefault(tuple(settings.values()), JobGroup(settings, [])).jobs.append(job)
    return list(groups.values())
