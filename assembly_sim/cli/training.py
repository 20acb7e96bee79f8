"""The two forms of `train`: a new run, and one that goes on. Torch loads after the checks."""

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
from assembly_sim.support.progress_bar import watching
from assembly_sim.support.screen import argument, say
from assembly_sim.training.opening import check_not_resumable, holds_run, open_run, reopen_run
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.sizing import in_force
from assembly_sim.training.stopping import terminable


def run_training(cfg: DictConfig) -> Scores:
    asked, own = validated(TrainSettings, without(cfg, "resume")), run_folder()
    if cfg.resume is None:
        return _start(cfg, asked, own)
    return _resume(cfg, asked, RunFolder(str(cfg.resume)), own)


def _start(cfg: DictConfig, settings: TrainSettings, folder: RunFolder) -> Scores:
    """A sweep's job that is run again, or any job that Slurm requeues, goes on where it was."""
    spec, inputs = chosen_line(cfg), input_files(cfg)
    if settings.device == "cuda":
        from assembly_sim.training.devices import chosen_device

        chosen_device(settings.device)
    if settings.start_from:
        from assembly_sim.training.warm_start import with_its_network

        settings = with_its_network(settings, folder, overridden_keys())
    settings = in_force(settings, spec)
    if (sweeping() or is_requeued()) and holds_run(folder, spec, settings):
        say(f"{folder} already holds this job: going on from there.", error=True)
        with folder.continued("train"):
            return _complete(folder, spec, settings)
    with folder.claimed("train", inputs):
        check_not_resumable(folder)
        folder.keep_inputs(inputs)
        open_run(folder, spec, settings)
        return _complete(folder, spec, settings)


def _resume(cfg: DictConfig, asked: TrainSettings, folder: RunFolder, own: RunFolder) -> Scores:
    """In the run's folder. If the command has another of its own, that gets a copy."""
    spec, settings = _stored_run(cfg, asked, folder)
    with folder.continued("train"):
        if folder.is_same(own):
            return _complete(folder, spec, settings)
        with own.claimed("train"):
            check_not_resumable(own)
            results = _complete(folder, spec, settings)
            own.copy_run(folder)
            return results


def _complete(folder: RunFolder, spec: Line, settings: TrainSettings) -> Scores:
    try:
        with terminable(), watching() as progress:
            from assembly_sim.reports.analysis.finish import finish_run
            from assembly_sim.training.run import complete_run

            results = complete_run(folder, spec, settings, progress)
            finish_run(folder, progress)
    except OSError as error:  # from a library that writes here, as on a full disk
        error.filename = error.filename or str(folder)
        raise
    except KeyboardInterrupt as stop:
        command = f"python -m assembly_sim.train {argument('resume', folder)}"
        say(f"{stop} To go on: {command}".strip(), error=True)
        raise
    show_results(results, folder)
    return results


def _stored_run(
    cfg: DictConfig, asked: TrainSettings, folder: RunFolder
) -> tuple[Line, TrainSettings]:
    """Settings may be repeated beside `resume`, but only the device may change."""
    spec, settings = reopen_run(folder)
    if "device" in overridden_keys():
        settings = settings.model_copy(update={"device": asked.device})
    given, stored = (OmegaConf.create(one.model_dump(mode="json")) for one in (asked, settings))
    for key in overridden_keys():
        if key.startswith(("line", "change")):
            same = chosen_line(cfg) == spec
        elif key == "start_from" and asked.start_from:
            same = str(Path(asked.start_from).expanduser().resolve()) == settings.start_from
        else:
            same = OmegaConf.select(given, key) == OmegaConf.select(stored, key)
        if not same:
            raise InputError(f"{key}: differs from the run in {folder}. Give resume=DIR alone")
    return spec, settings
