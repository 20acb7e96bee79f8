"""`python -m assembly_sim.improve line_file=FILE`: find the bottleneck, losses and remedies."""

from omegaconf import DictConfig

from assembly_sim.cli.app import launch


def main(cfg: DictConfig) -> None:
    """Print the largest losses and best remedies, and write a page and each remedy's line file."""
    from assembly_sim.cli.evaluation import run_improve

    run_improve(cfg)


if __name__ == "__main__":
    launch("improve", main)
