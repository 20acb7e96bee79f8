"""What the agents earn over the best tuned rule, with default settings: docs/results.md.

    ASSEMBLY_SIM_DATA=FOLDER python benchmarks/learning.py [--seeds N] [CASE ...]

Each run is the `train` command, two at a time. Runs stay in outputs/benchmarks, and one that has
finished is not repeated: delete the folder to measure afresh.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from mixed_lines import mixed_line
from pages import ROOT, hardware, outside_file, publish, table

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.io.lines.line_file import builtin_line, parse_line, save_line
from assembly_sim.io.yaml_file import read_yaml
from assembly_sim.model.arrays import can_reassign
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import life_in_cycles
from assembly_sim.support.intervals import standing

FOLDER = ROOT / "outputs" / "benchmarks"
UNBALANCED = FOLDER / "unbalanced.yaml"
LINES = ("gearmotor", "kilbridge", "flow_even", "flow_uneven", "tonge")
SHARING = ("tutorial", "jackson", "mitchell", "bowman")
PLANTS = ("two_shifts", "cells", "long_lives", "sensed", "pump_unit")
LONG = ("unlike13", "plant")
UNSEEN = {f"mixed{number}": number for number in range(100, 120)}
"""Defaults are chosen on lines 20 to 39, so that these stay unseen."""
TREES = {f"mixed{number}": number for number in (202, 204, 206, 208, 211)}
MIXED = {f"mixed{number}": number for number in range(20, 40)} | UNSEEN | TREES
OWN_LINES = {path.stem: path for path in (ROOT / "benchmarks" / "lines").glob("*.yaml")}


def line_argument(name: str) -> str:
    if name == "tutorial":
        return "line_file=examples/guesses.yaml"
    return f"line_file={FOLDER / name}.yaml" if name in (*OWN_LINES, *MIXED) else f"line={name}"


CASES: dict[str, tuple[int, list[str]]] = {
    **{name: (3, [line_argument(name)]) for name in LINES},
    "maintenance": (1, ["agent=maintenance"]),
    "reassignment": (1, ["agent=reassignment"]),
    "classic": (1, ["agent=maintenance", "learner=classic"]),
    "reinforce": (1, ["agent=maintenance", "learner=reinforce"]),
    "moves": (1, [f"line_file={UNBALANCED}", "agent=reassignment", "agent.actions=moves"]),
    **{name: (1, [line_argument(name)]) for name in (*SHARING, *PLANTS, *LONG, *UNSEEN, *TREES)},
}
"""The number of seeds, and the arguments."""
Run = dict[str, Any]


def write_unbalanced(path: Path) -> None:
    """Gearmotor with five tasks a station in file order, the rest at the last, and no away cost."""
    line = builtin_line("gearmotor")
    homes = [line.stations[min(t // 5, 5)].name for t in range(len(line.tasks))]
    tasks = (t.model_copy(update={"station": h}) for t, h in zip(line.tasks, homes, strict=True))
    moving = line.reassignment.model_copy(update={"away_factor": 1.0})
    save_line(line.model_copy(update={"tasks": tuple(tasks), "reassignment": moving}), path)


def write_line(case: str) -> bool:
    """Writes the case's own line, if it has one, with its tasks. False if those are lacking."""
    if case in OWN_LINES:
        data, folder = read_yaml(OWN_LINES[case]).data, None
        if "tasks" in data:
            if (tasks := outside_file(f"scholl/{data['tasks']}")) is None:
                return False
            folder = tasks.parent
        save_line(parse_line(data, case, folder), FOLDER / f"{case}.yaml")
    if case in MIXED:
        save_line(mixed_line(MIXED[case]), FOLDER / f"{case}.yaml")
    return True


def train(case: str, seed: int, home: Path = FOLDER) -> None:
    folder = home / case / str(seed)
    if (folder / "cost.json").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "resume.pt").unlink(missing_ok=True)  # so that its time is that of a whole run
    arguments = [*CASES[case][1], f"seed={seed}", "threads=1", f"out={folder}"]
    started = time.monotonic()
    with (folder / "output.txt").open("w") as output:
        command = [sys.executable, "-m", "assembly_sim.train", *arguments]
        own_cache = os.environ | {"ASSEMBLY_SIM_CACHE": str(home / "cache")}
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=ROOT, env=own_cache)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{case}, seed {seed} failed: see {folder / 'output.txt'}")
    cost = {"wall": time.monotonic() - started, "cpu": usage.ru_utime + usage.ru_stime}
    (folder / "cost.json").write_text(json.dumps(cost | {"gigabytes": usage.ru_maxrss / 2**20}))


def finished(case: str, home: Path = FOLDER) -> list[Run]:
    costs = sorted((home / case).glob("*/cost.json"))
    return [
        json.loads(c.with_name("results.json").read_text()) | json.loads(c.read_text())
        for c in costs
    ]


def profit(run: Run, policy: str = "learned") -> float:
    return float(run["policies"][policy]["profit_rate"]["mean"])


def interval(gain: dict[str, float]) -> str:
    if gain["mean"] is None:
        return ""
    return f"{100 * gain['mean']:+.2f} ± {100 * (gain['high'] - gain['mean']):.2f}"


