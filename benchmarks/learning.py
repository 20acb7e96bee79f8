"""What the agents earn over the best tuned rule, with default settings: docs/results.md.

    python benchmarks/learning.py CASE ...

trains afresh on any cases, two at a time, and prints their rows. A case is a built-in line, a
file in benchmarks/lines, a generated line such as mixed107, or one of the other learners.
"""

import shutil
import statistics
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from measuring import FOLDER, Measurement, Run, run_command
from mixed_lines import is_lumpy, mixed_line
from pages import ROOT, outside_file, percent, table_of

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.io.lines.line_file import builtin_line, parse_line, save_line
from assembly_sim.io.yaml_file import read_yaml
from assembly_sim.model.arrays import can_reassign
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import life_in_cycles
from assembly_sim.support.intervals import standing

HOME = FOLDER / "learning"
SEEDS = {"gearmotor": 3, "kilbridge": 1, "tonge": 1, "flow_even": 1, "flow_uneven": 1}
"""The benchmark lines, and how many seeds each gets."""
FRESH = range(300, 320)
"""No default may be chosen on these lines. Lines 20 to 39, and from 400 on, are there for that."""
LEARNERS = {
    "maintenance": ["agent=maintenance"],
    "reassignment": ["agent=reassignment"],
    "classic": ["agent=maintenance", "learner=classic"],
    "reinforce": ["agent=maintenance", "learner=reinforce"],
}
"""The arguments of the other learners, which all train on gearmotor."""
OWN_LINES = {path.stem: path for path in (ROOT / "benchmarks" / "lines").glob("*.yaml")}


@cache
def line_of(case: str) -> Line | None:
    """Return the case's line, or None if its tasks are in a third-party file that is missing."""
    if case.startswith("mixed"):
        return mixed_line(int(case.removeprefix("mixed")))
    if case not in OWN_LINES:
        return builtin_line("gearmotor" if case in LEARNERS else case)
    keys = read_yaml(OWN_LINES[case]).data
    if "tasks" not in keys:
        return parse_line(keys, case)
    tasks_file = outside_file(f"scholl/{keys['tasks']}")
    return parse_line(keys, case, tasks_file.parent) if tasks_file else None


def train(case: str, seed: int = 0, home: Path = HOME) -> Run:
    line_file = home / case / f"{seed}.yaml"
    line_file.parent.mkdir(parents=True, exist_ok=True)
    save_line(line_of(case), line_file)
    arguments = f"line_file={line_file}", f"seed={seed}", "threads=1", *LEARNERS.get(case, ())
    is_timed_whole = seed == 0 and case not in LEARNERS and not case.startswith("mixed")
    return run_command("train", home / case / str(seed), *arguments, whole=is_timed_whole)


def benchmark_lines() -> list[str]:
    return [case for case in SEEDS if line_of(case)]


def runs_of(case: str) -> list[Run]:
    return [train(case, seed) for seed in range(SEEDS.get(case, 1))]


def median_run(case: str) -> Run:
    runs = sorted(runs_of(case), key=lambda run: run["gain"]["mean"])
    return runs[(len(runs) - 1) // 2]


def fresh_runs() -> dict[int, Run]:
    return {number: train(f"mixed{number}") for number in FRESH}


def profit(run: Run, policy: str = "learned") -> float:
    return float(run["policies"][policy]["profit_rate"]["mean"])


def gains_table(cases: list[str]) -> str:
    rows = []
    for case in cases:
        runs, middle = runs_of(case), median_run(case)
        seeds = ", ".join(f"{100 * run['gain']['mean']:+.2f}" for run in runs)
        rows.append(
            {
                "case": case,
                "gain, %": f"**{percent(middle['gain'])}**",
                "every seed, %": seeds if len(runs) > 1 else "",
                "saving, %": percent(middle["saving"]),
                "agents": f"{profit(middle):.4g}",
                "best rule": f"{profit(middle, middle['best_rule']):.4g} ({middle['best_rule']})",
                "CPU s": f"{runs[0]['cpu']:.0f}",
                "GB": f"{runs[0]['gigabytes']:.1f}",
            }
        )
    return table_of(rows)


def mechanisms(line: Line) -> str:
    arrays = home_arrays(line)
    uses = {
        "calendar": line.calendar,
        "tasks": can_reassign(arrays),
        "machines": (arrays.stations["machines"] > 1).any(),
        "components": len(arrays.components) > arrays.stations["machines"].sum(),
        "stops": any(station.stops for station in line.stations),
        "hidden wear": arrays.parameters.has_hidden,
        "spares": (arrays.components["spare"] >= 0).any(),
        "orders": line.release,
        "feeders": any(station.feeds for station in line.stations),
    }
    return ", ".join(name for name, is_used in uses.items() if is_used)


def gain_of_sharing(run: Run) -> str:
    """Return what the best rule earns over the best one that shares no task, if it shares any."""
    if not run["rules"][run["best_rule"]]["shared_tasks"]:
        return ""
    unshared = [name for name, rule in run["rules"].items() if not rule["shared_tasks"]]
    without = max(profit(run, name) for name in unshared if name in run["policies"])
    return f"{100 * (profit(run, run['best_rule']) / without - 1):+.1f}"


def fresh_table(runs: dict[int, Run]) -> str:
    rows = []
    for number, run in runs.items():
        line = mixed_line(number)
        life = float(f"{life_in_cycles(home_arrays(line)):.2g}")
        rows.append(
            {
                "line": number,
                "stations": len(line.stations),
                "life, cycles": f"{life:,.0f}",
                "mechanisms": mechanisms(line),
                "sharing, %": gain_of_sharing(run),
                "gain, %": percent(run["gain"]),
                "advised": "agents" if run["recommended"] == "learned" else "rule",
                "that over practice, %": percent(run["gain_over_practice"]),
                "CPU s": f"{run['cpu']:.0f}",
            }
        )
    return table_of(rows)


def standings(runs: list[Run], gain: str) -> Counter[str]:
    """Count the runs in which this gain is clearly `ahead` of zero, or `behind` it."""
    return Counter(standing(run[gain]) for run in runs)


def fresh_block(runs: dict[int, Run]) -> str:
    count = standings(list(runs.values()), "gain")
    median = statistics.median(run["gain"]["mean"] for run in runs.values())
    return (
        f"{fresh_table(runs)}\n\nOf these {len(runs)}, the agents are clearly ahead of the rule on "
        f"{count['ahead']} and clearly behind it on {count['behind']}. "
        f"Their median gain is {median:+.2%}."
    )


def measurements() -> list[Measurement]:
    """List the runs. A line's first seed tunes its rule, so the others wait until that is done."""
    first = [*benchmark_lines(), *(f"mixed{number}" for number in reversed(FRESH)), *LEARNERS]
    later = [(case, seed) for case in benchmark_lines() for seed in range(1, SEEDS[case])]
    return [*(partial(train, case) for case in first), *(partial(train, *one) for one in later)]


def figures() -> dict[str, str]:
    runs = fresh_runs()
    return {
        "lines": gains_table(benchmark_lines()),
        "lumpy": fresh_block({number: runs[number] for number in runs if is_lumpy(number)}),
        "patterns": fresh_block({number: runs[number] for number in runs if not is_lumpy(number)}),
        "learners": gains_table(list(LEARNERS)),
    }


if __name__ == "__main__":
    asked = [case for case in sys.argv[1:] if line_of(case)]
    if not asked:
        sys.exit(__doc__)
    for case in asked:
        shutil.rmtree(HOME / case, ignore_errors=True)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(runs_of, asked))
    print(gains_table(asked))
