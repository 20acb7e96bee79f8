"""Let a command that Slurm starts again find the folder of its earlier attempt."""

import hashlib
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

FOLDER_KEYS = {"out", "hydra.run.dir", "hydra.sweep.dir"}


def is_requeued() -> bool:
    """Return whether Slurm has started this job before."""
    return os.environ.get("SLURM_RESTART_COUNT", "0") not in ("", "0")


def run_suffix(arguments: Sequence[str]) -> str:
    """Return the end of a default folder's name: random, but alike in each try of a Slurm job."""
    if job := os.environ.get("SLURM_JOB_ID"):
        task = os.environ.get("SLURM_PROCID")
        return hashlib.sha256(repr((job, task, *arguments)).encode()).hexdigest()[:6]
    return secrets.token_hex(3)


def earlier_folder(command: str, suffix: str, arguments: Sequence[str]) -> list[str]:
    """Return a list with the `out=` argument for the folder of a requeued Slurm job's last try.

    That is the default folder whose name ends in `suffix`. The list is empty if there was no such
    try, or if the arguments name a folder.
    """
    keys = {argument.partition("=")[0] for argument in arguments}
    if not is_requeued() or FOLDER_KEYS & keys:
        return []
    folders = sorted(Path("outputs").glob(f"*_{command}_*{suffix}"))
    return [f"out={folders[-1]}"] if folders else []
