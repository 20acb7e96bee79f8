"""The work of `train`, which the command and `train_policy` share.

Torch is imported only once the settings and the folder have been checked.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import Scores
from assembly_sim.model.spec import Line
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import Progress
from assembly_sim.support.screen import argument, say
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.sizing import in_force

Watch = Callable[[], AbstractContextManager[Progress]]
"""Makes the context in which the long work is done, and which shows its progress."""


def train(
    spec: Line,
    settings: TrainSettings,
    folder: RunFolder,
    watch: Watch,
    *,
    inputs: Sequence[Path] = (),
    typed_keys: Collection[str] = (),
    continues: Literal["never", "unfinished", "always"] = "never",
) -> Scores:
    """Train the agents in `folder`, test them, write the report, and return the results.

    The run keeps a copy of the user's `inputs`. `typed_keys` are the settings that the user stated.
    `continues` says when to go on with this very run, if the folder already holds it. Otherwise a
    finished run there is replaced, and an unfinished one raises InputError.
    """
    if settings.device == "cuda":
        from assembly_sim.training.devices import chosen_device

        chosen_device(settings.device)
    if settings.start_from:
        from assembly_sim.training.warm_start import with_start_from_network

        settings = with_start_from_network(settings, folder, typed_keys)
    settings = in_force(settings, spec)

    may_go_on = continues == "always" or (continues == "unfinished" and not folder.is_finished)
    if may_go_on and holds_run(folder, spec, settings):
        if continues == "always":
            say(f"{folder} already holds this job: going on from there.", error=True)
        return resume(spec, settings, folder, folder, watch)
    with folder.claimed("train", inputs):
        _refuse_to_replace_unfinished(folder)
        folder.keep_inputs(inputs)
        open_run(folder, spec, settings)
        return _complete(folder, spec, settings, watch)


def resume(
    spec: Line, settings: TrainSettings, folder: RunFolder, copy_to: RunFolder, watch: Watch
) -> Scores:
    """Finish the run in `folder`. If `copy_to` is another folder, it gets a copy.

    The copy replaces a finished run there. An unfinished one raises InputError.
    """
    with folder.continued("train"):
        if folder.is_same(copy_to):
            return _complete(folder, spec, settings, watch)
        with copy_to.claimed("train"):
            _refuse_to_replace_unfinished(copy_to)
            results = _complete(folder, spec, settings, watch)
            copy_to.copy_run(folder)
            return results


def open_run(folder: RunFolder, spec: Line, settings: TrainSettings) -> None:
    """Delete the last run in a claimed folder, and write the new run's settings and line.

    If that last run is finished and the new one cannot be made, raise InputError first.
    """
    if folder.is_finished:
        from assembly_sim.training.run_warnings import training_warnings

        # This raises InputError for a run that cannot be made, before the last one is deleted.
        training_warnings(spec, settings)
    folder.clear()
    folder.write_settings(settings)
    folder.write_line(spec)


def holds_run(folder: RunFolder, spec: Line, settings: TrainSettings) -> bool:
    """Return whether `folder` holds this very run, finished or not."""
    try:
        return folder.read_settings(TrainSettings).is_like(settings) and folder.read_line() == spec
    except InputError:
        return False


def _refuse_to_replace_unfinished(folder: RunFolder) -> None:
    """Raise InputError if the folder holds a run that could be resumed."""
    if folder.resume_file.exists() and not folder.is_finished:
        raise InputError(
            f"{folder}: holds an unfinished run. Go on with {argument('resume', folder)}, "
            "or use another folder"
        )


def _complete(folder: RunFolder, spec: Line, settings: TrainSettings, watch: Watch) -> Scores:
    """Carry the run in `folder` on from wherever it is, up to its report."""
    with watch() as progress:
        from assembly_sim.reports.analysis.finish import finish_run
        from assembly_sim.training.run import complete_run

        results = complete_run(folder, spec, settings, progress)
        finish_run(folder, progress)
    return results
