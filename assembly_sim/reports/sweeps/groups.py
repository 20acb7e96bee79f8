"""Jobs that differ in their seed alone, taken together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from assembly_sim.reports.sweeps.jobs import SweepJob
from assembly_sim.support.intervals import Interval, mean_interval


@dataclass(frozen=True)
class JobGroup:
    settings: dict[str, str]
    """Those that differ between groups."""
    jobs: list[SweepJob]

    @property
    def finished(self) -> list[SweepJob]:
        """One job for each seed: a repeat gives the same figures, and is no new evidence."""
        return list(
            {job.settings.get("seed"): job for job in self.jobs if not job.problem}.values()
        )

    @property
    def metrics(self) -> dict[str, Interval]:
        """Intervals are over the seeds. A lone seed keeps its interval over replications."""
        jobs = self.finished
        if len(jobs) == 1:
            return jobs[0].metrics
        names = dict.fromkeys(name for job in jobs for name in job.metrics)
        return {
            name: mean_interval(
                np.array([j.metrics[name]["mean"] for j in jobs if name in j.metrics])
            )
            for name in names
        }


def swept_keys(jobs: Sequence[SweepJob]) -> list[str]:
    keys = dict.fromkeys(key for job in jobs for key in job.settings if key != "seed")
    return [key for key in keys if len({job.settings.get(key) for job in jobs}) > 1]


def grouped(jobs: Sequence[SweepJob]) -> list[JobGroup]:
    keys, groups = swept_keys(jobs), dict[tuple[str, ...], JobGroup]()
    for job in jobs:
        settings = {key: job.settings.get(key, "") for key in keys}
        groups.setdefault(tuple(settings.values()), JobGroup(settings, [])).jobs.append(job)
    return list(groups.values())
