"""`python -m assembly_sim.fit log=FILE`: estimate lives and job times from a plant's records."""

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated
from assembly_sim.support.screen import say


def main(cfg: DictConfig) -> None:
    """Fit the records or readings, print the estimates, and write them into the run folder."""
    from assembly_sim.cli.asking import ask_at_terminal
    from assembly_sim.reports.pages.console import print_table
    from assembly_sim.workflows.fit import FitSettings, fit

    settings = validated(FitSettings, cfg)
    folder = run_folder()
    (notes, table, warnings, texts), paths = fit(settings, folder, ask_at_terminal, progress=True)
    say(*notes)
    if table:
        print_table(table)
    for warning in warnings:
        say(f"Warning: {warning}")
    if settings.readings:
        say(f"\n{texts['wear.yaml']}", f"This YAML: {paths['wear.yaml']}")
    else:
        readiness = "ready to run" if settings.line_file else "with figures to FILL IN"
        say(f"\n{texts['stations.yaml']}", f"The line file, {readiness}: {paths['line.yaml']}")
    say(f"Plots: {folder / 'fit.html'}")


if __name__ == "__main__":
    launch("fit", main)
