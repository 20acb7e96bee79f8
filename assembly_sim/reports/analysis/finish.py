"""The last stage of `train` and `evaluate`: the analysis, the example state and the report."""

from assembly_sim.io.runs.analysis import Analysis
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import Scores, best_rule_of, has_agents
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.pages.change_list import changes_of, write_changes
from assembly_sim.reports.pages.maintenance_plan import write_plan
from assembly_sim.reports.pages.run_page import write_run_page
from assembly_sim.support.progress import Progress


def finish_run(folder: RunFolder, progress: Progress) -> None:
    """Write report.html from results.json, line.yaml and any policy.pt.

    What the page needs simulated is kept in analysis.json, so a second call simulates nothing. The
    call that writes that also writes maintenance_plan.csv and the example states. These and
    changes.csv are written only if they are missing.
    """
    results = folder.read_scores()
    spec = folder.read_line()
    if folder.read_analysis(results) is None:
        rule = Rule.from_dict(results["rules"][best_rule_of(results)])
        if not (plan_file := folder / "maintenance_plan.csv").exists():
            write_plan(plan_file, spec, rule)
        folder.write_analysis(results, _analyse(folder, spec, results, progress))
    progress.begin("Writing the report")
    changes = changes_of(spec, results)
    if not (changes_file := folder / "changes.csv").exists():
        write_changes(changes_file, spec, changes)
    write_run_page(folder.report_file, spec, results, folder.read_analysis(results) or {}, changes)


def _analyse(folder: RunFolder, spec: Line, results: Scores, progress: Progress) -> Analysis:
    """Return the analysis of the run's agents or, if it has none, of its best rule.

    The example state files are also written, if they are missing.
    """
    # The imports are late because rebuilding a page needs no simulator, and rules need no torch.
    if has_agents(results):
        from assembly_sim.reports.analysis.study import study_agents

        return study_agents(folder, spec, results, progress)
    from assembly_sim.reports.analysis.rule_study import study_rule

    return study_rule(folder, spec, results, progress)
