"""`python -m assembly_sim.improve line_file=FILE`: the bottleneck, the losses and the remedies."""

from omegaconf import DictConfig

from assembly_sim.cli.app import launch


def main(cfg: DictConfig) -> None:
    """Prints the top of each list, and writes a page and a line file for each remedy."""
    from assembly_sim.cli.evaluation import run_improve

    run_improve(cfg)


if __name__ == "__main__":
    launch("improve", main)
