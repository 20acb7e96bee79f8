"""How near the agents come to the suite's optima, with and without advice: docs/results.md.

python benchmarks/optima.py
"""

import subprocess
import sys

from learning import FOLDER
from pages import publish, table

from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.workflows.suite import Distance, summary_rows

RUNS = {"advised": [], "unadvised": ["learner.advice=false"]}


def summary_of(name: str) -> list[dict[str, str]]:
    folder = FOLDER / "suite" / name
    command = [sys.executable, "-m", "assembly_sim.suite", *RUNS[name], "seeds=1", "threads=1"]
    subprocess.run([*command, f"out={folder}"], check=True)
    return summary_rows([Distance(**row) for row in RunFolder(folder).read_results()["distances"]])


if __name__ == "__main__":
    pairs = zip(summary_of("advised"), summary_of("unadvised"), strict=True)
    rows = [advised | {"agents without advice": plain["agents"]} for advised, plain in pairs]
    for row in rows:
        del row["their seeds"]
    publish("results.md", "suite", table(list(rows[0]), [list(row.values()) for row in rows]))
