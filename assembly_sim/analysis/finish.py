"""The last stage of `train` and `evaluate`: the analysis, the example state and the report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from assembly_sim.errors import InputError
from assembly_sim.files.lines.line_file import load_line
from assembly_sim.line.spec import Line
from assembly_sim.planning.plans import planned_arrays
from assembly_sim.progress import Progress
from assembly_sim.reporting.run_page import write_run_page
from assembly_sim.runs.analysis import read_analysis, write_analysis
from assembly_sim.runs.results import LEARNED, read_results


def finish_run(folder: Path, progress: Progress) -> None:
    """Writes report.html from the folder's results.json, line.yaml and, for agents, policy.pt.

    What the page needs simulated is kept in analysis.json, so a second call simulates nothing.
    """
    results = read_results(folder)
    if "policies" not in results:
        raise InputError(f"{folder}: no policy was tested here. Give a run of train or evaluate")
    spec = load_line(folder / "line.yaml")
    if read_analysis(folder, results) is None:
        write_analysis(folder, results, _analysed(folder, spec, results, progress))
    progress.begin("Writing the report")
    write_run_page(folder, spec, results, read_analysis(folder, results) or {})


def _analysed(
    folder: Path, spec: Line, results: Mapping[str, Any], progress: Progress
) -> dict[str, Any]:
    """The imports are late because rebuilding a page needs no simulator, and rules no torch."""
    if LEARNED in results["policies"]:
        from assembly_sim.analysis.study import study_agents

        return study_agents(folder, spec, results, progress)
    from assembly_sim.analysis.timeline import timelines

    return {"timeline": timelines(planned_arrays(spec), results, None)}
