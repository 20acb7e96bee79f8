"""Keeps each finished measurement in outputs/benchmarks, so that it is made only once."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from pages import ROOT

FOLDER = ROOT / "outputs" / "benchmarks"
UNANALYSED = Path(__file__).with_name("unanalysed.py")
Measurement = Callable[[], object]
"""A call that measures something on one core, and keeps what it finds."""
Run = dict[str, Any]
"""A command's results.json, with its `cpu` seconds and the `gigabytes` that it held."""


def kept(measure: Callable[..., Any]) -> Callable[..., Any]:
    """Keep a function's result as JSON, in the folder that is named after its benchmark."""
    folder = FOLDER / Path(measure.__code__.co_filename).stem

    @wraps(measure)
    def look_up(*arguments: object) -> Any:
        name = " ".join([measure.__name__, *map(str, arguments)])
        path = folder / f"{name}.json"
        if not path.exists():
            result = json.dumps(measure(*arguments))
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(result)
        return json.loads(path.read_bytes())

    return look_up


def run_command(
    command: str, folder: Path, *arguments: str, whole: bool = False, cwd: Path = ROOT
) -> Run:
    """Run one of the product's commands into `folder`, unless it has already finished there.

    Only a `whole` run writes its report. What it prints is kept in `stdout.txt` and
    `stderr.txt`.
    """
    cost_file = folder / "cost.json"
    if not cost_file.exists():
        shutil.rmtree(folder, ignore_errors=True)  # so that the time is that of a whole run
        folder.mkdir(parents=True)
        program = ["-m", "assembly_sim"] if whole else [str(UNANALYSED)]
        typed = [sys.executable, *program, command, *arguments]
        typed.append(f"out={os.path.relpath(folder, cwd)}")
        with (folder / "stdout.txt").open("w") as out, (folder / "stderr.txt").open("w") as errors:
            process = subprocess.Popen(typed, stdout=out, stderr=errors, cwd=cwd)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{command} failed: see {folder / 'stderr.txt'}")
        cost = {"cpu": usage.ru_utime + usage.ru_stime, "gigabytes": usage.ru_maxrss / 2**20}
        cost_file.write_text(json.dumps(cost))
    results = json.loads((folder / "results.json").read_bytes())
    return dict(results | json.loads(cost_file.read_bytes()))
