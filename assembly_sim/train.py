"""Train the agents on a line, and test them against the best tuned rule."""

import sys

from omegaconf import DictConfig

from assembly_sim.cli.app import launch
from assembly_sim.cli.arguments import resume_folder_arguments


def main(cfg: DictConfig) -> float:
    """Run the training, and return the validation profit rate, which a sweeper maximises."""
    from assembly_sim.cli.training import run_training

    return run_training(cfg)["validation"]["profit_rate"]


if __name__ == "__main__":
    sys.argv[1:1] = resume_folder_arguments(sys.argv[1:])
    launch("train", main)
