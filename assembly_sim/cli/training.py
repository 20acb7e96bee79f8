"""The `train` command: a new run, or one that goes on."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from assembly_sim.cli.app import chosen_line, input_files, run_folder, validated
from assembly_sim.cli.overrides import overridden_keys, sweeping, without
from assembly_sim.cli.slurm import is_requeued
from assembly_sim.cli.terminal import show_results
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import Scores
from assembly_sim.model.spec import Line
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import Progress
from assembly_sim.support.progress_bar import showing_progress
from assembly_sim.support.screen import argument, say
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.stopping import sigterm_as_interrupt
from assembly_sim.workflows.train import resume, train


def run_training(cfg: DictConfig) -> Scores:
    """Train or resume as the command line says, write the run folder, and print the results.

    In a sweep or a restarted Slurm job, a run that is already in the folder goes on.
    """
    requested = validated(TrainSettings, without(cfg, "resume"))
    if cfg.resume is None:
        folder = run_folder()
        results = train(
            chosen_line(cfg),
            requested,
            folder,
            partial(_interruptible, folder),
            inputs=input_files(cfg),
            typed_keys=overridden_keys(),
            continues="always" if sweeping() or is_requeued() else "never",
        )
    else:
        folder = RunFolder(str(cfg.resume))
        spec, settings = _stored_run(cfg, requested, folder)
        results = resume(spec, settings, folder, run_folder(), partial(_interruptible, folder))
    show_results(results, folder)
    return results


@contextmanager
def _interruptible(folder: RunFolder) -> Iterator[Progress]:
    """Show a progress bar, and say how to go on if the run in `folder` is interrupted.

    SIGTERM counts as an interrupt. An OSError that names no file is given the folder's name.
    """
    try:
        with sigterm_as_interrupt(), showing_progress() as progress:
            yield progress
    except OSError as error:  # from a library that writes here, as on a full disk
        error.filename = error.filename or str(folder)
        raise
    except KeyboardInterrupt as stop:
        command = f"python -m assembly_sim.train {argument('resume', folder)}"
        say(f"{stop} To go on: {command}".strip(), error=True)
        raise


def _stored_run(
    cfg: DictConfig, requested: TrainSettings, folder: RunFolder
) -> tuple[Line, TrainSettings]:
    """Return the line and the settings of the run to resume.

    Raises InputError if the command line changes any setting but the device.
    """
    settings = folder.read_settings(TrainSettings)
    spec = folder.read_line()
    if "device" in overridden_keys():
        settings = settings.model_copy(update={"device": requested.device})
    requested_config = OmegaConf.create(requested.model_dump(mode="json"))
    stored_config = OmegaConf.create(settings.model_dump(mode="json"))
    for key in overridden_keys():
        if key.startswith(("line", "change")):
            is_same = chosen_line(cfg) == spec
        elif key == "start_from" and requested.start_from:
            is_same = str(Path(requested.start_from).expanduser().resolve()) == settings.start_from
        else:
            is_same = OmegaConf.select(requested_config, key) == OmegaConf.select(
                stored_config, key
            )
        if not is_same:
            raise InputError(f"{key}: differs from the run in {folder}. Give resume=DIR alone")
    return spec, settings
