"""The two forms of `train`: a new run, and one that goes on. Torch loads after the checks."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from assembly_sim.cli.app import chosen_line, run_folder, validated
from assembly_sim.cli.overrides import overridden_keys, sweeping, without
from assembly_sim.cli.terminal import show_results, watching
from assembly_sim.errors import InputError
from assembly_sim.files.lines.line_file import copy_line
from assembly_sim.line.spec import Line
from assembly_sim.runs.folder import (
    LINE_FILE,
    check_replaceable,
    holds_run,
    open_run,
    reopen_run,
)
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.stopping import terminable

INPUT_FOLDER = "input"
Run = tuple[Path, Line, TrainSettings]


def run_training(cfg: DictConfig) -> dict[str, Any]:
    asked = validated(TrainSettings, without(cfg, "resume"))
    folder, spec, settings = _new_run(cfg, asked) if cfg.resume is None else _old_run(cfg, asked)
    try:
        with terminable(), watching() as progress:
            from assembly_sim.analysis.finish import finish_run
            from assembly_sim.training.run import complete_run

            results = complete_run(folder, spec, settings, progress)
            finish_run(folder, progress)
    except KeyboardInterrupt as stop:
        command = f"python -m assembly_sim.train resume={shlex.quote(str(folder))}"
        print(f"{stop} To go on: {command}".strip(), file=sys.stderr)
        raise
    if not folder.samefile(run_folder()):
        shutil.copytree(folder, run_folder(), dirs_exist_ok=True, ignore=_not_of_the_run)
    show_results(results, folder)
    return results


def _new_run(cfg: DictConfig, settings: TrainSettings) -> Run:
    """A sweep's job that is run again, as Slurm does after a timeout, goes on where it was."""
    folder, spec = run_folder(), chosen_line(cfg)
    if settings.device == "cuda":
        from assembly_sim.training.run import chosen_device

        chosen_device(settings.device)
    if sweeping() and holds_run(folder, spec, settings):
        print(f"{folder} already holds this job: going on from there.", file=sys.stderr)
        return folder, spec, settings
    source = None if cfg.line_file is None else Path(str(cfg.line_file))
    if source and source.resolve() == (folder / LINE_FILE).resolve():
        raise InputError(f"{source}: training would overwrite it. Use another run folder")
    open_run(folder, spec, settings)
    if source:
        copy_line(source, folder / INPUT_FOLDER)
    return folder, spec, settings


def _old_run(cfg: DictConfig, asked: TrainSettings) -> Run:
    """Settings may be repeated beside `resume`, but only the device may change."""
    folder = Path(str(cfg.resume))
    spec, settings = reopen_run(folder)
    if not folder.samefile(run_folder()):
        check_replaceable(run_folder())
    if "device" in overridden_keys():
        settings = settings.model_copy(update={"device": asked.device})
    given, stored = (OmegaConf.create(one.model_dump(mode="json")) for one in (asked, settings))
    for key in overridden_keys():
        if key.startswith(("line", "change")):
            same = chosen_line(cfg) == spec
        else:
            same = OmegaConf.select(given, key) == OmegaConf.select(stored, key)
        if not same:
            raise InputError(f"{key}: differs from the run in {folder}. Give resume=DIR alone")
    return folder, spec, settings


def _not_of_the_run(parent: str, names: list[str]) -> list[str]:
    """The new folder may lie inside the old one, and has its own record of a sweep's job."""
    copy = run_folder().resolve()
    return [n for n in names if n == "job.json" or copy.is_relative_to(Path(parent, n).resolve())]
