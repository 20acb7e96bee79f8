"""Find the exact best maintenance policy of a small line whose times are all exponential."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from omegaconf import DictConfig

from assembly_sim.cli.app import chosen_line, input_files, launch, run_folder, validated
from assembly_sim.support.screen import say

if TYPE_CHECKING:
    from assembly_sim.model.spec import Line
    from assembly_sim.policies.exact.iteration import Solution

MODE_NAMES = ("up", "failed", "service", "repair", "overhaul")
PART_NAMES = ("none", "unfinished", "finished")


def main(cfg: DictConfig) -> float:
    """Solve the line, write its optimum and its policy, and return the optimal profit rate.

    The files replace those of an earlier solution in the folder.
    """
    from assembly_sim.io.runs.results import Optimum
    from assembly_sim.io.tables.writing import write_csv
    from assembly_sim.policies.exact.iteration import solve
    from assembly_sim.support.settings import Settings

    validated(Settings, cfg)
    line = chosen_line(cfg)
    with run_folder().claimed("solve", input_files(cfg)) as folder:
        best = solve(line)
        folder.clear()
        folder.write_results(
            Optimum(
                line=line.name,
                time_unit=line.time_unit,
                optimum=best.optimum,
                run_to_failure=best.run_to_failure,
                states=best.states,
            )
        )
        if best.policy:
            write_csv(folder / "policy.csv", _policy_rows(line, best))
    say(
        f"The best maintenance policy earns {best.optimum:.6g} per {line.time_unit}; "
        f"running to failure earns {best.run_to_failure:.6g} ({best.states:,} states)."
    )
    say(f"Files: {folder}")
    return best.optimum


def _policy_rows(line: "Line", solution: "Solution") -> Iterator[dict[str, object]]:
    """Yield a row of policy.csv for each situation in which a planned job should start."""
    for before, after in solution.policy.items():
        row: dict[str, object] = {}
        for station, cell, chosen in zip(line.stations, before, after, strict=True):
            columns = {
                "status": MODE_NAMES[cell.mode],
                "level": cell.level,
                "part": PART_NAMES[cell.part],
                "buffer": len(cell.buffer),
                "start": MODE_NAMES[chosen.mode] if chosen.mode != cell.mode else None,
            }
            row |= {f"{station.name}.{name}": value for name, value in columns.items()}
        yield row


if __name__ == "__main__":
    launch("solve", main)
