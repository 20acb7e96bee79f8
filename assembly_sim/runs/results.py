"""The results.json that every command writes into its run folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from assembly_sim.errors import InputError
from assembly_sim.files.output import write_text

FORMAT = 1
LEARNED = "learned"
"""The name of the agents among `policies`."""


def write_results(folder: Path, results: Mapping[str, Any]) -> Path:
    """Writes strict JSON and returns its path. NaN and infinity, which JSON lacks, become null."""
    loose = json.dumps({"format": FORMAT, **results}, default=lambda array: array.tolist())
    strict = json.loads(loose, parse_constant=lambda _: None)
    path = Path(folder) / "results.json"
    write_text(path, json.dumps(strict, indent=2, ensure_ascii=False) + "\n")
    return path


def read_results(folder: Path) -> dict[str, Any]:
    """The results in a run folder. Raises InputError if there are none that can be read."""
    path = Path(folder) / "results.json"
    try:
        results = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the folder of a finished run") from None
    except ValueError as error:
        raise InputError(f"{path}: damaged ({error}). Run the command again") from None
    if not isinstance(results, dict) or results.get("format") != FORMAT:
        raise InputError(f"{path}: not in format {FORMAT}. If it is newer, upgrade assembly-sim")
    return results
