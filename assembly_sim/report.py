"""`python -m assembly_sim.report run=DIR`: rebuild a run's report.html."""

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated
from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import say
from assembly_sim.support.settings import Settings


class ReportSettings(Settings):
    """ReportSettings holds the keys of conf/report.yaml."""

    run: str | None


def main(cfg: DictConfig) -> None:
    """Write a run's report again, into that run's folder.

    Any of its analysis, tables and example states that are missing are written too.
    """
    settings = validated(ReportSettings, cfg)
    if settings.run is None:
        raise InputError("name the folder of a run of train or evaluate: run=DIR")
    from assembly_sim.io.runs.folder import RunFolder
    from assembly_sim.reports.analysis.finish import finish_run
    from assembly_sim.support.progress_bar import showing_progress

    run = RunFolder(settings.run)
    output = run_folder()
    run.read_scores()  # a folder that holds no run is left untouched
    with run.continued(run.command or "evaluate"), showing_progress() as progress:
        finish_run(run, progress)
    if output.command in (None, "report"):  # a run's own results are never replaced
        with output.claimed("report"):
            output.write_results({"report": str(run.report_file)})
    say(f"Report: {run.report_file}")


if __name__ == "__main__":
    launch("report", main)
