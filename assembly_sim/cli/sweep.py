"""A sweep as the commands see it: each job records its fate, and the end is a summary."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, ClassVar

from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from assembly_sim.cli.overrides import typed_settings
from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import argument, say


class JobFailedError(Exception):
    """Stands in for a job's error, which is on record, on its way through the launcher."""


class SweepRefused(BaseException):
    """Carries an InputError out of a callback, where Hydra would make it a mere warning."""


class SweepStart(Callback):
    """Claims the sweep's folder. Hydra calls nothing at the end of a sweep where a job fails."""

    folder: ClassVar[Path | None] = None
    claim: ClassVar[ExitStack] = ExitStack()

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        from assembly_sim.io.runs.folder import RunFolder
        from assembly_sim.io.runs.ownership import LENT_IN_A_SWEEP

        try:
            folder = SweepStart.claim.enter_context(
                RunFolder(config.hydra.sweep.dir).claimed("sweep")
            )
            SweepStart.claim.enter_context(folder.keeper.lending(*LENT_IN_A_SWEEP))
        except InputError as error:
            SweepStart.claim.close()
            raise SweepRefused(error) from None
        SweepStart.folder = folder.path


def run_job(
    task: Callable[[DictConfig], float | None], cfg: DictConfig, folder: Path
) -> float | None:
    from assembly_sim.reports.sweeps.jobs import UNFINISHED, record_job

    settings = typed_settings()
    record_job(folder, settings, UNFINISHED)
    try:
        score = task(cfg)
    except Exception as error:
        problem = str(error)
        if not isinstance(error, InputError):
            traceback.print_exc()
            problem = f"{type(error).__name__}: {error}"
        record_job(folder, settings, problem)
        raise JobFailedError(problem) from None
    record_job(folder, settings, "")
    return score


@contextmanager
def summarised() -> Iterator[None]:
    """If a sweep runs in the block, summarise it however it ends, and name the jobs that failed."""
    SweepStart.folder, stop = None, None
    try:
        yield
    except SweepRefused as refused:
        raise refused.args[0] from None
    except (Exception, KeyboardInterrupt) as error:
        stop = error
    with SweepStart.claim:
        problems = None if SweepStart.folder is None else _summarise(SweepStart.folder)
    if problems is None and stop:
        raise stop
    if stop and not isinstance(stop, JobFailedError):
        again = argument("out", SweepStart.folder)
        say(f"The sweep was cut short. To go on, repeat it with {again}", error=True)
        if isinstance(stop, KeyboardInterrupt | HydraException):
            raise stop
        problems = [*(problems or ()), f"{type(stop).__name__}: {stop}".splitlines()[0]]
    if problems:
        from assembly_sim.support.settings import refusal

        raise refusal(problems)


def _summarise(folder: Path) -> list[str] | None:
    """Returns what went wrong in the jobs, or None if no job began."""
    from assembly_sim.reports.sweeps.jobs import read_jobs
    from assembly_sim.reports.sweeps.summary import PAGE, write_summary

    if not (jobs := read_jobs(folder)):
        return None
    write_summary(folder, jobs)
    problems = [f"job {job.name}: {job.problem}" for job in jobs if job.problem]
    say(f"{len(jobs) - len(problems)} of {len(jobs)} jobs finished. Summary: {folder / PAGE}")
    return problems
