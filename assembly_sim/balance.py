"""`python -m assembly_sim.balance tasks=FILE stations=N`: balance tasks and start a line file."""

from pathlib import Path

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated


def main(cfg: DictConfig) -> float:
    """Returns the cycle time."""
    from assembly_sim.cli.balance import BalanceSettings, run_balance

    settings = validated(BalanceSettings, cfg)
    with run_folder().claimed(
        "balance", [Path(one or "") for one in (settings.tasks, settings.links)]
    ) as folder:
        return run_balance(settings, folder)


if __name__ == "__main__":
    launch("balance", main)
