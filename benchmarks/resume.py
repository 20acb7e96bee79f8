"""Kill one training run again and again, and compare its end with an unbroken run's.

python benchmarks/resume.py [KILLS]

Kills take turns: during a save, and at a random moment of training. One more comes at the start,
before there is a checkpoint, and one during the final test. Needs Linux or macOS.
"""

import logging
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from assembly_sim.io.output import draft_of
from assembly_sim.io.runs import checkpoints
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.formats import RESUME
from assembly_sim.training.trained import Trained

TRAIN = [sys.executable, "-m", "assembly_sim.train"]
SETTINGS = [
    "line=pumps",
    "train.steps=400000",
    "train.checkpoint_seconds=0.5",
    "learner.replay_size=20000",
    "tuning.effort=0.02",
    "eval.replications=4",
    "eval.horizon=1500",
]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def stamp(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def kill(arguments: list[str], run: Path, moment: str, delay: float = 0) -> None:
    state, before = run / "resume.pt", stamp(run / "resume.pt")
    with subprocess.Popen([*TRAIN, *arguments], **QUIET) as process:
        draft = draft_of(state, process.pid)

        def wait_for(condition: Callable[[], bool]) -> None:
            while not condition():
                if process.poll() is not None:
                    sys.exit(f"The run ended with status {process.returncode} before its kill.")
                time.sleep(0.001)

        if moment == "start":
            wait_for((run / "line.yaml").exists)
        elif moment == "test":
            wait_for((run / "policy.pt").exists)
        else:
            wait_for(lambda: stamp(state) != before)
            time.sleep(delay)
        if moment == "save":
            wait_for(draft.exists)
        process.kill()
    step = checkpoints.load(state, RESUME, "")["trainer"]["step"] if state.exists() else 0
    print(f"killed in {moment:8} saved step {step:5}  half-written file: {draft.exists()}")


def logged_steps(run: Path) -> Counter[tuple[str, int]]:
    events = EventAccumulator(str(run / "tensorboard"), {"scalars": 0}).Reload()
    tags = events.Tags()["scalars"]
    return Counter((tag, event.step) for tag in tags for event in events.Scalars(tag))


def main(kills: int = 8) -> None:
    with tempfile.TemporaryDirectory() as folder:
        whole, broken, chance = Path(folder, "whole"), Path(folder, "broken"), random.Random(0)
        subprocess.run([*TRAIN, *SETTINGS, f"hydra.run.dir={whole}"], check=True, **QUIET)
        training = (stamp(whole / "policy.pt") - stamp(whole / "line.yaml")) / 1e9
        kill([*SETTINGS, f"hydra.run.dir={broken}"], broken, "start")
        for moment in [*(("save", "training")[n % 2] for n in range(kills - 2)), "test"]:
            kill([f"resume={broken}"], broken, moment, chance.uniform(0, training / kills))
        subprocess.run([*TRAIN, f"resume={broken}"], check=True, **QUIET)

        weights = (Trained.load(run).weights for run in (whole, broken))
        torch.testing.assert_close(*weights, rtol=0, atol=0)
        one, other = (RunFolder(f).read_results() | {"cpu_seconds": 0} for f in (whole, broken))
        assert one == other
        steps = logged_steps(broken)
        assert steps == logged_steps(whole) and set(steps.values()) == {1}
        print(f"Same weights and results.json; each of {len(steps):,} TensorBoard points once.")


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # TensorBoard announces each step that it drops
    main(*map(int, sys.argv[1:2]))