def row(case: str, runs: list[Run]) -> list[str]:
    middle = sorted(runs, key=lambda run: run["gain"]["mean"])[(len(runs) - 1) // 2]
    return [
        case,
        f"**{interval(middle['gain'])}**",
        ", ".join(f"{100 * run['gain']['mean']:+.2f}" for run in runs),
        interval(middle["saving"]),
        f"{profit(middle):.4g}",
        f"{profit(middle, middle['best_rule']):.4g} ({middle['best_rule']})",
        f"{statistics.median(run['cpu'] for run in runs):.0f}",
        f"{max(run['gigabytes'] for run in runs):.1f}",
    ]


def gains(cases: tuple[str, ...]) -> str:
    headings = ["case", "median gain, %", "every seed, %", "saving, %", "agents", "best rule"]
    headings += ["CPU s", "GB"]
    return table(headings, [row(case, runs) for case in cases if (runs := finished(case))])


def sharing() -> str:
    rows = []
    for case in SHARING:
        for run in finished(case)[:1]:
            rules = [name for name, rule in run["rules"].items() if not rule["shared_tasks"]]
            unshared = max(profit(run, name) for name in rules)
            room = run["sharing"]["cycle"] / run["sharing"]["shortest_cycle"]
            ratios = room, profit(run, run["best_rule"]) / unshared, profit(run) / unshared
            percents = [f"{100 * (ratio - 1):+.1f}" for ratio in ratios]
            rows.append([case, *percents, interval(run["gain"]), f"{run['cpu']:.0f}"])
    return table(["line", "room", "cards", "agents", "agents over cards", "CPU s"], rows)


def over_practice() -> str:
    return "\n".join(
        f"- On {case}, the advice earns {interval(run['gain_over_practice'])}% over the practice."
        for case in PLANTS
        for run in finished(case)[:1]
        if "gain_over_practice" in run
    )


def single_moves() -> str:
    sentences = []
    for run in finished("moves"):
        sentences.append(
            f"Under thresholds a badly balanced gearmotor earns "
            f"{profit(run, 'threshold'):.3f}, and under the best rule "
            f"{profit(run, run['best_rule']):.3f}. An agent that makes single moves earns "
            f"{profit(run):.3f}."
        )
    return "\n".join(sentences)


def mechanisms(line: Line) -> str:
    uses = {
        "calendar": line.calendar,
        "tasks": can_reassign(arrays := home_arrays(line)),
        "machines": (arrays.stations["machines"] > 1).any(),
        "components": len(arrays.components) > arrays.stations["machines"].sum(),
        "stops": any(station.stops for station in line.stations),
        "hidden wear": arrays.parameters.has_hidden,
        "spares": (arrays.components["spare"] >= 0).any(),
        "orders": line.release,
    }
    return ", ".join(name for name, is_used in uses.items() if is_used)


def generated_lines(cases: dict[str, int]) -> str:
    runs = {case: run for case in cases for run in finished(case)}
    rows = []
    for case, run in runs.items():
        line = mixed_line(MIXED[case])
        life = float(f"{life_in_cycles(home_arrays(line)):.2g}")
        about = [MIXED[case], len(line.stations), f"{life:,.0f}", mechanisms(line)]
        practice = interval(run["gain_over_practice"]) if "gain_over_practice" in run else ""
        figures = [interval(run["gain"]), interval(run["saving"]), run["recommended"], practice]
        rows.append([*about, *figures, f"{run['cpu']:.0f}"])
    headings = ["line", "stations", "life, cycles", "mechanisms", "gain, %", "saving, %"]
    headings += ["advised", "that over practice, %", "CPU s"]
    saving = statistics.median([run["saving"]["mean"] or 0 for run in runs.values()] or [0])
    count = Counter(standing(run["gain"]) for run in runs.values())
    return (
        f"{table(headings, rows)}\n\nOf {len(runs)} lines, the agents are clearly ahead of the "
        f"rule on {count['ahead']} and clearly behind it on {count['behind']}. "
        f"The median saving is {saving:+.1%}."
    )


def main(cases: list[str], most_seeds: int) -> None:
    write_unbalanced(UNBALANCED)
    cases = list(filter(write_line, cases))
    jobs = sorted(
        (seed, n, case)
        for n, case in enumerate(cases)
        for seed in range(min(most_seeds, CASES[case][0]))
    )
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda job: train(job[2], job[0]), jobs))
    publish("results.md", "lines", f"{gains(LINES)}\n\nHardware: {hardware()}.")
    publish("results.md", "sharing", sharing())
    publish("results.md", "long", gains(LONG))
    publish("results.md", "plants", f"{gains(PLANTS)}\n\n{over_practice()}")
    publish("results.md", "learners", gains(("gearmotor", *list(CASES)[5:9])))
    publish("results.md", "moves", single_moves())
    publish("results.md", "mixed", generated_lines(UNSEEN))
    publish("results.md", "trees", generated_lines(TREES))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seeds", type=int, default=3, help="at most, for each case")
    asked = parser.parse_args()
    main(asked.cases, asked.seeds)
