"""What a training run's folder holds from its first moment. Imports torch late."""

from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.model.spec import Line
from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import argument
from assembly_sim.training.settings import TrainSettings


def open_run(folder: RunFolder, spec: Line, settings: TrainSettings) -> None:
    """Start a new run in a claimed folder, in place of any finished one."""
    check_not_resumable(folder)
    if folder.is_finished:  # a run that is refused must not have cost the last one
        from assembly_sim.training.run_warnings import training_warnings

        training_warnings(spec, settings)
    folder.clear()
    folder.write_settings(settings)
    folder.write_line(spec)


def check_not_resumable(folder: RunFolder) -> None:
    if folder.resume_file.exists() and not folder.is_finished:
        raise InputError(
            f"{folder}: holds an unfinished run. Go on with {argument('resume', folder)}, "
            "or use another folder"
        )


def reopen_run(folder: RunFolder) -> tuple[Line, TrainSettings]:
    settings = folder.read_settings(TrainSettings)
    return folder.read_line(), settings


def holds_run(folder: RunFolder, spec: Line, settings: TrainSettings) -> bool:
    """Whether `folder` holds this very run, finished or not."""
    try:
        stored_spec, stored = reopen_run(folder)
    except InputError:
        return False
    return stored_spec == spec and same_settings(stored, settings)


def same_settings(one: TrainSettings, other: TrainSettings) -> bool:
    """The device aside, since a run may go on on another machine."""
    return one.model_copy(update={"device": other.device}) == other
