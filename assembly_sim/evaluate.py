"""Score a trained policy or a rule on a line."""

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder


def main(cfg: DictConfig) -> float:
    """Returns the profit rate of the policy asked for."""
    from assembly_sim.analysis.finish import finish_run
    from assembly_sim.cli.evaluation import check_folder, evaluate_rule, evaluate_run
    from assembly_sim.cli.terminal import show_results, watching
    from assembly_sim.runs.results import write_results

    folder = run_folder()
    check_folder(folder)
    with watching() as progress:
        results = (evaluate_rule if cfg.run is None else evaluate_run)(cfg, folder, progress)
        write_results(folder, results)
        finish_run(folder, progress)
    show_results(results, folder)
    return next(iter(results["policies"].values()))["profit_rate"]["mean"]


if __name__ == "__main__":
    launch("evaluate", main)
