"""`python -m assembly_sim.suite`: measure how near a learner comes to optima that are known."""

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated
from assembly_sim.support.screen import say


def main(cfg: DictConfig) -> None:
    """Train on each line with each seed, then print and write the distances from the optima."""
    from assembly_sim.reports.pages.console import print_table
    from assembly_sim.workflows.suite import SuiteSettings, run_suite, summary_rows

    folder = run_folder()
    distances = run_suite(validated(SuiteSettings, cfg), folder)
    say("How far each policy falls short of the optimum, as a share of it (95% interval):")
    print_table(summary_rows(distances))
    say(f"Each seed: {folder / 'suite.csv'}")


if __name__ == "__main__":
    launch("suite", main)
