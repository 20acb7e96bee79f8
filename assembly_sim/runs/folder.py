"""What a run folder holds from its first moment: the line and the settings. Imports no torch."""

from pathlib import Path

import yaml

from assembly_sim.errors import InputError
from assembly_sim.files.lines.line_file import load_line, save_line
from assembly_sim.files.output import write_text
from assembly_sim.line.spec import Line
from assembly_sim.settings import validated
from assembly_sim.training.settings import TrainSettings

LINE_FILE, SETTINGS_FILE, RESUME_FILE = "line.yaml", "config.yaml", "resume.pt"
RESULTS_FILE, REPORT_FILE = "results.json", "report.html"
SETTINGS_HEADER = "# The settings of this run of assembly-sim. `resume` reads them.\n"


def open_run(folder: Path, spec: Line, settings: TrainSettings) -> None:
    """Start a new run in `folder`, in place of any finished one."""
    check_replaceable(folder)
    for name in (RESUME_FILE, RESULTS_FILE):
        (folder / name).unlink(missing_ok=True)
    text = yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False)
    write_text(folder / SETTINGS_FILE, SETTINGS_HEADER + text)
    save_line(spec, folder / LINE_FILE)


def reopen_run(folder: Path) -> tuple[Line, TrainSettings]:
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise InputError(f"{folder}: no {SETTINGS_FILE} here. Give the folder of a training run")
    try:
        settings = validated(TrainSettings, dict(yaml.safe_load(path.read_bytes())))
    except (yaml.YAMLError, ValueError, TypeError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: damaged ({reason}). Restore it, or train again") from None
    return load_line(folder / LINE_FILE), settings


def is_finished(folder: Path) -> bool:
    return (folder / RESULTS_FILE).exists()


def holds_run(folder: Path, spec: Line, settings: TrainSettings) -> bool:
    """Whether `folder` holds this very run, finished or not."""
    try:
        stored_spec, stored = reopen_run(folder)
    except InputError:
        return False
    return stored_spec == spec and same_settings(stored, settings)


def same_settings(one: TrainSettings, other: TrainSettings) -> bool:
    """The device aside, since a run may go on on another machine."""
    return one.model_copy(update={"device": other.device}) == other


def check_replaceable(folder: Path) -> None:
    """Refuses a run that can go on, and a config.yaml or line.yaml that is the user's own work."""
    if (folder / RESUME_FILE).exists() and not is_finished(folder):
        raise InputError(
            f"{folder}: holds an unfinished run. Go on with resume={folder}, or use another folder"
        )
    settings, line = folder / SETTINGS_FILE, folder / LINE_FILE
    begun = settings.is_file() and settings.read_bytes().startswith(SETTINGS_HEADER.encode())
    if begun or (folder / "replications.csv").exists():
        return
    for path in (settings, line):
        if path.exists():
            raise InputError(f"{path}: training would overwrite it. Use another run folder")
