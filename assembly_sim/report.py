"""`python -m assembly_sim.report run=DIR`: rebuild a run's report.html."""

from pathlib import Path

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated
from assembly_sim.errors import InputError
from assembly_sim.runs.results import write_results
from assembly_sim.settings import Settings


class ReportSettings(Settings):
    """The keys of conf/report.yaml."""

    run: str | None


def main(cfg: DictConfig) -> None:
    """The page goes into the run's own folder."""
    settings = validated(ReportSettings, cfg)
    if settings.run is None:
        raise InputError("name the folder of a run of train or evaluate: run=DIR")
    from assembly_sim.analysis.finish import finish_run
    from assembly_sim.cli.terminal import watching

    page = Path(settings.run) / "report.html"
    with watching() as progress:
        finish_run(page.parent, progress)
    if not (run_folder() / "line.yaml").exists():  # a run's own results are never replaced
        write_results(run_folder(), {"report": str(page)})
    print(f"Report: {page}")


if __name__ == "__main__":
    launch("report", main)
