"""Every benchmark, one after another. It goes on where it stopped.

Delete outputs/benchmarks to measure afresh.
"""

import subprocess
import sys
from pathlib import Path

DONE = Path(__file__).parents[1] / "outputs" / "benchmarks" / "done"
COMMANDS = ("validation", "simulators", "speed", "rules", "learning", "peers")
COMMANDS += ("schedule", "improve", "resume", "trial --coarse 1", "trial --coarse 1 --guesses 2")
COMMANDS += ("worlds", "optima")


def succeeds(name: str) -> bool:
    if not (DONE / name).exists():
        script, *arguments = name.split()
        command = [sys.executable, str(Path(__file__).with_name(f"{script}.py")), *arguments]
        if subprocess.run(command).returncode:
            return False
        (DONE / name).touch()
    return True


if __name__ == "__main__":
    DONE.mkdir(parents=True, exist_ok=True)
    failed = [name for name in COMMANDS if not succeeds(name)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
