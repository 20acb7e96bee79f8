"""`python -m assembly_sim.report run=DIR`: rebuild a run's report.html."""

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated
from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import say
from assembly_sim.support.settings import Settings


class ReportSettings(Settings):
    """The keys of conf/report.yaml."""

    run: str | None


def main(cfg: DictConfig) -> None:
    """The page goes into the run's own folder."""
    settings = validated(ReportSettings, cfg)
    if settings.run is None:
        raise InputError("name the folder of a run of train or evaluate: run=DIR")
    from assembly_sim.io.runs.folder import RunFolder
    from assembly_sim.reports.analysis.finish import finish_run
    from assembly_sim.support.progress_bar import showing_progress

    run, own = RunFolder(settings.run), run_folder()
    run.read_scores()  # a folder that holds no run is left untouched
    with run.continued(run.command or "evaluate"), showing_progress() as progress:
        finish_run(run, progress)
    if own.command in (None, "report"):  # a run's own results are never replaced
        with own.claimed("report"):
            own.write_results({"report": str(run.report_file)})
    say(f"Report: {run.report_file}")


if __name__ == "__main__":
    launch("report", main)
