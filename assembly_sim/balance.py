"""`python -m assembly_sim.balance tasks=FILE stations=N`: balance tasks and start a line file."""

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated
from assembly_sim.support.screen import say


def main(cfg: DictConfig) -> float:
    """Balance the tasks, write the files, print the stations, and return the cycle time."""
    from assembly_sim.reports.pages.balance_page import room_sentence, station_rows, verdict
    from assembly_sim.reports.pages.console import print_table
    from assembly_sim.workflows.balance import BalanceSettings, balance

    settings = validated(BalanceSettings, cfg)
    folder = run_folder()
    results, line, assignments, line_file = balance(settings, folder, say)
    for model, assignment in assignments.items():
        print_table(station_rows(assignment))
        say(verdict(line, model, assignment), room_sentence(assignment))
    say(f"Load chart: {folder / 'balance.html'}")
    say(f"Line file, to train on once its marked figures are filled in: {line_file}")
    return results["cycle_time"]


if __name__ == "__main__":
    launch("balance", main)
