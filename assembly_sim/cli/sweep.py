"""Run the jobs of a Hydra sweep, record how each one ends, and summarise them."""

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
    """A JobFailedError passes through the launcher in place of a job's recorded error."""


class SweepRefused(BaseException):
    """A SweepRefused carries an InputError out of a callback, where Hydra would only warn of it."""


class SweepStart(Callback):
    """SweepStart is the Hydra callback that claims a sweep's folder.

    `summarised` releases the claim, since Hydra calls nothing at the end of a sweep if a job fails.
    """

    folder: ClassVar[Path | None] = None
    claim: ClassVar[ExitStack] = ExitStack()

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        """Claim the sweep's folder, or raise SweepRefused if it cannot be used."""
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
    """Run one job of a sweep, record in its folder how it ended, and return its score.

    Any error of the job is raised as a JobFailedError.
    """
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
    """If a sweep runs in the block, write its summary and unlock its folder, however it ends.

    Raise an InputError that names the jobs that failed, if any did.
    """
    SweepStart.folder = None
    stopped_by = None
    try:
        yield
    except SweepRefused as refused:
        raise refused.args[0] from None
    except (Exception, KeyboardInterrupt) as error:
        stopped_by = error
    with SweepStart.claim:
        problems = None if SweepStart.folder is None else _summarise(SweepStart.folder)
    if problems is None and stopped_by:  # no job of a sweep began
        raise stopped_by
    if stopped_by and not isinstance(stopped_by, JobFailedError):
        out_argument = argument("out", SweepStart.folder)
        say(f"The sweep was cut short. To go on, repeat it with {out_argument}", error=True)
        if isinstance(stopped_by, KeyboardInterrupt | HydraException):
            raise stopped_by
        problems = [*(problems or ()), f"{type(stopped_by).__name__}: {stopped_by}".splitlines()[0]]
    if problems:
        from assembly_sim.support.settings import refusal

        raise refusal(problems)


def _summarise(folder: Path) -> list[str] | None:
    """Write a sweep's summary, and return its jobs' problems, or None if no job began.

    It also prints how many jobs finished.
    """
    from assembly_sim.reports.sweeps.jobs import read_jobs
    from assembly_sim.reports.sweeps.summary import PAGE, write_summary

    if not (jobs := read_jobs(folder)):
        return None
    write_summary(folder, jobs)
    problems = [f"job {job.name}: {job.problem}" for job in jobs if job.problem]
    say(f"{len(jobs) - len(problems)} of {len(jobs)} jobs finished. Summary: {folder / PAGE}")
    return problems
