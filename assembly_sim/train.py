"""Train the agents on a line, and test them against the best tuned rule."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from omegaconf import DictConfig

from assembly_sim.cli.app import chosen_line, launch, run_folder, validated
from assembly_sim.cli.overrides import overridden_keys, without
from assembly_sim.errors import InputError


def main(cfg: DictConfig) -> float:
    """Returns the validation profit rate, which is what a sweeper maximises."""
    from assembly_sim.cli.terminal import show_results, watching

    folder = _new_run(cfg) if cfg.resume is None else _old_run(cfg)
    from assembly_sim.training.folder import reopen_run

    spec, settings = reopen_run(folder)
    try:
        with watching() as progress:
            from assembly_sim.training.run import complete_run

            results = complete_run(folder, spec, settings, progress)
    except KeyboardInterrupt as stop:
        command = f"python -m assembly_sim.train resume={shlex.quote(str(folder))}"
        print(f"{stop} To go on: {command}".strip(), file=sys.stderr)
        raise
    if not folder.samefile(run_folder()):
        shutil.copytree(folder, run_folder(), dirs_exist_ok=True)
    show_results(results, folder)
    return results["validation"]["profit_rate"]


def _new_run(cfg: DictConfig) -> Path:
    from assembly_sim.formats.line_file import copy_line
    from assembly_sim.training.folder import open_run
    from assembly_sim.training.settings import TrainSettings

    settings = validated(TrainSettings, without(cfg, "resume"))
    open_run(run_folder(), chosen_line(cfg), settings)
    if cfg.line_file is not None:
        copy_line(str(cfg.line_file), run_folder())
    return run_folder()


def _old_run(cfg: DictConfig) -> Path:
    """Settings may be repeated beside `resume`, but not changed."""
    from omegaconf import OmegaConf

    from assembly_sim.training.folder import reopen_run
    from assembly_sim.training.settings import TrainSettings

    folder = Path(str(cfg.resume))
    spec, settings = reopen_run(folder)
    asked = validated(TrainSettings, without(cfg, "resume"))
    given, stored = (OmegaConf.create(one.model_dump(mode="json")) for one in (asked, settings))
    for key in overridden_keys():
        if key.startswith(("line", "change")):
            same = chosen_line(cfg) == spec
        else:
            same = OmegaConf.select(given, key) == OmegaConf.select(stored, key)
        if not same:
            raise InputError(f"{key}: differs from the run in {folder}. Give resume=DIR alone")
    return folder


def _in_place(arguments: list[str]) -> list[str]:
    """The arguments that make a resumed run's folder Hydra's too, unless another is named."""
    given = dict(argument.partition("=")[::2] for argument in arguments)
    if "hydra.run.dir" in given or not os.path.isdir(given.get("resume", "")):
        return []
    return [f"hydra.run.dir={given['resume']}", "hydra.output_subdir=null"]


if __name__ == "__main__":
    sys.argv[1:1] = _in_place(sys.argv[1:])
    launch("train", main)
