"""How near the agents come to the suite's optima, with and without advice: docs/results.md."""

from functools import partial
from itertools import product

from measuring import FOLDER, Measurement, run_command
from pages import table

from assembly_sim.workflows.suite import OPTIMA, Distance, summary_rows


def summary_of(line: str, advice: bool) -> dict[str, str]:
    folder = FOLDER / "optima" / f"{line}-{'advised' if advice else 'unadvised'}"
    arguments = f"lines={line}", f"learner.advice={advice}", "seeds=1", "threads=1"
    distances = run_command("suite", folder, *arguments)["distances"]
    (summary,) = summary_rows([Distance(**distance) for distance in distances])
    return summary


def measurements() -> list[Measurement]:
    return [partial(summary_of, line, advice) for advice, line in product((True, False), OPTIMA)]


def figures() -> dict[str, str]:
    columns = "line", "optimum", "agents", "best rule"
    rows = []
    for line in OPTIMA:
        advised, unadvised = summary_of(line, True), summary_of(line, False)
        rows.append([*(advised[column] for column in columns), unadvised["agents"]])
    return {"suite": table([*columns, "agents without advice"], rows)}
