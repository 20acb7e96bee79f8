"""What a run folder holds from its first moment: the line and the settings. Imports no torch."""

from pathlib import Path

import yaml

from assembly_sim.errors import InputError
from assembly_sim.formats.line_file import load_line, save_line
from assembly_sim.formats.output import write_text
from assembly_sim.line.spec import Line
from assembly_sim.settings import validated
from assembly_sim.training.settings import TrainSettings

LINE_FILE, SETTINGS_FILE, RESUME_FILE = "line.yaml", "config.yaml", "resume.pt"


def open_run(folder: Path, spec: Line, settings: TrainSettings) -> None:
    """Start a new run in `folder`. It replaces a finished one, but never one that can go on."""
    if (folder / RESUME_FILE).exists():
        raise InputError(
            f"{folder}: holds an unfinished run. Go on with resume={folder}, or use another folder"
        )
    (folder / "results.json").unlink(missing_ok=True)
    save_line(spec, folder / LINE_FILE)
    write_text(
        folder / SETTINGS_FILE, yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False)
    )


def reopen_run(folder: Path) -> tuple[Line, TrainSettings]:
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise InputError(f"{folder}: no {SETTINGS_FILE} here. Give the folder of a training run")
    try:
        settings = validated(TrainSettings, dict(yaml.safe_load(path.read_bytes())))
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(f"{path}: damaged ({error}). Restore it, or train again") from None
    return load_line(folder / LINE_FILE), settings
