"""analysis.json: what was simulated for the report, beyond the test in results.json."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from assembly_sim.errors import InputError
from assembly_sim.files.output import write_text

FORMAT = 1
ANALYSIS_FILE = "analysis.json"


def write_analysis(folder: Path, results: Mapping[str, Any], analysis: Mapping[str, Any]) -> None:
    """Stores the analysis with a digest of the results that it belongs to."""
    content = {"format": FORMAT, "results": _digest(results), **analysis}
    text = json.dumps(content, ensure_ascii=False, default=lambda array: array.tolist())
    write_text(folder / ANALYSIS_FILE, text + "\n")


def read_analysis(folder: Path, results: Mapping[str, Any]) -> dict[str, Any] | None:
    """None if there is none for these results, as after an interruption or in a reused folder."""
    path = folder / ANALYSIS_FILE
    if not path.exists():
        return None
    remedy = "Delete it, and `report` simulates it again"
    try:
        analysis = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: damaged ({error}). {remedy}") from None
    if not isinstance(analysis, dict) or analysis.get("format") != FORMAT:
        raise InputError(f"{path}: not in format {FORMAT}. {remedy}")
    return analysis if analysis.get("results") == _digest(results) else None


def _digest(results: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(results, sort_keys=True).encode()).hexdigest()
