"""Score a trained policy or a rule on a line."""

from omegaconf import DictConfig

from assembly_sim.cli.app import launch


def main(cfg: DictConfig) -> float:
    """Run the evaluation, and return the profit rate of the policy that was asked for."""
    from assembly_sim.cli.evaluation import run_evaluation

    results = run_evaluation(cfg)
    return next(iter(results["policies"].values()))["profit_rate"]["mean"]


if __name__ == "__main__":
    launch("evaluate", main)
