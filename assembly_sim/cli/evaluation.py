"""The commands `evaluate` and `improve`, which work on a line or on an earlier run."""

from pathlib import Path

from omegaconf import DictConfig

from assembly_sim.cli.app import chosen_line, input_files, run_folder, validated, with_changes
from assembly_sim.cli.overrides import overridden_keys, without
from assembly_sim.cli.terminal import show_results
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import Scores
from assembly_sim.model.spec import Line
from assembly_sim.reports.pages.improve_page import summary
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress_bar import showing_progress
from assembly_sim.support.screen import say
from assembly_sim.workflows.evaluate import EvaluateSettings, StoredRun, evaluate_rule, evaluate_run
from assembly_sim.workflows.improve import ImproveSettings, improve


def run_evaluation(cfg: DictConfig) -> Scores:
    """Evaluate the `run`, or else the `policy`, write the run folder, and print the results.

    This replaces an earlier evaluation in that folder. Raise InputError if both are given.
    """
    settings = validated(EvaluateSettings, without(cfg, "run"))
    folder = run_folder()
    with showing_progress() as progress:
        if cfg.run is None:
            results = evaluate_rule(chosen_line(cfg), settings, folder, input_files(cfg), progress)
        elif any(key.startswith("policy") for key in overridden_keys()):
            raise InputError("run= and policy= each name a policy. Give one of them")
        else:
            run = StoredRun(Path(str(cfg.run)).expanduser())
            spec = _line_to_evaluate(cfg, run)
            results = evaluate_run(run, spec, settings, folder, input_files(cfg), progress)
    show_results(results, folder)
    return results


def _line_to_evaluate(cfg: DictConfig, run: StoredRun) -> Line:
    """Return the line that the command line names, or else the run's, after any `change`.

    Raise InputError if the run's policies do not fit it, or a `line.` key comes without `line`.
    """
    line_keys = [key for key in overridden_keys() if key.startswith("line")]
    if cfg.line_file is not None or "line" in line_keys:
        line = chosen_line(cfg)
        return run.matched(line, str(cfg.line_file or f"line={line.name}"))
    if edits := [key for key in line_keys if key != "line_file"]:
        raise InputError(f"{edits[0]}: with run=, add line=NAME, or use a change.* key")
    return with_changes(cfg, run.policies.spec)


def run_improve(cfg: DictConfig) -> None:
    """Find the losses and the remedies of the line, and print the top of each list.

    The results replace an earlier run of `improve` in the run folder.
    """
    settings = validated(ImproveSettings, without(cfg, "run"))
    folder = run_folder()
    spec, inputs = _line_to_improve(cfg)
    source = str(cfg.run or cfg.line_file or spec.name)
    with showing_progress() as progress:
        results = improve(spec, source, settings, folder, inputs, progress)
    say(*summary(results), f"Page: {folder / 'improve.html'}", f"Files: {folder}")


def _line_to_improve(cfg: DictConfig) -> tuple[Line, list[Path]]:
    """Return the line that the command line or its `run` names, and the files that hold it.

    Any `change` is applied. Raise InputError if both name a line, or the run holds none.
    """
    if cfg.run is None:
        return chosen_line(cfg), input_files(cfg)
    if any(key.startswith("line") for key in overridden_keys()):
        raise InputError("run= names a line already. Give either it, or line= or line_file=")
    run = RunFolder(str(cfg.run))
    if not run.line_file.is_file():
        raise InputError(f"{run}: holds no line. Give the folder of train, evaluate or fit")
    return with_changes(cfg, run.read_line()), [run.line_file]
